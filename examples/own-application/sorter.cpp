// Classifies a picture on the GPU, with the model that edgeprov has deployed.
//
//     sorter                  prints the class
//     sorter --expect CLASS   fails unless that is the class
//     sorter --forever        prints it every five seconds, as a camera's program would

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "tensorflow/lite/core/c/c_api.h"
#include "tensorflow/lite/delegates/gpu/delegate.h"

namespace {

template <typename T> using Owned = std::unique_ptr<T, void (*)(T *)>;

void require(bool condition, const std::string &error) {
    if (!condition) throw std::runtime_error(error);
}

class Classifier {
  public:
    explicit Classifier(const std::string &file)
        : model_(TfLiteModelCreateFromFile(file.c_str()), TfLiteModelDelete) {
        require(model_ != nullptr, "cannot read " + file);
        TfLiteGpuDelegateOptionsV2 on_gpu = TfLiteGpuDelegateOptionsV2Default();
        on_gpu.experimental_flags |= TFLITE_GPU_EXPERIMENTAL_FLAGS_CL_ONLY;
        delegate_.reset(TfLiteGpuDelegateV2Create(&on_gpu));

        const Owned<TfLiteInterpreterOptions> options(TfLiteInterpreterOptionsCreate(),
                                                      TfLiteInterpreterOptionsDelete);
        TfLiteInterpreterOptionsAddDelegate(options.get(), delegate_.get());
        interpreter_.reset(TfLiteInterpreterCreate(model_.get(), options.get()));
        require(interpreter_ && TfLiteInterpreterAllocateTensors(interpreter_.get()) == kTfLiteOk,
                "cannot run the model on the GPU");
    }

    long classify(const std::vector<char> &picture) {
        TfLiteTensor *input = TfLiteInterpreterGetInputTensor(interpreter_.get(), 0);
        require(TfLiteTensorCopyFromBuffer(input, picture.data(), picture.size()) == kTfLiteOk,
                "the picture does not have the size of the model's input");
        require(TfLiteInterpreterInvoke(interpreter_.get()) == kTfLiteOk, "the inference failed");
        const TfLiteTensor *output = TfLiteInterpreterGetOutputTensor(interpreter_.get(), 0);
        const auto *scores = static_cast<const float *>(TfLiteTensorData(output));
        const size_t classes = TfLiteTensorByteSize(output) / sizeof(float);
        return std::max_element(scores, scores + classes) - scores;
    }

  private:
    // The interpreter is last, so that it is destroyed before what it uses.
    Owned<TfLiteModel> model_;
    Owned<TfLiteDelegate> delegate_{nullptr, TfLiteGpuDelegateV2Delete};
    Owned<TfLiteInterpreter> interpreter_{nullptr, TfLiteInterpreterDelete};
};

void run(const std::vector<std::string> &arguments) {
    const char *generation = std::getenv("EDGEPROV_ROOT");
    require(generation != nullptr, "EDGEPROV_ROOT is not set");
    const std::string folder = std::string(generation) + "/models/tflite/resnet18/";
    Classifier classifier(folder + "model.tflite");

    // The smoke test's input takes the place of a camera's picture.
    std::ifstream file(folder + "input.bin", std::ios::binary);
    const std::vector<char> picture{std::istreambuf_iterator<char>(file), {}};
    const std::string mode = arguments.empty() ? "" : arguments[0];
    while (true) {
        const long found = classifier.classify(picture);
        std::cout << "class " << found << std::endl;
        if (mode == "--expect") require(found == std::stol(arguments.at(1)), "the class is wrong");
        if (mode != "--forever") return;
        std::this_thread::sleep_for(std::chrono::seconds(5));
    }
}

} // namespace

int main(int argc, char **argv) {
    try {
        run({argv + 1, argv + argc});
        return 0;
    } catch (const std::exception &error) {
        std::cerr << "sorter: " << error.what() << "\n";
        return 1;
    }
}
