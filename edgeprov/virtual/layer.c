/* Part of the virtual board's OpenCL driver: a layer that gives PoCL non-uniform work-groups.
 *
 * Mali has them and Compute Library demands them. Where a local size does not divide the global
 * size, the layer lets the driver choose one that does.
 */

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <string.h>

static struct _cl_icd_dispatch layer;
static const struct _cl_icd_dispatch *driver;

static cl_int answer(const void *value, size_t size, size_t room, void *out, size_t *size_out) {
    if (out && room < size) return CL_INVALID_VALUE;
    if (out) memcpy(out, value, size);
    if (size_out) *size_out = size;
    return CL_SUCCESS;
}

static cl_int device_info(cl_device_id device, cl_device_info name, size_t room, void *out,
                          size_t *size_out) {
    const cl_bool yes = CL_TRUE;
    if (name == CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT)
        return answer(&yes, sizeof yes, room, out, size_out);
    return driver->clGetDeviceInfo(device, name, room, out, size_out);
}

static cl_int enqueue(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                      const size_t *offset, const size_t *global, const size_t *local,
                      cl_uint waits, const cl_event *wait_list, cl_event *event) {
    for (cl_uint i = 0; global && local && i < dimensions; i++)
        if (local[i] && global[i] % local[i]) local = NULL;
    return driver->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits,
                                          wait_list, event);
}

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *out, size_t *size_out) {
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
    return answer(&version, sizeof version, room, out, size_out);
}

cl_int clInitLayer(cl_uint entries, const struct _cl_icd_dispatch *target, cl_uint *entries_out,
                   const struct _cl_icd_dispatch **layer_out) {
    const cl_uint ours = sizeof layer / sizeof layer.clGetDeviceInfo;
    driver = target;
    layer.clGetDeviceInfo = device_info;
    layer.clEnqueueNDRangeKernel = enqueue;
    *entries_out = entries < ours ? entries : ours;
    *layer_out = &layer;
    return CL_SUCCESS;
}
