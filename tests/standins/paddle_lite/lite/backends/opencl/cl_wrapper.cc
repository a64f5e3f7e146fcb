// A stand-in, and no evidence that Paddle Lite works.
#include "standin_opencl.h"

bool open_opencl() {
    const char *const candidates[] = {
#if defined(__APPLE__) || defined(__ANDROID__)
    "libOpenCL.so",
#elif defined(__linux__)
    "/usr/lib/aarch64-linux-gnu/libOpenCL.so",
    "/usr/lib/arm-linux-gnueabihf/libOpenCL.so",
    "/usr/lib/libOpenCL.so",
#endif
    };
    for (const char *candidate : candidates)
        if (standin_open(candidate)) return true;
    return false;
}

void enqueue_opencl() { standin_enqueue(); }
