/* The virtual board's OpenCL driver: the driver that DRIVER names, plus non-uniform work-groups.
 *
 * Compute Library demands them. Mali has them as an extension, and PoCL does not. So this claims the
 * extension, and where a local size does not divide the global size, lets the driver choose one.
 * TensorFlow Lite asks for a GPU, and takes "AMD" or "Intel" in a name for their GPUs. So a CPU is
 * offered to those that ask for a GPU, and its maker is not named. Its type stays CPU.
 * It edits the driver's dispatch table, since the ICD loaders of older releases have no layers.
 */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define EXTENSION " cl_arm_non_uniform_work_group_size"
#define NAME "PoCL on a CPU"
#define BUILD_OPTION "-cl-arm-non-uniform-work-group-size"

/* From CL/cl.h and CL/cl_icd.h, which a cross toolchain does not have. */
enum { CL_INVALID_VALUE = -30, CL_DEVICE_TYPE = 0x1000, CL_DEVICE_EXTENSIONS = 0x1030 };
enum { CL_DEVICE_NAME = 0x102B, CL_DEVICE_VENDOR = 0x102C };
enum { CL_DEVICE_TYPE_CPU = 2, CL_DEVICE_TYPE_GPU = 4 };
enum { GET_PLATFORM_INFO = 1, GET_DEVICE_IDS = 2, GET_DEVICE_INFO = 3 };
enum { BUILD_PROGRAM = 30, ENQUEUE_ND_RANGE_KERNEL = 59 };

static void **table;
static void *(*driver_address)(const char *);
static int32_t (*driver_devices)(void *, uint64_t, uint32_t, void *, uint32_t *);
static int32_t (*driver_info)(void *, uint32_t, size_t, void *, size_t *);
static int32_t (*driver_build)(void *, uint32_t, const void *, const char *, void *, void *);
static int32_t (*driver_enqueue)(void *, void *, uint32_t, const size_t *, const size_t *,
                                 const size_t *, uint32_t, const void *, void *);

static int32_t devices(void *platform, uint64_t type, uint32_t room, void *out, uint32_t *count) {
    if (type & CL_DEVICE_TYPE_GPU) type |= CL_DEVICE_TYPE_CPU;
    return driver_devices(platform, type, room, out, count);
}

static int32_t info(void *device, uint32_t name, size_t room, void *out, size_t *size_out) {
    uint64_t type = 0;
    if (name == CL_DEVICE_NAME || name == CL_DEVICE_VENDOR)
        driver_info(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    if (type & CL_DEVICE_TYPE_CPU) {
        if (out && room < sizeof NAME) return CL_INVALID_VALUE;
        if (out) strcpy(out, NAME);
        if (size_out) *size_out = sizeof NAME;
        return 0;
    }
    if (name != CL_DEVICE_EXTENSIONS) return driver_info(device, name, room, out, size_out);
    size_t size;
    int32_t status = driver_info(device, name, room, out, &size);
    if (status) return status;
    size += strlen(EXTENSION);
    if (out && room < size) return CL_INVALID_VALUE;
    if (out) strcat(out, EXTENSION);
    if (size_out) *size_out = size;
    return 0;
}

static int32_t build(void *program, uint32_t count, const void *targets, const char *options,
                     void *notify, void *data) {
    char *known = strdup(options ? options : ""), *option = strstr(known, BUILD_OPTION);
    if (option) memset(option, ' ', strlen(BUILD_OPTION));
    int32_t status = driver_build(program, count, targets, known, notify, data);
    free(known);
    return status;
}

static int32_t enqueue(void *queue, void *kernel, uint32_t dimensions, const size_t *offset,
                       const size_t *global, const size_t *local, uint32_t waits,
                       const void *wait_list, void *event) {
    for (uint32_t i = 0; global && local && i < dimensions; i++)
        if (local[i] && global[i] % local[i]) local = NULL;
    return driver_enqueue(queue, kernel, dimensions, offset, global, local, waits, wait_list, event);
}

/* Returns the function that was there. */
static void *replace(void **entry, void *ours) {
    const uintptr_t page = sysconf(_SC_PAGESIZE);
    void *theirs = *entry;
    mprotect((void *)((uintptr_t)entry / page * page), page, PROT_READ | PROT_WRITE);
    *entry = ours;
    return theirs;
}

/* PoCL would look for the machine's cores and memory in /sys, which is simulated. */
static void configure_pocl(void) {
    cpu_set_t cores;
    char topology[64];
    sched_getaffinity(0, sizeof cores, &cores);
    snprintf(topology, sizeof topology, "numa:1(memory=4GB) core:%d pu:1", CPU_COUNT(&cores));
    setenv("HWLOC_SYNTHETIC", topology, 0);
    setenv("POCL_CACHE_DIR", "/var/cache/pocl", 0);
}

__attribute__((constructor)) static void load_driver(void) {
    configure_pocl();
    void *driver = dlopen(DRIVER, RTLD_LAZY), ***platform;
    if (!driver) return;
    driver_address = dlsym(driver, "clGetExtensionFunctionAddress");
    int32_t (*platforms)(uint32_t, void *, uint32_t *) = driver_address("clIcdGetPlatformIDsKHR");
    if (platforms(1, &platform, NULL)) return;
    table = *platform; /* Every OpenCL object starts with a pointer to it. */
    driver_devices = replace(&table[GET_DEVICE_IDS], devices);
    driver_info = replace(&table[GET_DEVICE_INFO], info);
    driver_build = replace(&table[BUILD_PROGRAM], build);
    driver_enqueue = replace(&table[ENQUEUE_ND_RANGE_KERNEL], enqueue);
}

/* The loader reaches all else through this. */
void *clGetExtensionFunctionAddress(const char *name) {
    if (!table) return NULL;
    return strcmp(name, "clGetPlatformInfo") ? driver_address(name) : table[GET_PLATFORM_INFO];
}
