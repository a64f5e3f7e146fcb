// A network in Compute Library's graph API, from the files that conversion.py writes.
//
// Its folder holds input.bin and weights.bin, which are float32 with channels last, and layers.txt.
// Each line of that is an ONNX operator, the layer's name, its inputs' names, and the numbers that
// Network::add reads. Layers take their weights and biases from weights.bin in order.

#include "arm_compute/core/Helpers.h"
#include "arm_compute/core/ITensor.h"
#include "arm_compute/graph/Graph.h"
#include "arm_compute/graph/GraphBuilder.h"
#include "arm_compute/graph/frontend/Stream.h"

#include <algorithm>
#include <deque>
#include <fstream>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace acl = arm_compute;
namespace graph = arm_compute::graph;
using graph::GraphBuilder;
using Floats = std::vector<float>;

struct Settings {
    graph::Target target;
    acl::DataType type;
    acl::DataLayout layout;
    graph::FastMathHint fast_math;
    graph::GraphConfig config;
};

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

// Each of the blocks, of `pixels` times `channels` values, is transposed.
Floats channels_first(const Floats &values, size_t pixels, size_t channels) {
    Floats result(values.size());
    for (size_t i = 0; i < values.size(); ++i) {
        const size_t within = i % (pixels * channels);
        result[i - within + within % channels * pixels + within / channels] = values[i];
    }
    return result;
}

bool is_half(acl::ITensor &tensor) { return tensor.info()->data_type() == acl::DataType::F16; }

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

    Floats &values() { return values_; }

    bool access_tensor(acl::ITensor &tensor) override {
        if (tensor.info()->tensor_shape().total_size() != values_.size())
            throw std::runtime_error("the model's files do not fit its layers");
        for_each_row(tensor, [&](void *row, size_t offset, size_t length) {
            if (is_half(tensor))
                std::copy_n(&values_[offset], length, static_cast<acl::half *>(row));
            else
                std::copy_n(&values_[offset], length, static_cast<float *>(row));
        });
        return true;
    }

  private:
    Floats values_;
};

struct Output {
    Floats values;
    size_t channels, height, width;
};

// Copies an output with channels first, as ONNX has it, and ends the graph's loop.
class Collect final : public graph::ITensorAccessor {
  public:
    explicit Collect(Output &output) : output_(output) {}

    bool access_tensor(acl::ITensor &tensor) override {
        const acl::ITensorInfo &info = *tensor.info();
        Floats &values = output_.values;
        values.resize(info.tensor_shape().total_size());
        for_each_row(tensor, [&](void *row, size_t offset, size_t length) {
            if (is_half(tensor))
                std::copy_n(static_cast<acl::half *>(row), length, &values[offset]);
            else
                std::copy_n(static_cast<float *>(row), length, &values[offset]);
        });
        const bool channels_last = info.data_layout() == acl::DataLayout::NHWC;
        output_.channels = info.dimension(channels_last ? 0 : 2);
        output_.height = info.dimension(channels_last ? 2 : 1);
        output_.width = info.dimension(channels_last ? 1 : 0);
        if (channels_last) values = channels_first(values, output_.height * output_.width, output_.channels);
        return false;
    }

  private:
    Output &output_;
};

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

class Network {
  public:
    Network(const std::string &folder, const Settings &settings)
        : settings_(settings), input_(open(folder + "/input.bin")),
          weights_(open(folder + "/weights.bin")) {
        std::ifstream layers = open(folder + "/layers.txt");
        for (std::string text; std::getline(layers, text);) {
            std::istringstream line(text);
            const auto op = next<std::string>(line), name = next<std::string>(line);
            const graph::NodeID node = add(op, {name, settings.target}, line);
            nodes_[name] = node;
        }
        stream_.finalize(settings.target, settings.config);
    }

    // The values that the next inference reads.
    Floats &input() { return *fed_; }

    // Returns all outputs in a row.
    Floats &infer() {
        stream_.run();
        joined_.clear();
        for (const Output &output : outputs_)
            joined_.insert(joined_.end(), output.values.begin(), output.values.end());
        return joined_;
    }

    const std::deque<Output> &outputs() const { return outputs_; }

    // The graph moves to the CPU without a word if its OpenCL back end is unusable.
    int layers_on_cpu() const {
        int count = 0;
        for (const auto &node : graph_.nodes())
            if (node && node->assigned_target() != graph::Target::CL) count++;
        return count;
    }

    // Only those that compute. A layer that was fused into another is no longer in the graph.
    int layers_on_gpu() const {
        const std::set<graph::NodeType> without_kernel{graph::NodeType::Input, graph::NodeType::Output,
                                                       graph::NodeType::Const,
                                                       graph::NodeType::FlattenLayer};
        int count = 0;
        for (const auto &node : graph_.nodes())
            if (node && node->assigned_target() == graph::Target::CL && !without_kernel.count(node->type()))
                count++;
        return count;
    }

  private:
    bool channels_last() const { return settings_.layout == acl::DataLayout::NHWC; }

    std::unique_ptr<Feed> feed(std::istream &file, size_t blocks, size_t pixels = 1,
                               size_t channels = 1) {
        Floats values = read_floats(file, blocks * pixels * channels);
        if (!channels_last() && pixels > 1) values = channels_first(values, pixels, channels);
        return std::unique_ptr<Feed>(new Feed(std::move(values)));
    }

    template <typename... Steps>
    acl::PoolingLayerInfo pooling(acl::PoolingType type, acl::Size2D size, Steps... steps) {
#ifdef BEFORE_20_02
        return acl::PoolingLayerInfo(type, size, steps...);
#else
        return acl::PoolingLayerInfo(type, size, settings_.layout, steps...);
#endif
    }

    graph::NodeID add(const std::string &op, const graph::NodeParams &self, std::istream &line) {
        if (op == "Input") {
            const auto height = next<unsigned>(line), width = next<unsigned>(line);
            const auto channels = next<unsigned>(line);
            graph::TensorDescriptor image(channels_last() ? acl::TensorShape(channels, width, height, 1U)
                                                          : acl::TensorShape(width, height, channels, 1U),
                                          settings_.type);
            image.layout = settings_.layout;
            auto pixels = feed(input_, 1, height * width, channels);
            fed_ = &pixels->values();
            return GraphBuilder::add_input_node(graph_, self, image, std::move(pixels));
        }
        const graph::NodeIdxPair from = source(line);
        const acl::TensorShape shape = graph_.node(from.node_id)->output(0)->desc().shape;
        if (op == "Conv") {
            const auto depth = next<unsigned>(line);
            const Window window(line);
            auto kernel = feed(weights_, depth, window.size * window.size, shape[channels_last() ? 0 : 2]);
            auto bias = feed(weights_, depth);
            return GraphBuilder::add_convolution_node(
                graph_, self, from, acl::Size2D(window.size, window.size), depth, window.steps(), 1,
                graph::ConvolutionMethod::Default, settings_.fast_math, std::move(kernel),
                std::move(bias));
        }
        if (op == "DepthwiseConv") {
            const size_t depth = shape[channels_last() ? 0 : 2];
            const Window window(line);
            auto kernel = feed(weights_, 1, window.size * window.size, depth);
            auto bias = feed(weights_, depth);
            return GraphBuilder::add_depthwise_convolution_node(
                graph_, self, from, acl::Size2D(window.size, window.size), window.steps(), 1,
                graph::DepthwiseConvolutionMethod::Default, std::move(kernel), std::move(bias));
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
                graph_, self, from,
                pooling(acl::PoolingType::MAX, acl::Size2D(window.size, window.size), window.steps()));
        }
        if (op == "GlobalAveragePool") {
            const size_t width_axis = channels_last() ? 1 : 0;
            const acl::Size2D whole(shape[width_axis], shape[width_axis + 1]);
            return GraphBuilder::add_pooling_node(graph_, self, from, pooling(acl::PoolingType::AVG, whole));
        }
        if (op == "Relu")
            return GraphBuilder::add_activation_node(
                graph_, self, from,
                acl::ActivationLayerInfo(acl::ActivationLayerInfo::ActivationFunction::RELU));
        if (op == "Clip") {
            const Floats bounds = read_floats(weights_, 2);
            const auto between = acl::ActivationLayerInfo::ActivationFunction::LU_BOUNDED_RELU;
            return GraphBuilder::add_activation_node(
                graph_, self, from, acl::ActivationLayerInfo(between, bounds[1], bounds[0]));
        }
        if (op == "Add")
            return GraphBuilder::add_elementwise_node(graph_, self, from, source(line),
                                                      graph::EltwiseOperation::Add);
        if (op == "Flatten") return GraphBuilder::add_flatten_node(graph_, self, from);
        if (op == "Output") {
            outputs_.emplace_back();
            return GraphBuilder::add_output_node(graph_, self, from,
                                                 graph::ITensorAccessorUPtr(new Collect(outputs_.back())));
        }
        throw std::runtime_error("layers.txt has an unknown operator: " + op);
    }

    graph::NodeIdxPair source(std::istream &line) { return {nodes_.at(next<std::string>(line)), 0}; }

    const Settings settings_;
    std::ifstream input_, weights_;
    std::map<std::string, graph::NodeID> nodes_;
    Floats *fed_ = nullptr;
    std::deque<Output> outputs_; // Its elements never move.
    Floats joined_;
    graph::frontend::Stream stream_{0, "smoke"};
    graph::Graph &graph_ = stream_.graph();
};
