// A stand-in for Tengine Lite, and no evidence that Tengine works.
#include <stddef.h>
#ifdef __cplusplus
extern "C" {
#endif
typedef void *context_t, *graph_t;
context_t create_context(const char *name, int empty);
int add_context_device(context_t context, const char *device);
int set_context_device(context_t context, const char *device, const void *options, size_t size);
graph_t create_graph(context_t context, const char *format, const char *file);
// These two are not upstream's: they hold what its examples have in common.
const char *standin_start(int argc, char **argv);
int standin_detect(graph_t graph, const char *output);
#ifdef __cplusplus
}
#endif
