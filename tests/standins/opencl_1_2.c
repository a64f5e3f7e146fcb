/* A stand-in for an ICD loader with an OpenCL 1.2 driver behind it: PoCL, with that version's name,
 * and a clSVMAlloc that crashes. It says nothing of any real driver. */

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { CL_DEVICE_VERSION = 0x102F };

/* What edgeprov looks for in a library, to see that it has OpenCL. */
const char *const standin_passes_on = "clCreateContext";

int32_t clGetDeviceInfo(void *device, uint32_t name, size_t room, void *out, size_t *size) {
    int32_t (*real)(void *, uint32_t, size_t, void *, size_t *) =
        dlsym(dlopen("libOpenCL.so.1", RTLD_LAZY), "clGetDeviceInfo");
    int32_t status = real(device, name, room, out, size);
    if (!status && out && name == CL_DEVICE_VERSION) memcpy(out, "OpenCL 1.2", 10);
    return status;
}

void *clSVMAlloc(void) { abort(); }
