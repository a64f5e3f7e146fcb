// edgeprov's corrections to the GPU delegate's parsers. corrections.py puts this text into
// model_builder.cc, after upstream's parsers.
//
// The delegate stores each tensor as BHWC: [N] as [N,1,1,1], [N,C] as [N,1,1,C], and [N,W,C] as
// [N,1,W,C]. Most of the faults below come from code that forgets this.

using Sizes = std::vector<int>;

// Returns a tensor's sizes, with ones in front up to that rank.
Sizes SizesOf(const TfLiteTensor* tensor, int rank = 0) {
  Sizes sizes(tensor->dims->data, tensor->dims->data + tensor->dims->size);
  sizes.insert(sizes.begin(), std::max(0, rank - tensor->dims->size), 1);
  return sizes;
}

BHWC Stored(const Sizes& sizes, int filler = 1) {
  switch (sizes.size()) {
    case 0: return BHWC(filler, filler, filler, filler);
    case 1: return BHWC(sizes[0], filler, filler, filler);
    case 2: return BHWC(sizes[0], filler, filler, sizes[1]);
    case 3: return BHWC(sizes[0], filler, sizes[1], sizes[2]);
    default: return BHWC(sizes[0], sizes[1], sizes[2], sizes[3]);
  }
}

template <typename Options>
const Options& OptionsOf(const TfLiteNode* node) {
  return *static_cast<const Options*>(node->builtin_data);
}

// Builds one operator from several nodes. Finish() returns the first error.
class Steps {
 public:
  Steps(GraphFloat32* graph, ObjectReader* reader) : graph_(graph), reader_(reader) {}

  Value* Input(int index, const BHWC& shape) {
    const TfLiteTensor* tensor = reader_->GetInputTensor(index);
    Value* value = nullptr;
    if (IsConstantTensor(tensor)) {
      TensorFloat32 constant;
      constant.shape = shape;
      constant.data.resize(shape.DimensionsProduct());
      status_.Update(CreateVectorCopyData(*tensor, constant.data.data()));
      status_.Update(NewConstNode(std::move(constant), graph_, &value));
    } else {
      status_.Update(reader_->ReadValue(index, &value));
    }
    return Reshaped(value ? value : graph_->NewValue(), shape);
  }

  Value* Add(OperationType type, absl::any attributes, const std::vector<Value*>& inputs,
             const BHWC& shape) {
    Node* node = graph_->NewNode();
    node->operation.type = ToString(type);
    node->operation.attributes = std::move(attributes);
    for (const Value* input : inputs) status_.Update(graph_->AddConsumer(node->id, input->id));
    Value* result = graph_->NewValue();
    result->tensor.type = inputs[0]->tensor.type;
    result->tensor.shape = shape;
    status_.Update(graph_->SetProducer(node->id, result->id));
    return result;
  }

  // Makes a result of Add() the operator's output. last() is then the node that writes it.
  absl::Status Finish(Value* result) {
    result = Reshaped(result, Stored(SizesOf(reader_->GetOutputTensor(0))));
    RETURN_IF_ERROR(status_);
    last_ = graph_->FindProducer(result->id);
    RETURN_IF_ERROR(graph_->DeleteValue(result->id));
    return reader_->AddOutputs(last_);
  }

  Node* last() const { return last_; }

 private:
  Value* Reshaped(Value* value, const BHWC& shape) {
    if (value->tensor.shape == shape) return value;
    return Add(OperationType::RESHAPE, ReshapeAttributes{shape}, {value}, shape);
  }

  GraphFloat32* graph_;
  ObjectReader* reader_;
  Node* last_ = nullptr;
  absl::Status status_;
};

#define PARSE                                                                         \
  absl::Status Parse(const TfLiteNode* node, const TfLiteRegistration* registration, \
                     GraphFloat32* graph, ObjectReader* reader) override

// Upstream does not align operands of different ranks, and never broadcasts to a constant's shape.
// It also computes the approximate GELU as the exact one.
class CorrectedElementwise : public ElementwiseOperationParser {
 public:
  explicit CorrectedElementwise(OperationType type)
      : ElementwiseOperationParser(type), type_(type) {}

  PARSE {
    Steps steps(graph, reader);
    const Sizes sizes = SizesOf(reader->GetOutputTensor(0));
    if (type_ == OperationType::GELU && OptionsOf<TfLiteGeluParams>(node).approximate) {
      return steps.Finish(ApproximateGelu(steps, Stored(sizes)));
    }
    if (node->inputs->size != 2 || (IsReadRightly(reader->GetInputTensor(0), sizes, reader) &&
                                    IsReadRightly(reader->GetInputTensor(1), sizes, reader))) {
      return ElementwiseOperationParser::Parse(node, registration, graph, reader);
    }
    std::vector<Value*> operands;
    for (int index : {0, 1}) {
      const Sizes aligned = SizesOf(reader->GetInputTensor(index), sizes.size());
      operands.push_back(steps.Input(index, Stored(aligned)));
    }
    RETURN_IF_ERROR(steps.Finish(steps.Add(type_, ElementwiseAttributes(), operands, Stored(sizes))));
    return MaybeFuseActivationForElementwiseNode(type_, node, graph, steps.last());
  }

 private:
  static bool IsReadRightly(const TfLiteTensor* operand, const Sizes& result, ObjectReader* reader) {
    const BHWC aligned = Stored(SizesOf(operand, result.size()));
    if (IsConstantTensor(operand)) return aligned.b == 1 && aligned == Stored(SizesOf(operand, 4));
    const bool has_constant = reader->GetNumberOfRuntimeInputs() == 1;
    return aligned == Stored(SizesOf(operand)) && (!has_constant || aligned == Stored(result));
  }

  // x * sigmoid(2 * sqrt(2 / pi) * x * (1 + 0.044715 * x^2))
  static Value* ApproximateGelu(Steps& steps, const BHWC& shape) {
    const auto with_scalar = [&](OperationType type, Value* value, float scalar) {
      ElementwiseAttributes attributes;
      attributes.param = scalar;
      return steps.Add(type, attributes, {value}, shape);
    };
    Value* x = steps.Input(0, shape);
    Value* y = steps.Add(OperationType::SQUARE, {}, {x}, shape);
    y = with_scalar(OperationType::MUL, y, 1.5957691f * 0.044715f);
    y = with_scalar(OperationType::ADD, y, 1.5957691f);
    y = steps.Add(OperationType::MUL, {}, {y, x}, shape);
    y = steps.Add(OperationType::SIGMOID, {}, {y}, shape);
    return steps.Add(OperationType::MUL, {}, {y, x}, shape);
  }

  const OperationType type_;
};

// Upstream ignores adj_x and adj_y, does not broadcast, and misreads operands of rank 2.
class CorrectedBatchedMatMul : public BatchedMatMulOperationParser {
  PARSE {
    const auto& options = OptionsOf<TfLiteBatchMatMulParams>(node);
    const TfLiteTensor* right = reader->GetInputTensor(1);
    if (IsConstantTensor(right) && right->dims->size == 2 && !options.adj_x && !options.adj_y) {
      return BatchedMatMulOperationParser::Parse(node, registration, graph, reader);
    }
    Steps steps(graph, reader);
    const BHWC result = Stored(SizesOf(reader->GetOutputTensor(0), 4));
    std::vector<Value*> operands;
    for (int index : {0, 1}) {
      BHWC shape = Stored(SizesOf(reader->GetInputTensor(index), 4));
      Value* value = steps.Input(index, shape);
      if (index == 0 ? options.adj_x : options.adj_y) {
        std::swap(shape.w, shape.c);
        const TransposeAttributes attributes{BHWC(0, 1, 3, 2)};
        value = steps.Add(OperationType::TRANSPOSE, attributes, {value}, shape);
      }
      if (shape.b != result.b || shape.h != result.h) {
        shape = BHWC(result.b, result.h, shape.w, shape.c);
        value = steps.Add(OperationType::TILE, {}, {value}, shape);
      }
      if (index == 1 && value == operands[0]) {  // A node cannot take one value twice.
        value = steps.Add(OperationType::COPY, {}, {value}, shape);
      }
      operands.push_back(value);
    }
    return steps.Finish(steps.Add(OperationType::BATCHED_MATMUL, {}, operands, result));
  }
};

// Upstream takes only constants of rank 4.
class CorrectedConcatenation : public ConcatenationOperationParser {
  PARSE {
    if (reader->GetNumberOfRuntimeInputs() == node->inputs->size) {
      return ConcatenationOperationParser::Parse(node, registration, graph, reader);
    }
    const auto& options = OptionsOf<TfLiteConcatenationParams>(node);
    const TfLiteTensor* output = reader->GetOutputTensor(0);
    ConcatAttributes attributes;
    RETURN_IF_ERROR(ExtractAxisFromIndex(*output, options.axis, &attributes.axis));
    Steps steps(graph, reader);
    std::vector<Value*> parts;
    for (int index = 0; index < node->inputs->size; ++index) {
      const BHWC shape = Stored(SizesOf(reader->GetInputTensor(index)));
      Value* part = steps.Input(index, shape);
      const bool is_repeated = std::count(parts.begin(), parts.end(), part);
      parts.push_back(is_repeated ? steps.Add(OperationType::COPY, {}, {part}, shape) : part);
    }
    const BHWC shape = Stored(SizesOf(output));
    RETURN_IF_ERROR(steps.Finish(steps.Add(OperationType::CONCAT, attributes, parts, shape)));
    return MaybeFuseActivation(options.activation, graph, steps.last());
  }
};

// Upstream neither flattens the input nor the result.
class CorrectedFullyConnected : public FullyConnectedOperationParser {
  PARSE {
    const TfLiteTensor* input = reader->GetInputTensor(0);
    const Sizes weights = SizesOf(reader->GetInputTensor(1));
    const BHWC from = Stored(SizesOf(input)), to = Stored(SizesOf(reader->GetOutputTensor(0)));
    if (reader->GetNumberOfRuntimeInputs() != 1 || from == BHWC(to.b, to.h, to.w, weights[1])) {
      return FullyConnectedOperationParser::Parse(node, registration, graph, reader);
    }
    FullyConnectedAttributes attributes;
    RETURN_IF_ERROR(GetFullyConnectedAttributes(1, 2, reader, &attributes));
    Convolution2DAttributes convolution;
    convolution.weights = std::move(attributes.weights);
    convolution.bias = std::move(attributes.bias);
    convolution.padding.prepended = convolution.padding.appended = HW(0, 0);
    const int rows = NumElements(input) / weights[1];
    Steps steps(graph, reader);
    Value* flat = steps.Input(0, BHWC(1, 1, rows, weights[1]));
    RETURN_IF_ERROR(steps.Finish(steps.Add(OperationType::CONVOLUTION_2D, std::move(convolution),
                                           {flat}, BHWC(1, 1, rows, weights[0]))));
    const auto activation = OptionsOf<TfLiteFullyConnectedParams>(node).activation;
    return MaybeFuseActivation(activation, graph, steps.last());
  }
};

// Upstream ignores that the result may lack the reduced axes.
class CorrectedMean : public MeanOperationParser {
  PARSE {
    const TfLiteTensor *input = reader->GetInputTensor(0), *axes = reader->GetInputTensor(1);
    Steps steps(graph, reader);
    BHWC shape = Stored(SizesOf(input));
    Value* value = steps.Input(0, shape);
    MeanAttributes attributes;
    for (int index = 0; index < NumElements(axes); ++index) {
      Axis axis;
      RETURN_IF_ERROR(ExtractAxisFromIndex(*input, axes->data.i32[index], &axis));
      attributes.dims.insert(axis);
      shape.set(axis, 1);
    }
    return steps.Finish(steps.Add(OperationType::MEAN, attributes, {value}, shape));
  }
};

// Upstream pads the wrong axes at rank 3, and reads a quantised or half value as a float.
class CorrectedPad : public PadOperationParser {
 public:
  using PadOperationParser::PadOperationParser;

  PARSE {
    RETURN_IF_ERROR(PadOperationParser::Parse(node, registration, graph, reader));
    auto& attributes = absl::any_cast<PadAttributes&>(graph->nodes().back()->operation.attributes);
    if (reader->GetInputTensor(0)->dims->size == 3) {
      for (BHWC* side : {&attributes.prepended, &attributes.appended}) {
        *side = BHWC(side->h, 0, side->w, side->c);
      }
    }
    if (node->inputs->size < 3) return absl::OkStatus();
    return CreateVectorCopyData(*reader->GetInputTensor(2), &attributes.constant_values);
  }
};

// Upstream gives up the whole graph unless there is a slope for each channel, or for each value.
class CorrectedPReLU : public PReLUOperationParser {
  PARSE {
    const Sizes sizes = SizesOf(reader->GetOutputTensor(0));
    const TfLiteTensor* slopes = reader->GetInputTensor(1);
    const BHWC shape = Stored(sizes), aligned = Stored(SizesOf(slopes, sizes.size()));
    if (IsConstantTensor(slopes) && slopes->dims->size && aligned == BHWC(1, 1, 1, shape.c)) {
      return PReLUOperationParser::Parse(node, registration, graph, reader);
    }
    Steps steps(graph, reader);
    const BHWC from = Stored(SizesOf(reader->GetInputTensor(0), sizes.size()));
    Value* x = steps.Input(0, from);
    Value* positive = steps.Add(OperationType::RELU, ReLUAttributes(), {x}, from);
    Value* negative = steps.Add(OperationType::SUB, {}, {x, positive}, from);
    negative = steps.Add(OperationType::MUL, {}, {negative, steps.Input(1, aligned)}, shape);
    return steps.Finish(
        steps.Add(OperationType::ADD, ElementwiseAttributes(), {negative, positive}, shape));
  }
};

// Upstream slices the wrong axes at rank 3, and does not clamp the limits.
class CorrectedStridedSlice : public StridedSliceOperationParser {
  PARSE {
    const Sizes from = SizesOf(reader->GetInputTensor(0)), to = SizesOf(reader->GetOutputTensor(0));
    Sizes starts, ends, strides;
    for (int axis = 0; axis < from.size(); ++axis) {
      int start = reader->GetInputTensor(1)->data.i32[axis];
      if (start < 0) start = std::max(0, start + from[axis]);
      if (OptionsOf<TfLiteStridedSliceParams>(node).begin_mask & (1 << axis)) start = 0;
      starts.push_back(start);
      strides.push_back(reader->GetInputTensor(3)->data.i32[axis]);
      ends.push_back(start + (to[axis] - 1) * strides.back() + 1);
    }
    const SliceAttributes attributes{Stored(starts, 0), Stored(ends), Stored(strides)};
    Steps steps(graph, reader);
    Value* input = steps.Input(0, Stored(from));
    return steps.Finish(steps.Add(OperationType::SLICE, attributes, {input}, Stored(to)));
  }
};

// Upstream ignores the fused activation, and that the padding depends on the result's size.
class CorrectedTransposeConv : public TransposeConvBuiltinOperationParser {
  PARSE {
    RETURN_IF_ERROR(TransposeConvBuiltinOperationParser::Parse(node, registration, graph, reader));
    const auto& options = OptionsOf<TfLiteTransposeConvParams>(node);
    Node* last = graph->nodes().back();
    auto& attributes = absl::any_cast<ConvolutionTransposedAttributes&>(last->operation.attributes);
    const BHWC from = Stored(SizesOf(reader->GetInputTensor(2)));
    const BHWC to = Stored(SizesOf(reader->GetOutputTensor(0)));
    for (Axis axis : {Axis::HEIGHT, Axis::WIDTH}) {
      const int stride = attributes.stride.get(axis), kernel = attributes.weights.shape.get(axis);
      const int size = to.get(axis), same = (size - 1) / stride * stride + kernel - size;
      const int before = options.padding == kTfLitePaddingSame ? std::max(0, same) / 2 : 0;
      attributes.padding.prepended.set(axis, before);
      attributes.padding.appended.set(axis, (from.get(axis) - 1) * stride + kernel - size - before);
    }
    return MaybeFuseActivation(options.activation, graph, last);
  }
};

#undef PARSE

// Returns why the delegate must leave a node to the CPU although upstream would take it, or null.
const char* ReasonToDecline(const TfLiteContext* context, const TfLiteNode* node, int code) {
  for (const TfLiteIntArray* list : {node->inputs, node->outputs}) {
    for (int index = 0; index < list->size; ++index) {
      if (list->data[index] == kTfLiteOptionalTensor) continue;
      const TfLiteTensor* tensor = &context->tensors[list->data[index]];
      if (tensor->allocation_type == kTfLiteArenaRw && tensor->dims && tensor->dims->size == 0 &&
          code != kTfLiteBuiltinDequantize) {
        return "A tensor of rank 0 is not supported.";
      }
    }
  }
  const auto input = [&](int index) { return &context->tensors[node->inputs->data[index]]; };
  const auto output = [&] { return &context->tensors[node->outputs->data[0]]; };
  switch (code) {
    case kTfLiteBuiltinCumsum: {
      const auto& options = OptionsOf<TfLiteCumsumParams>(node);
      const int last = input(0)->dims->size - 1;
      return options.exclusive || options.reverse || last == 0 || input(1)->data.i32[0] != last
                 ? "Only an inclusive, forward sum along the channels is supported." : nullptr;
    }
    case kTfLiteBuiltinSelect:
    case kTfLiteBuiltinSelectV2: {
      const bool fits = NumElements(input(0)) == 1 || SizesOf(input(0)) == SizesOf(output());
      return fits && !IsConstantTensor(input(0))
                 ? nullptr : "A constant or broadcast condition is not supported.";
    }
    case kTfLiteBuiltinSoftmax:
      return input(0)->dims->size == 1 ? "A tensor of rank 1 is not supported." : nullptr;
    case kTfLiteBuiltinStridedSlice:
      for (int index : {1, 2, 3}) {
        if (!IsConstantTensor(input(index)) || input(index)->type != kTfLiteInt32 ||
            NumElements(input(index)) != input(0)->dims->size) {
          return "The limits must be int32 constants, with one value for each axis.";
        }
      }
      for (int axis = 0; axis < input(0)->dims->size; ++axis) {
        if (input(3)->data.i32[axis] < 0) return "A negative stride is not supported.";
      }
      return nullptr;
    default:
      return nullptr;
  }
}

