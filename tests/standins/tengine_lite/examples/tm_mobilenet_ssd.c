// A stand-in for Tengine Lite, and no evidence that Tengine works.
#include "api/c_api.h"
int main(int argc, char **argv) {
    const char *model_file = standin_start(argc, argv);
    graph_t graph = create_graph(NULL, "tengine", model_file);
    // It prints the timing, then "detect result num" and the objects.
    return standin_detect(graph, "mobilenet_ssd_out.jpg");
}
