// A stand-in, and no evidence that Paddle Lite works.
#pragma once
#include "paddle_place.h"
#include <vector>

struct MobileConfig {
    std::string model, cache, kernel_file, tuned_file;
    int tune = 0, precision = 0;
    void set_opencl_precision(CLPrecisionType chosen) { precision = chosen; }
    void set_opencl_binary_path_name(const std::string &folder, const std::string &name) {
        cache = folder, kernel_file = folder + "/" + name;
    }
    void set_opencl_tune(CLTuneMode mode, const std::string &folder = "", const std::string &name = "") {
        tune = mode, tuned_file = folder + "/" + name;
    }
};

struct Predictor {
    explicit Predictor(const MobileConfig &chosen);
    ~Predictor();
    std::vector<float> Run(const std::vector<float> &input);
    MobileConfig config;
    bool on_gpu;
};

bool IsOpenCLBackendValid();
