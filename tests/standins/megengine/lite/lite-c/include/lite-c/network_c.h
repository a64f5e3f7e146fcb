/* A stand-in: the calls that edgeprov's smoke program makes. Only LiteConfig is not as upstream's. */
#include <stddef.h>
#include <stdint.h>

typedef void *LiteNetwork, *LiteTensor;
typedef struct { int backend, device_type; } LiteConfig;
enum { LITE_IO = 0, LITE_RK_NPU = 1, LITE_NPU = 4 };

LiteConfig *default_config(void);
int LITE_make_default_network(LiteNetwork *);
int LITE_make_network_config(LiteNetwork *, LiteConfig);
int LITE_set_cpu_threads_number(LiteNetwork, size_t);
int LITE_load_model_from_path(LiteNetwork, const char *);
int LITE_get_all_input_name(LiteNetwork, size_t *, const char **);
int LITE_get_input_name(LiteNetwork, size_t, const char **);
int LITE_get_output_name(LiteNetwork, size_t, const char **);
int LITE_get_io_tensor(LiteNetwork, const char *, int, LiteTensor *);
int LITE_set_tensor_information(LiteTensor, const char **, void **, int);
int LITE_get_tensor_total_size_in_byte(LiteTensor, size_t *);
int LITE_reset_tensor_memory(LiteTensor, void *, size_t);
int LITE_get_tensor_memory(LiteTensor, void **);
int LITE_forward(LiteNetwork);
int LITE_wait(LiteNetwork);
int LITE_destroy_network(LiteNetwork);
