// A stand-in for Tengine Lite, and no evidence that Tengine works.
// On the GPU, STANDIN_FAULT=cpu leaves an operator behind (only a line tells), =crash dies as
// upstream does without a driver, and =wrong finds a cat.
#include <unistd.h>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <string>
#include "api/c_api.h"
#include "standin_opencl.h"
#define SAY(...) fprintf(stderr, __VA_ARGS__)
#define FAIL(...) (SAY(__VA_ARGS__), exit(255))

enum Operator { OP_CONCAT, OP_CONV };
static const std::string fault = getenv("STANDIN_FAULT") ? getenv("STANDIN_FAULT") : "";
static std::string weights, picture;
static int repeats = 1, threads = 1;
static bool gpu, has_options, wrong;

#if defined(WITH_ACL)
#include <arm_neon.h>  // Like upstream's, this back end compiles for Arm only.
#include "arm_compute/standin.h"
#include "device/acl/acl_limit.hpp"
static const std::string built_in = "ACL";
static void start_device() {}
static void prepare_device() {
    if (standin_acl_version() != std::string("20.05")) abort();
    SAY("ACL initialized\n");
    if (!standin_open("libOpenCL.so") && !standin_open("libGLES_mali.so") && !standin_open("libmali.so"))
        SAY("Couldn't find any OpenCL library.\n"), abort();
    if (fault == "crash")
        SAY("terminate called after throwing an instance of 'cl::Error'\n  what():  clCreateContext\n"), abort();
    if (fault == "cpu") SAY("Create ACL for Op Convolution failed! \n");
    if (on_gpu[0] == OP_CONCAT) SAY("ACL initialized\n");
}
#elif defined(WITH_OPENCL)
#include "device/opencl/include/CL/cl.h"
#include "device/opencl/ocl_limit.hpp"
static const std::string built_in = "OCL";
static bool opened;  // Unlike upstream, it takes a CPU device too.
static void start_device() {
    unsigned platforms;
    opened = !clGetPlatformIDs(0, nullptr, &platforms) && standin_open(nullptr);  // As it was linked.
    if (opened) SAY("device name:stand-in device_vendor:nobody \n");
}
static void prepare_device() {
    signal(SIGSEGV, SIG_DFL);  // PoCL installs a handler that would swallow it.
    if (!opened || !has_options || fault == "crash") raise(SIGSEGV);
    if (fault == "cpu") SAY("ocl do not support type:%d current now \n", OP_CONV);
    wrong = on_gpu[0] == OP_CONCAT;
}
#else
static const std::string built_in;
static void start_device() {}
static void prepare_device() {}
#endif

context_t create_context(const char *, int) { return &gpu; }
int add_context_device(context_t context, const char *device) { return set_context_device(context, device, nullptr, 0); }
int set_context_device(context_t, const char *device, const void *options, size_t) {
    if (device != built_in) return SAY("Tengine: Device(%s) is not found(may not registered).\n", device), -1;
    has_options = options;
    return 0;
}

graph_t create_graph(context_t context, const char *, const char *file) {
    gpu = context;
    std::getline(std::ifstream(file), weights);
    return weights.rfind("stand-in tmfile", 0) == 0 ? &weights : nullptr;
}

const char *standin_start(int argc, char **argv) {
    const char *model = "";
    for (int flag; (flag = getopt(argc, argv, "m:i:r:t:")) != -1;) {
        if (flag == 'm') model = optarg;
        else if (flag == 'i') picture = optarg;
        else if (flag == '?') exit(255);
        else (flag == 'r' ? repeats : threads) = atoi(optarg);
    }
    if (optind < argc) FAIL("Stray argument: %s\n", argv[optind]);
    for (const char *file : {model, picture.c_str()})
        if (access(file, R_OK)) FAIL("Input file not existed: %s\n", file);
    start_device();
    SAY("tengine-lite library version: 1.5-dev\n");
    return model;
}

int standin_detect(graph_t graph, const char *output) {
    if (!graph) FAIL("Create graph failed.\n");
    if (gpu) prepare_device();
    if (std::ifstream(picture).peek() == EOF) return SAY("Cannot load image \"%s\"\nSTB Reason: empty\n", picture.c_str()), 0;
    for (int i = 0; gpu && i < repeats; i++) standin_enqueue();
    SAY("Repeat %d times, thread %d, avg time 82.00 ms, max_time 135.00 ms, min_time 74.00 ms\n", repeats, threads);
    const char *names[] = {wrong || (gpu && fault == "wrong") ? "cat" : "dog", "car", "bicycle"};
    const int boxes[][4] = {{138, 209, 324, 541}, {467, 72, 687, 171}, {106, 141, 574, 415}};
    const int found = weights == "stand-in tmfile" ? 3 : 0;
    SAY("%s\ndetect result num: %d \n", std::string(38, '-').c_str(), found);
    for (int i = 0; i < found; i++) {
        SAY("%s\t:%.1f%%\n", names[i], 99.8 - 0.1 * (i + gpu));
        SAY("BOX:( %d , %d ),( %d , %d )\n", boxes[i][0] + gpu, boxes[i][1], boxes[i][2], boxes[i][3] - gpu);
    }
    if (!(std::ofstream(output) << "\xff\xd8\xff\xd9")) SAY("Failed to write image %s\n", output);
    const std::string rule(38, '=');
    return SAY("%s\n[DETECTED IMAGE SAVED]:\n%s\n", rule.c_str(), rule.c_str()), 0;
}
