// A stand-in for Tengine Lite, and no evidence that Tengine works.
#include "api/c_api.h"
int main(int argc, char **argv) {
    const char *model = standin_start(argc, argv);
    context_t context = create_context("acl", 1);
    if (add_context_device(context, "ACL") < 0) return 255;
    return standin_detect(create_graph(context, "tengine", model), "mobilenet_ssd_acl_out.jpg");
}
