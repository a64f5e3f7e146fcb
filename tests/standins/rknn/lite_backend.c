/* A stand-in for the back end that MegEngine Lite's public source lacks. */
#include "rknn_api.h"

int on_the_npu(void *pixels, int type, int format, float *means) {
    rknn_output outputs[] = {{.buf = means, .want_float = 1, .is_prealloc = 1}, {.index = 1}};
    return rknn_inputs_set(0, 1, &(rknn_input){.buf = pixels, .type = type, .fmt = format}) ||
           rknn_run(0, 0) || rknn_outputs_get(0, 2, outputs, 0);
}
