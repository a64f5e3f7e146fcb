/* A stand-in, and no evidence that RKNN works.
 *
 * Every model is the mean of each channel of 4x4 pixels, less 100 and over 50, in INT8 if its file
 * says so and else in FP16. It has that output twice. Each run adds a line to the virtual board's
 * /proc/interrupts, unless STANDIN_FAULT is cpu. STANDIN_DRIVER is the driver's version.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rknn_api.h"

enum { CHANNELS = 3, ELEMENTS = 4 * 4 * CHANNELS, ZERO_POINT = -9 };
static const float SCALE = 0.03;
static int native;
static float means[CHANNELS];

const char version[] = "librknnrt version: " VERSION " (stand-in)";

int rknn_init(rknn_context *context, void *model, uint32_t size, uint32_t flags, void *more) {
    native = strstr(model, "int8") ? RKNN_TENSOR_INT8 : RKNN_TENSOR_FLOAT16;
    return 0;
}

int rknn_query(rknn_context context, rknn_query_cmd what, void *answer, uint32_t size) {
    const uint32_t count = what == RKNN_QUERY_INPUT_ATTR ? ELEMENTS : CHANNELS;
    if (what == RKNN_QUERY_IN_OUT_NUM)
        *(rknn_input_output_num *)answer = (rknn_input_output_num){1, 2};
    else if (what == RKNN_QUERY_SDK_VERSION)
        strcpy(answer, getenv("STANDIN_DRIVER") ?: "0.9.8");
    else
        *(rknn_tensor_attr *)answer = (rknn_tensor_attr){
            .n_dims = count == ELEMENTS ? 4 : 2, .n_elems = count, .type = native,
            .size = count * (native == RKNN_TENSOR_INT8 ? 1 : 2),
            .qnt_type = RKNN_TENSOR_QNT_AFFINE_ASYMMETRIC, .zp = ZERO_POINT, .scale = SCALE};
    return 0;
}

int rknn_set_core_mask(rknn_context context, int mask) { return printf("core mask %d\n", mask); }

static float element(const rknn_input *in, int i) {
    if (in->pass_through && native == RKNN_TENSOR_INT8) return (((int8_t *)in->buf)[i] - ZERO_POINT) * SCALE;
    if (in->pass_through) return ((__fp16 *)in->buf)[i];
    return ((in->type == RKNN_TENSOR_UINT8 ? ((uint8_t *)in->buf)[i] : ((float *)in->buf)[i]) - 100) / 50;
}

int rknn_inputs_set(rknn_context context, uint32_t count, rknn_input *in) {
    memset(means, 0, sizeof means);
    if (in->fmt != RKNN_TENSOR_NHWC) /* The real one is reported to return success too. */
        fputs("E RKNN: Meet unsupported src layout for normalize: NCHW, only support NHWC src layout!\n", stderr);
    for (int i = 0; i < ELEMENTS; i++) means[i % CHANNELS] += element(in, i) / 16;
    return 0;
}

int rknn_run(rknn_context context, void *more) {
    if (getenv("STANDIN_FAULT")) return 0;
    FILE *interrupts = fopen("/proc/interrupts", "a");
    fputs(" 40:  1  0  GICv3 142 Level  fdab9000.iommu, fdab0000.npu\n", interrupts);
    return fclose(interrupts);
}

int rknn_outputs_get(rknn_context context, uint32_t count, rknn_output *outs, void *more) {
    if (count != 2) return -5;
    for (rknn_output *out = outs; out < outs + count; out++) {
        if (!out->is_prealloc) out->buf = malloc(sizeof means);
        for (int i = 0; i < CHANNELS; i++)
            if (out->want_float) ((float *)out->buf)[i] = means[i];
            else if (native == RKNN_TENSOR_INT8) ((int8_t *)out->buf)[i] = rint(means[i] / SCALE) + ZERO_POINT;
            else ((__fp16 *)out->buf)[i] = means[i];
    }
    return 0;
}

int rknn_outputs_release(rknn_context context, uint32_t count, rknn_output *outs) {
    for (rknn_output *out = outs; out < outs + count; out++)
        if (!out->is_prealloc) free(out->buf);
    return 0;
}

int rknn_destroy(rknn_context context) { return 0; }
