/* TensorFlow Lite's GPU delegate as an external delegate, which Python's load_delegate() takes.
 *
 * The options are precision_loss, sustained, max_partitions, kernel_cache and model_token.
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tensorflow/lite/delegates/gpu/delegate.h"

static int is_on(const char *value) { return !strcmp(value, "1") || !strcasecmp(value, "true"); }

static int set_option(TfLiteGpuDelegateOptionsV2 *options, const char *name, const char *value) {
    if (!strcmp(name, "precision_loss")) {
        options->is_precision_loss_allowed = is_on(value);
    } else if (!strcmp(name, "sustained")) {
        if (is_on(value))
            options->inference_preference = TFLITE_GPU_INFERENCE_PREFERENCE_SUSTAINED_SPEED;
    } else if (!strcmp(name, "max_partitions")) {
        options->max_delegated_partitions = atoi(value);
    } else if (!strcmp(name, "kernel_cache")) {
        options->serialization_dir = strdup(value); /* The delegate keeps the pointer. */
        options->experimental_flags |= TFLITE_GPU_EXPERIMENTAL_FLAGS_ENABLE_SERIALIZATION;
    } else if (!strcmp(name, "model_token")) {
        options->model_token = strdup(value);
    } else {
        return 0;
    }
    return 1;
}

TfLiteDelegate *tflite_plugin_create_delegate(const char *const *names, const char *const *values,
                                              size_t count, void (*report)(const char *)) {
    TfLiteGpuDelegateOptionsV2 options = TfLiteGpuDelegateOptionsV2Default();
    options.experimental_flags =
        TFLITE_GPU_EXPERIMENTAL_FLAGS_CL_ONLY | TFLITE_GPU_EXPERIMENTAL_FLAGS_ENABLE_QUANT;
    /* Python passes an int, so the upper half of a 64-bit count is not defined. */
    for (int i = 0; i < (int)count; i++) {
        if (set_option(&options, names[i], values[i])) continue;
        char message[200];
        snprintf(message, sizeof message, "The GPU delegate has no option %s.", names[i]);
        if (report) report(message);
        return NULL;
    }
    if (options.is_precision_loss_allowed)
        options.inference_priority1 = TFLITE_GPU_INFERENCE_PRIORITY_MIN_LATENCY;
    else
        options.inference_priority2 = TFLITE_GPU_INFERENCE_PRIORITY_MIN_LATENCY;
    return TfLiteGpuDelegateV2Create(&options);
}

void tflite_plugin_destroy_delegate(TfLiteDelegate *delegate) {
    TfLiteGpuDelegateV2Delete(delegate);
}
