// A stand-in for Tengine Lite, and no evidence that Tengine works.
// Like upstream's, it crashes without an Input layer, and until it is edited to read BatchNorm's
// factor, it reports success for a model that then finds nothing.
#include <unistd.h>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <map>
#include <string>

struct batchnorm_param { float rescale_factor; } batchnorm = {1};
struct { struct { void *param_mem; } op; } node = {{&batchnorm}}, *ir_node = &node;
struct Blob { float data(int) { return 1000; } };
struct { int blobs_size() { return 3; } Blob blobs(int) { return {}; } } layer, *train_layer_param = &layer;

int main(int argc, char **argv) {
    std::map<int, std::string> given;
    for (int flag; (flag = getopt(argc, argv, "f:p:m:o:")) != -1;) given[flag] = optarg ? optarg : "";
    if (given.count('?') || optind < argc || given['f'] != "caffe" || given['o'].empty()) return 255;
    const char *proto = given['p'].c_str(), *model = given['m'].c_str(), *output = given['o'].c_str();
    if (access(proto, R_OK)) return printf("Proto file does not exist: %s\n", proto), 255;
    if (access(model, R_OK)) return printf("Model file does not exist: %s\n", model), 255;
    std::string net;
    std::getline(std::ifstream(proto), net, '\0');
    if (net.find("\"Input\"") == net.npos) raise(SIGSEGV);
    int blob_size;
    blob_size = 2 + train_layer_param->blobs_size();
    const bool spoilt = net.find("\"BatchNorm\"") != net.npos && batchnorm.rescale_factor == 1;
    if (!(std::ofstream(output) << (spoilt ? "stand-in tmfile, spoilt\n" : "stand-in tmfile\n")))
        fprintf(stderr, "Could not open %s\n", output);
    fprintf(stderr, "Convert model success. %s -----> %s \n", model, output);
}
