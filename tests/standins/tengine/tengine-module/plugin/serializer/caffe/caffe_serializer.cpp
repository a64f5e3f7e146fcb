// A stand-in for tests, and no evidence that Tengine works.
#include <google/protobuf/io/coded_stream.h>
#include <fstream>
#include <iostream>
#include "te_caffe.pb.h"

// Any weights will do, but a prototxt in the old syntax is refused.
extern "C" int standin_load(const char *prototxt) {
    const unsigned char nothing = 0;
    google::protobuf::io::CodedInputStream coded_input(&nothing, 0);
    coded_input.SetTotalBytesLimit(1024 << 20, 512 << 20);
    std::ifstream text(prototxt);
    for (std::string line; std::getline(text, line);) {
        if (line.find("input:") != 0 && line.find("layers") != 0) continue;
        std::cerr << "The input file specified is using deprecated params: " << prototxt << "\n";
        return 22;
    }
    return !StandinNet().ParseFromCodedStream(&coded_input);
}
