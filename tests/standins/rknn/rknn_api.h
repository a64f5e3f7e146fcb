/* A stand-in: the names that edgeprov's smoke program uses, and not the makers' layouts. */
#include <stdint.h>

typedef uintptr_t rknn_context;
typedef enum {
    RKNN_QUERY_IN_OUT_NUM, RKNN_QUERY_INPUT_ATTR, RKNN_QUERY_OUTPUT_ATTR, RKNN_QUERY_SDK_VERSION
} rknn_query_cmd;
enum { RKNN_TENSOR_FLOAT32, RKNN_TENSOR_FLOAT16, RKNN_TENSOR_INT8, RKNN_TENSOR_UINT8 };
enum { RKNN_TENSOR_NCHW, RKNN_TENSOR_NHWC, RKNN_TENSOR_UNDEFINED = 3 };
enum { RKNN_TENSOR_QNT_AFFINE_ASYMMETRIC = 2 };

typedef struct { uint32_t n_input, n_output; } rknn_input_output_num;
typedef struct { char drv_version[32]; } rknn_sdk_version;
typedef struct { uint32_t index, n_dims, n_elems, size, size_with_stride; int type, qnt_type, zp; float scale; } rknn_tensor_attr;
typedef struct { void *buf; uint32_t size; int pass_through, type, fmt; } rknn_input;
typedef struct { void *buf; uint32_t index, size; int want_float, is_prealloc; } rknn_output;

int rknn_init(rknn_context *, void *, uint32_t, uint32_t, void *);
int rknn_query(rknn_context, rknn_query_cmd, void *, uint32_t);
int rknn_set_core_mask(rknn_context, int);
int rknn_inputs_set(rknn_context, uint32_t, rknn_input *);
int rknn_run(rknn_context, void *);
int rknn_outputs_get(rknn_context, uint32_t, rknn_output *, void *);
int rknn_outputs_release(rknn_context, uint32_t, rknn_output *);
int rknn_destroy(rknn_context);
