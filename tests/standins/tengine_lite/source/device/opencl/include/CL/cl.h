// A stand-in for Tengine Lite, and no evidence that Tengine works.
extern "C" int clGetPlatformIDs(unsigned room, void *platforms, unsigned *found);
