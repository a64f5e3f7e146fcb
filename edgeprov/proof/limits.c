/* limits LIBRARY: print the largest Image2D, width then height, of the device that engines take:
 * the first platform's first GPU, or else its first device. */

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

/* From CL/cl.h, which a cross toolchain does not have. */
enum { CL_DEVICE_IMAGE2D_MAX_WIDTH = 0x1011, CL_DEVICE_IMAGE2D_MAX_HEIGHT = 0x1012 };
static const uint64_t CL_DEVICE_TYPE_GPU = 4, CL_DEVICE_TYPE_ALL = 0xFFFFFFFF;

int main(int argc, char **argv) {
    void *library = argc == 2 ? dlopen(argv[1], RTLD_LAZY) : NULL, *platform, *device;
    if (!library) return 1;
    int32_t (*platforms)(uint32_t, void *, void *) = dlsym(library, "clGetPlatformIDs");
    int32_t (*devices)(void *, uint64_t, uint32_t, void *, void *) = dlsym(library, "clGetDeviceIDs");
    int32_t (*info)(void *, uint32_t, size_t, void *, void *) = dlsym(library, "clGetDeviceInfo");
    size_t width = 0, height = 0;
    if (platforms(1, &platform, NULL) ||
        (devices(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL) &&
         devices(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)))
        return 1;
    info(device, CL_DEVICE_IMAGE2D_MAX_WIDTH, sizeof width, &width, NULL);
    info(device, CL_DEVICE_IMAGE2D_MAX_HEIGHT, sizeof height, &height, NULL);
    printf("\n@edgeprov\timage2d\t%zu\t%zu\n", width, height);
    return 0;
}
