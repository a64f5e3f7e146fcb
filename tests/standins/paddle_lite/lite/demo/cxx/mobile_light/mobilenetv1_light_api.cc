// A stand-in, and no evidence that Paddle Lite works.
// Upstream's comments repeat CL_TUNE_NORMAL, CL_PRECISION_FP16 and set_opencl_binary_path_name,
// so a bare name is no anchor for an edit. The times are invented.
#include "paddle_api.h"
#include <cmath>
#include <iostream>

int main(int argc, char **argv) {
    using std::cout;
    if (argc != 9) {
        std::cerr << "usage: MODEL SHAPE REPEATS WARMUP POWER_MODE THREADS ACCELERATE PRINT\n";
        return argc > 2 && argc < 9 ? 0 : 1;  // Too few arguments are a success upstream too.
    }
    const std::string shape = argv[2];
    const int repeats = std::stoi(argv[3]), warmup = std::stoi(argv[4]);
    const int accelerate_opencl = std::stoi(argv[7]), print_all = std::stoi(argv[8]);
    int input_num = 1;
    for (size_t at = 0, used = 0; at < shape.size(); at += used + 1)
        input_num *= std::stoi(shape.substr(at), &used);
    cout << "raw_input_shapes: " << shape << "\ninput shape: " << shape << std::endl;

    MobileConfig config;
    config.model = argv[1];
    const bool is_opencl_backend_valid = IsOpenCLBackendValid();
    cout << "is_opencl_backend_valid:" << std::boolalpha << is_opencl_backend_valid << std::endl;
    if (is_opencl_backend_valid) {
        if (accelerate_opencl != 0) {
            const std::string bin_path = "/data/local/tmp/";
            const std::string tuned_path = "/data/local/tmp/";
            const std::string bin_name = "lite_opencl_kernel.bin";
            const std::string tuned_name = "lite_opencl_tuned.bin";
            config.set_opencl_binary_path_name(bin_path, bin_name);
            config.set_opencl_tune(CL_TUNE_NORMAL, tuned_path, tuned_name);
            config.set_opencl_precision(CL_PRECISION_FP16);
        }
    } else {
        cout << "*** nb model will be running on cpu. ***" << std::endl;
    }
    Predictor predictor(config);
    cout << "input_shapes.size():1" << std::endl;
    std::vector<float> input(input_num), scores;
    float *input_data = input.data();
    for (int i = 0; i < input_num; ++i) {
        input_data[i] = 1.f;
    }

    const double ms = predictor.on_gpu ? 21.5 : 64.25;
    for (int run = 1 - warmup; run <= repeats; ++run) {
        scores = predictor.Run(input);
        if (run > 0) cout << "run_idx:" << run << " / " << repeats << ": " << ms << " ms" << std::endl;
    }
    double mean = 0, squares = 0;
    for (double score : scores) mean += score / 1000, squares += score * score / 1000;
    cout << "\n======= benchmark summary =======\ninput_shape(s) (NCHW):" << shape << ", : "
         << "\nmodel_dir:" << argv[1] << "\nwarmup:" << warmup << "\nrepeats:" << repeats
         << "\npower_mode:" << std::stoi(argv[5]) << "\nthread_num:" << std::stoi(argv[6])
         << "\n*** time info(ms) ***\n1st_duration:" << (warmup ? 10 * ms : ms)
         << "\nmax_duration:" << ms << "\nmin_duration:" << ms << "\navg_duration:" << ms
         << "\n\n====== output summary ====== \noutput tensor num:1\n\n--- output tensor 0 ---"
         << "\noutput shape(NCHW):1 1000 \noutput tensor 0 elem num:1000"
         << "\noutput tensor 0 standard deviation:" << std::sqrt(squares - mean * mean)
         << "\noutput tensor 0 mean value:" << mean << '\n';
    for (size_t i = 0; print_all && i < scores.size(); ++i) cout << "out[0][" << i << "]:" << scores[i] << '\n';
}
