// Replaces the operators that Arm NN computes wrongly, before the parser reads a model.
// corrections.py puts this text into TfLiteParser.cpp.
class ModelRewriter
{
public:
    explicit ModelRewriter(tflite::ModelT& model) : m_Model(model), m_Graph(*model.subgraphs[0]) {}

    void Rewrite()
    {
        auto original = std::move(m_Graph.operators);
        m_Graph.operators.clear();
        for (auto& node : original)
        {
            const int groups = Groups(*node);
            if (groups > 1)
            {
                Split(*node, groups);
            }
            else if (node->builtin_options.AsBatchMatMulOptions() &&
                     Rank(node->inputs.at(0)) != Rank(node->inputs.at(1)))
            {
                MultiplyAtOneRank(*node);
            }
            else
            {
                m_Graph.operators.push_back(std::move(node));
            }
        }
    }

private:
    // Some neighbouring groups of a convolution.
    struct Run
    {
        int first, count, all;
    };

    tflite::TensorT& Tensor(int index) { return *m_Graph.tensors.at(index); }

    size_t Rank(int index) { return Tensor(index).shape.size(); }

    int Groups(const tflite::OperatorT& node)
    {
        if (!node.builtin_options.AsConv2DOptions())
        {
            return 1;
        }
        const auto& input = Tensor(node.inputs.at(0)).shape;
        const auto& weights = Tensor(node.inputs.at(1)).shape;
        return input.size() == 4 && weights.size() == 4 && weights[3] > 0 ? input[3] / weights[3] : 1;
    }

    // Arm NN has no groups. So each run of groups gets a SLICE and a plain CONV_2D, and a
    // CONCATENATION joins them. There are few runs, because each needs kernels of its own.
    void Split(const tflite::OperatorT& node, int groups)
    {
        constexpr int mostRuns = 4;
        const int longest = (groups + mostRuns - 1) / mostRuns;
        std::vector<int> results;
        for (int first = 0; first < groups; first += longest)
        {
            const Run run = {first, std::min(longest, groups - first), groups};
            const int part = AddPart(node.inputs[0], 3, run);
            const std::vector<int> sizes = Tensor(part).shape;
            const std::vector<int> start = {0, 0, 0, sizes[3] / run.count * first};
            AddOperator(tflite::BuiltinOperator_SLICE,
                        {node.inputs[0], AddIntegers(start), AddIntegers(sizes)}, part);

            std::vector<int> inputs = {part};
            for (size_t index = 1; index < node.inputs.size() && node.inputs[index] >= 0; ++index)
            {
                inputs.push_back(AddRows(node.inputs[index], run));
            }
            Widen(Tensor(inputs[1]), run.count);
            results.push_back(AddPart(node.outputs[0], 3, run));
            auto& convolution = AddOperator(tflite::BuiltinOperator_CONV_2D, inputs, results.back());
            convolution.builtin_options = node.builtin_options;
        }
        tflite::ConcatenationOptionsT options;
        options.axis = 3;
        AddOperator(tflite::BuiltinOperator_CONCATENATION, results, node.outputs[0])
            .builtin_options.Set(std::move(options));
    }

    // Arm NN multiplies only operands of one rank rightly.
    void MultiplyAtOneRank(const tflite::OperatorT& node)
    {
        std::vector<int> operands = node.inputs;
        int product = node.outputs[0];
        // The GPU does not broadcast a matrix. So the other operand becomes one tall matrix.
        if (Rank(operands[1]) == 2 && !node.builtin_options.AsBatchMatMulOptions()->adj_x)
        {
            operands[0] = Reshape(operands[0], AddLike(operands[0], AsMatrix(operands[0])));
            product = AddLike(product, AsMatrix(product));
        }
        for (int& operand : operands)
        {
            if (Rank(operand) < Rank(product))
            {
                std::vector<int> shape = Tensor(operand).shape;
                shape.insert(shape.begin(), Rank(product) - shape.size(), 1);
                operand = Reshape(operand, AddLike(operand, shape));
            }
        }
        AddOperator(tflite::BuiltinOperator_BATCH_MATMUL, operands, product).builtin_options =
            node.builtin_options;
        if (product != node.outputs[0])
        {
            Reshape(product, node.outputs[0]);
        }
    }

    std::vector<int> AsMatrix(int index)
    {
        const auto& shape = Tensor(index).shape;
        if (shape.empty())
        {
            throw ParseException("A BATCH_MATMUL needs fixed shapes.");
        }
        return {std::accumulate(shape.begin(), shape.end() - 1, 1, std::multiplies<int>()), shape.back()};
    }

    int Reshape(int from, int to)
    {
        tflite::ReshapeOptionsT options;
        options.new_shape = Tensor(to).shape;
        AddOperator(tflite::BuiltinOperator_RESHAPE, {from}, to).builtin_options.Set(std::move(options));
        return to;
    }

    int AddTensor(tflite::TensorT tensor, std::vector<uint8_t> data)
    {
        const int index = static_cast<int>(m_Graph.tensors.size());
        tensor.name = fmt::format("added_by_edgeprov_{}", index);
        tensor.buffer = static_cast<uint32_t>(m_Model.buffers.size());
        m_Model.buffers.push_back(std::make_unique<tflite::BufferT>());
        m_Model.buffers.back()->data = std::move(data);
        m_Graph.tensors.push_back(std::make_unique<tflite::TensorT>(std::move(tensor)));
        return index;
    }

    int AddLike(int original, std::vector<int> shape, std::vector<uint8_t> data = {})
    {
        tflite::TensorT tensor = Tensor(original);
        tensor.shape = std::move(shape);
        tensor.shape_signature.clear();
        return AddTensor(std::move(tensor), std::move(data));
    }

    // Adds a tensor like a run's part of another.
    int AddPart(int whole, int axis, Run run, std::vector<uint8_t> data = {})
    {
        std::vector<int> shape = Tensor(whole).shape;
        shape.at(axis) = shape.at(axis) / run.all * run.count;
        return AddLike(whole, shape, std::move(data));
    }

    // Lets each group's weights read the channels of all groups, with zeros for the others'.
    void Widen(tflite::TensorT& weights, int groups)
    {
        auto& data = m_Model.buffers[weights.buffer]->data;
        const bool hasZeroPoint = weights.quantization && !weights.quantization->zero_point.empty();
        const auto zero = static_cast<uint8_t>(hasZeroPoint ? weights.quantization->zero_point[0] : 0);
        std::vector<uint8_t> wide(data.size() * groups, zero);
        const size_t cells = weights.shape[0] * weights.shape[1] * weights.shape[2];
        const size_t bytes = data.size() / cells;
        for (size_t cell = 0; cell < cells; ++cell)
        {
            const size_t group = cell * groups / cells;
            std::copy_n(&data[cell * bytes], bytes, &wide[(cell * groups + group) * bytes]);
        }
        data = std::move(wide);
        weights.shape[3] *= groups;
    }

    // Adds a run's part of the weights or of the bias.
    int AddRows(int whole, Run run)
    {
        const auto rows = [=](const auto& all)
        {
            const size_t size = all.size() / run.all;
            const auto first = all.begin() + run.first * size;
            return std::decay_t<decltype(all)>(first, first + run.count * size);
        };
        const auto& data = m_Model.buffers.at(Tensor(whole).buffer)->data;
        if (data.empty())
        {
            throw ParseException("A CONV_2D with groups needs constant weights.");
        }
        const int part = AddPart(whole, 0, run, rows(data));
        auto* quantization = Tensor(part).quantization.get();
        if (quantization && quantization->scale.size() > 1)
        {
            quantization->scale = rows(quantization->scale);
            quantization->zero_point = rows(quantization->zero_point);
        }
        return part;
    }

    int AddIntegers(const std::vector<int32_t>& values)
    {
        tflite::TensorT tensor;
        tensor.type = tflite::TensorType_INT32;
        tensor.shape = {static_cast<int>(values.size())};
        const auto* bytes = reinterpret_cast<const uint8_t*>(values.data());
        return AddTensor(std::move(tensor), {bytes, bytes + values.size() * sizeof(int32_t)});
    }

    tflite::OperatorT& AddOperator(tflite::BuiltinOperator kind, std::vector<int> inputs, int output)
    {
        auto code = std::make_unique<tflite::OperatorCodeT>();
        code->builtin_code = kind;
        code->deprecated_builtin_code = static_cast<int8_t>(kind);
        auto node = std::make_unique<tflite::OperatorT>();
        node->opcode_index = static_cast<uint32_t>(m_Model.operator_codes.size());
        node->inputs = std::move(inputs);
        node->outputs = {output};
        m_Model.operator_codes.push_back(std::move(code));
        m_Graph.operators.push_back(std::move(node));
        return *m_Graph.operators.back();
    }

    tflite::ModelT& m_Model;
    tflite::SubGraphT& m_Graph;
};

