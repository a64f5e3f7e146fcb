/* A stand-in for a vendor's OpenCL driver: the virtual board's, with faults. It says nothing of any
 * real driver. It works when it is opened directly, and when an ICD file names it.
 *
 * When it is compiled:   NAME and VERSION   what its device calls itself
 *                        NON_UNIFORM        it has non-uniform work-groups, as a Mali does
 *                        REFUSAL            it prints this, and offers no device
 *                        NOT_ICD            it lacks the function by which a loader would use it
 *                        SABOTAGE           it accepts every kernel, and runs only some: see sabotaged()
 *                        ONLY_IN            it sabotages only the kernels with this in their name
 *                        NO_PROFILING       it lists profiling and refuses it, as Panfrost in Mesa 25.0 can
 *                        UNHANDLED          for a source with this text, it prints Mesa's compiler error,
 *                                           unless Mesa's shader cache is on
 *                        TEXT               this is in its file
 * When it is loaded:     /etc/standin-delay        microseconds to wait before each kernel; if a
 *                                                  word follows, only those with that in their name
 *                        /etc/standin-no-compiler  if that exists, it takes only binaries
 */

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { GET_DEVICE_IDS = 2, GET_DEVICE_INFO = 3, CREATE_CONTEXT = 4, WITH_SOURCE = 26, GET_KERNEL_INFO = 39 };
#define ARM_OPTION "-cl-arm-non-uniform-work-group-size"
enum { CREATE_QUEUE = 9, PROFILING = 2, CL_INVALID_QUEUE_PROPERTIES = -35 };
enum { BUILD_PROGRAM = 30, ENQUEUE_ND_RANGE_KERNEL = 59 };
enum { CL_DEVICE_NAME = 0x102B, CL_DEVICE_VERSION = 0x102F, CL_DEVICE_EXTENSIONS = 0x1030 };
enum { CL_KERNEL_FUNCTION_NAME = 0x1190, CL_COMPILER_NOT_AVAILABLE = -3 };
typedef int32_t get_info(void *, uint32_t, size_t, void *, size_t *);

const char *const standin_text = TEXT;

static void *(*address)(const char *), **table, *platform;
static get_info *real_info;
static int32_t (*real_enqueue)(void *, void *, uint32_t, void *, void *, void *, uint32_t, void *, void *);
static int32_t (*real_build)(void *, uint32_t, void *, const char *, void *, void *);
static void *(*real_queue)(void *, void *, uint64_t, int32_t *);
static void *(*real_program)(void *, uint32_t, const char **, void *, int32_t *);
static unsigned delay;
static char slow[64];

static int32_t info(void *device, uint32_t name, size_t room, void *out, size_t *size) {
    const char *own = name == CL_DEVICE_NAME ? NAME : name == CL_DEVICE_VERSION ? VERSION : "";
    if (NON_UNIFORM && name == CL_DEVICE_EXTENSIONS) own = "cl_arm_non_uniform_work_group_size";
    if (!*own) return real_info(device, name, room, out, size);
    if (out) snprintf(out, room, "%s", own);
    if (size) *size = strlen(own) + 1;
    return 0;
}

static int32_t refuse(void) {
    fputs(REFUSAL, stderr);
    return -1;
}

static void *no_compiler(void *context, uint32_t count, void *texts, void *sizes, int32_t *status) {
    if (status) *status = CL_COMPILER_NOT_AVAILABLE;
    return NULL;
}

static void *plain_queue(void *context, void *device, uint64_t properties, int32_t *status) {
    if (!(properties & PROFILING)) return real_queue(context, device, properties, status);
    if (status) *status = CL_INVALID_QUEUE_PROPERTIES;
    return NULL;
}

static void *complain(void *context, uint32_t count, const char **texts, void *sizes, int32_t *status) {
    if (getenv("MESA_SHADER_CACHE_DISABLE") && strstr(texts[count - 1], UNHANDLED))
        fputs("MESA: error: Unhandled ALU op udiv\n", stderr);
    return real_program(context, count, texts, sizes, status);
}

static int32_t build(void *program, uint32_t count, void *devices, const char *options, void *notify,
                     void *data) {
    char *known = strdup(options ? options : ""), *option = strstr(known, ARM_OPTION);
    if (option) memset(option, ' ', strlen(ARM_OPTION));
    return real_build(program, count, devices, known, notify, data);
}

/* How often this kernel was enqueued before. That is the number of the inference, from 0. */
static unsigned earlier_uses(void *kernel) {
    static struct { void *kernel; unsigned uses; } seen[4096], *entry;
    for (entry = seen; entry->kernel && entry->kernel != kernel; entry++) continue;
    entry->kernel = kernel;
    return entry->uses++;
}

static int sabotaged(void *kernel) {
    static unsigned later_kernels;
    const unsigned inference = earlier_uses(kernel);
    if (!strcmp(SABOTAGE, "does nothing")) return 1;
    if (!strcmp(SABOTAGE, "runs only the first inference")) return inference > 0;
    if (!strcmp(SABOTAGE, "returns stale output")) return inference % 2;
    /* It spares the first inference, which leaves the right values in every buffer. */
    if (!strcmp(SABOTAGE, "skips one kernel in ten")) return inference > 0 && ++later_kernels % 10 == 0;
    return 0;
}

static int32_t enqueue(void *queue, void *kernel, uint32_t dimensions, void *offset, size_t *global,
                       size_t *local, uint32_t waits, void *list, void *event) {
    char name[256] = "";
    ((get_info *)table[GET_KERNEL_INFO])(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    if (*SABOTAGE && strstr(name, ONLY_IN) && sabotaged(kernel)) return 0;
    if (delay && strstr(name, slow)) usleep(delay);
    for (uint32_t i = 0; NON_UNIFORM && local && i < dimensions; i++)
        if (global[i] % local[i]) local = NULL;
    return real_enqueue(queue, kernel, dimensions, offset, global, local, waits, list, event);
}

__attribute__((constructor)) static void load(void) {
    address = dlsym(dlopen("/var/lib/virtual-board/driver.so", RTLD_LAZY), "clGetExtensionFunctionAddress");
    ((int32_t(*)(uint32_t, void *, void *))address("clIcdGetPlatformIDsKHR"))(1, &platform, NULL);
    table = *(void ***)platform;
    real_info = table[GET_DEVICE_INFO], table[GET_DEVICE_INFO] = info;
    real_enqueue = table[ENQUEUE_ND_RANGE_KERNEL], table[ENQUEUE_ND_RANGE_KERNEL] = enqueue;
    if (NON_UNIFORM) real_build = table[BUILD_PROGRAM], table[BUILD_PROGRAM] = build;
    if (NO_PROFILING) real_queue = table[CREATE_QUEUE], table[CREATE_QUEUE] = plain_queue;
    if (*UNHANDLED) real_program = table[WITH_SOURCE], table[WITH_SOURCE] = complain;
    if (*REFUSAL) table[GET_DEVICE_IDS] = refuse;
    if (!access("/etc/standin-no-compiler", F_OK)) table[WITH_SOURCE] = no_compiler;
    FILE *file = fopen("/etc/standin-delay", "r");
    if (file) fscanf(file, "%u %63s", &delay, slow), fclose(file);
}

#if !NOT_ICD
void *clGetExtensionFunctionAddress(const char *name) { return address(name); }
#endif

/* The loader would refuse a platform that it has not listed itself. */
void *clCreateContext(void *properties, uint32_t count, void *devices, void *notify, void *data,
                      int32_t *status) {
    void *(*create)(void *, uint32_t, void *, void *, void *, int32_t *) = table[CREATE_CONTEXT];
    return create(properties, count, devices, notify, data, status);
}

/* With two of these in one process, the table has the later one's. */
int32_t clGetDeviceInfo(void *device, uint32_t name, size_t room, void *out, size_t *size) {
    return info(device, name, room, out, size);
}

int32_t clGetPlatformIDs(uint32_t room, void **out, uint32_t *count) {
    if (out) *out = platform;
    if (count) *count = 1;
    return 0;
}
