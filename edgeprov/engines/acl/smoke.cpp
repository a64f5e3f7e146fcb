// Runs a network on OpenCL through Compute Library's graph API, and prints what happened.
//
//     acl-smoke FOLDER RUNS
//
// FOLDER holds input.bin and weights.bin, which are float32 with channels last, and layers.txt.
// Each line of that is an ONNX operator, the layer's name, its inputs' names, and the numbers that
// Network::add reads. Layers take their weights and biases from weights.bin in order.

#include "arm_compute/core/CL/OpenCL.h"
#include "arm_compute/core/Helpers.h"
#include "arm_compute/core/ITensor.h"
#include "arm_compute/graph/Graph.h"
#include "arm_compute/graph/GraphBuilder.h"
#include "arm_compute/graph/frontend/Stream.h"

#include <chrono>
#include <cstring>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

namespace acl = arm_compute;
namespace graph = arm_compute::graph;
using graph::GraphBuilder;
using Clock = std::chrono::steady_clock;
using Floats = std::vector<float>;

constexpr acl::DataLayout kLayout = acl::DataLayout::NHWC;

std::ifstream open(const std::string &path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::runtime_error("cannot open " + path);
    return file;
}

Floats read_floats(std::istream &file, size_t count) {
    Floats values(count);
    if (!file.read(reinterpret_cast<char *>(values.data()), count * sizeof(float)))
        throw std::runtime_error("a file of the model is too short");
    return values;
}

// Calls visit(row, offset, length) for each row of a tensor. Rows may be padded apart.
void for_each_row(acl::ITensor &tensor, const std::function<void(void *, size_t, size_t)> &visit) {
    const size_t length = tensor.info()->dimension(0);
    acl::Window window;
    window.use_tensor_dimensions(tensor.info()->tensor_shape(), acl::Window::DimY);
    size_t offset = 0;
    acl::execute_window_loop(window, [&](const acl::Coordinates &at) {
        visit(tensor.ptr_to_element(at), offset, length);
        offset += length;
    });
}

// Fills a tensor each time the graph asks.
class Feed final : public graph::ITensorAccessor {
  public:
    explicit Feed(Floats values) : values_(std::move(values)) {}

    bool access_tensor(acl::ITensor &tensor) override {
        if (tensor.info()->tensor_shape().total_size() != values_.size())
            throw std::runtime_error("the model's files do not fit its layers");
        for_each_row(tensor, [&](void *row, size_t offset, size_t length) {
            std::memcpy(row, &values_[offset], length * sizeof(float));
        });
        return true;
    }

  private:
    Floats values_;
};

// Copies the result out, and ends the graph's loop after each inference.
class Collect final : public graph::ITensorAccessor {
  public:
    explicit Collect(Floats &values) : values_(values) {}

    bool access_tensor(acl::ITensor &tensor) override {
        values_.resize(tensor.info()->tensor_shape().total_size());
        for_each_row(tensor, [&](void *row, size_t offset, size_t length) {
            std::memcpy(&values_[offset], row, length * sizeof(float));
        });
        return false;
    }

  private:
    Floats &values_;
};

graph::ITensorAccessorUPtr feed(std::istream &file, size_t count) {
    return graph::ITensorAccessorUPtr(new Feed(read_floats(file, count)));
}

template <typename T> T next(std::istream &line) {
    T value;
    if (!(line >> value)) throw std::runtime_error("a line of layers.txt is too short");
    return value;
}

struct Window {
    explicit Window(std::istream &line)
        : size(next<unsigned>(line)), stride(next<unsigned>(line)), pad(next<unsigned>(line)) {}
    acl::PadStrideInfo steps() const { return acl::PadStrideInfo(stride, stride, pad, pad); }
    unsigned size, stride, pad;
};

template <typename... Steps>
acl::PoolingLayerInfo pooling(acl::PoolingType type, unsigned size, Steps... steps) {
#ifdef POOLING_TAKES_NO_LAYOUT
    return acl::PoolingLayerInfo(type, size, steps...);
#else
    return acl::PoolingLayerInfo(type, size, kLayout, steps...);
#endif
}

class Network {
  public:
    explicit Network(const std::string &folder)
        : input_(open(folder + "/input.bin")), weights_(open(folder + "/weights.bin")) {
        std::ifstream layers = open(folder + "/layers.txt");
        for (std::string text; std::getline(layers, text);) {
            std::istringstream line(text);
            const auto op = next<std::string>(line), name = next<std::string>(line);
            const graph::NodeID node = add(op, {name, graph::Target::CL}, line);
            nodes_[name] = node;
        }
        stream_.finalize(graph::Target::CL, graph::GraphConfig());
    }

    const Floats &infer() {
        stream_.run();
        return scores_;
    }

    // The graph moves to the CPU without a word if its OpenCL back end is unusable.
    std::vector<std::string> layers_on_cpu() {
        std::vector<std::string> names;
        for (const auto &node : graph_.nodes())
            if (node && node->assigned_target() != graph::Target::CL) names.push_back(node->name());
        return names;
    }

  private:
    graph::NodeID add(const std::string &op, const graph::NodeParams &self, std::istream &line) {
        if (op == "Input") {
            const auto height = next<unsigned>(line), width = next<unsigned>(line);
            const acl::TensorShape shape(next<unsigned>(line), width, height, 1U);
            graph::TensorDescriptor image(shape, acl::DataType::F32);
            image.layout = kLayout;
            return GraphBuilder::add_input_node(graph_, self, image, feed(input_, shape.total_size()));
        }
        const graph::NodeIdxPair from = source(line);
        const acl::TensorShape shape = graph_.node(from.node_id)->output(0)->desc().shape;
        if (op == "Conv") {
            const auto depth = next<unsigned>(line);
            const Window window(line);
            auto kernel = feed(weights_, depth * window.size * window.size * shape[0]);
            auto bias = feed(weights_, depth);
            return GraphBuilder::add_convolution_node(
                graph_, self, from, acl::Size2D(window.size, window.size), depth, window.steps(), 1,
                graph::ConvolutionMethod::Default, graph::FastMathHint::Disabled, std::move(kernel),
                std::move(bias));
        }
        if (op == "Gemm") {
            const auto depth = next<unsigned>(line);
            auto matrix = feed(weights_, depth * shape.total_size());
            auto bias = feed(weights_, depth);
            return GraphBuilder::add_fully_connected_layer(graph_, self, from, depth,
                                                           std::move(matrix), std::move(bias));
        }
        if (op == "MaxPool") {
            const Window window(line);
            return GraphBuilder::add_pooling_node(
                graph_, self, from, pooling(acl::PoolingType::MAX, window.size, window.steps()));
        }
        if (op == "GlobalAveragePool")
            return GraphBuilder::add_pooling_node(graph_, self, from,
                                                  pooling(acl::PoolingType::AVG, shape[1]));
        if (op == "Relu")
            return GraphBuilder::add_activation_node(
                graph_, self, from,
                acl::ActivationLayerInfo(acl::ActivationLayerInfo::ActivationFunction::RELU));
        if (op == "Add")
            return GraphBuilder::add_elementwise_node(graph_, self, from, source(line),
                                                      graph::EltwiseOperation::Add);
        if (op == "Flatten") return GraphBuilder::add_flatten_node(graph_, self, from);
        if (op == "Output")
            return GraphBuilder::add_output_node(graph_, self, from,
                                                 graph::ITensorAccessorUPtr(new Collect(scores_)));
        throw std::runtime_error("layers.txt has an unknown operator: " + op);
    }

    graph::NodeIdxPair source(std::istream &line) { return {nodes_.at(next<std::string>(line)), 0}; }

    std::ifstream input_, weights_;
    std::map<std::string, graph::NodeID> nodes_;
    Floats scores_;
    graph::frontend::Stream stream_{0, "smoke"};
    graph::Graph &graph_ = stream_.graph();
};

// The graph API does not check for these, and would crash.
void require_opencl_device() {
    if (!acl::opencl_is_available()) throw std::runtime_error("no usable OpenCL driver was found");
    cl_platform_id platform = nullptr;
    cl_uint count = 0;
    if (clGetPlatformIDs(1, &platform, &count) != CL_SUCCESS || count == 0)
        throw std::runtime_error("the OpenCL driver offers no platform");
    const cl_int status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 0, nullptr, &count);
    if (status != CL_SUCCESS || count == 0)
        throw std::runtime_error("the OpenCL driver offers no device (error " +
                                 std::to_string(status) + ")");
}

double milliseconds_since(Clock::time_point start) {
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

// Mali's driver prints a banner with no newline, so each record starts a line of its own.
template <typename T> void print(const char *name, const std::vector<T> &values) {
    std::cout << "\nacl-smoke: " << name;
    for (const T &value : values) std::cout << ' ' << value;
    std::cout << std::endl;
}

void smoke(const std::string &folder, int runs) {
    require_opencl_device();
    auto start = Clock::now();
    Network network(folder);
    Floats scores = network.infer();
    const std::vector<double> first{milliseconds_since(start)};
    std::vector<double> steady;
    for (int run = 0; run < runs; ++run) {
        start = Clock::now();
        scores = network.infer();
        steady.push_back(milliseconds_since(start));
    }
    std::cout.precision(9);
    print("layers_on_cpu", network.layers_on_cpu());
    print("first_run_ms", first);
    print("steady_ms", steady);
    print("scores", scores);
}

} // namespace

int main(int argc, char **argv) {
    try {
        if (argc != 3) throw std::runtime_error("usage: acl-smoke FOLDER RUNS");
        smoke(argv[1], std::stoi(argv[2]));
        return 0;
    } catch (const cl::Error &error) {
        std::cerr << "\n" << error.what() << " failed with OpenCL error " << error.err() << "\n";
    } catch (const std::exception &error) {
        std::cerr << "\n" << error.what() << "\n";
    }
    return 1;
}
