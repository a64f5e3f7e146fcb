/* A stand-in, and no evidence that MegEngine Lite works. Every model is that of ../rknn's stand-in. */
#include <string.h>

#include "lite-c/network_c.h"

static struct tensor { void *data; size_t bytes; } in = {NULL, 4 * 4 * 3}, out;
static float means[3];
static LiteConfig config;
static int type = -1, format = -1, want_float;

/* Only in a tree that has been given the other back end. */
int on_the_npu(void *pixels, int type, int format, float *means) __attribute__((weak));

const char *LITE_get_last_error(void) { return "the stand-in refuses that"; }
LiteConfig *default_config(void) { return &config; }
int LITE_make_default_network(LiteNetwork *network) { return 0; }
int LITE_make_network_config(LiteNetwork *network, LiteConfig chosen) { return config = chosen, !on_the_npu; }
int LITE_set_cpu_threads_number(LiteNetwork network, size_t threads) { return 0; }
int LITE_load_model_from_path(LiteNetwork network, const char *path) { return out = (struct tensor){means, sizeof means}, 0; }
int LITE_get_all_input_name(LiteNetwork network, size_t *count, const char **names) { return *count = 1, 0; }
int LITE_get_input_name(LiteNetwork network, size_t index, const char **name) { return *name = "in", 0; }
int LITE_get_output_name(LiteNetwork network, size_t index, const char **name) { return *name = "out", 0; }
int LITE_get_io_tensor(LiteNetwork network, const char *name, int phase, LiteTensor *tensor) { return *tensor = *name == 'i' ? &in : &out, 0; }
int LITE_get_tensor_total_size_in_byte(LiteTensor tensor, size_t *bytes) { return *bytes = ((struct tensor *)tensor)->bytes, 0; }
int LITE_reset_tensor_memory(LiteTensor tensor, void *data, size_t bytes) { return in.data = data, 0; }
int LITE_get_tensor_memory(LiteTensor tensor, void **data) { return *data = ((struct tensor *)tensor)->data, 0; }
int LITE_wait(LiteNetwork network) { return 0; }
int LITE_destroy_network(LiteNetwork network) { return 0; }

int LITE_set_tensor_information(LiteTensor tensor, const char **keys, void **values, int count) {
    for (int i = 0; i < count; i++)
        if (!strcmp(keys[i], "type")) type = *(int *)values[i];
        else if (!strcmp(keys[i], "fmt")) format = *(int *)values[i];
        else if (!strcmp(keys[i], "want_float")) want_float = *(uint8_t *)values[i];
        else return 1;
    return 0;
}

int LITE_forward(LiteNetwork network) {
    if (config.backend == LITE_RK_NPU) return !want_float || on_the_npu(in.data, type, format, means);
    memset(means, 0, sizeof means);
    for (size_t i = 0; i < in.bytes; i++) means[i % 3] += (((uint8_t *)in.data)[i] - 100) / 50.f / 16;
    return 0;
}
