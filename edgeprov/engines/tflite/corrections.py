"""The edits that correct wrong results of TensorFlow Lite's GPU delegate.

tests/board/test_operators.py has a case for each.
"""

from pathlib import Path

from edgeprov.builds.upstream import Edit
from edgeprov.util.hashing import fingerprint

_COMMON = "tensorflow/lite/delegates/gpu/common"


def _replace(file: str, old: str, new: str) -> Edit:
    return Edit(f"{_COMMON}/{file}", old, new)


def _before(file: str, anchor: str, text: str) -> Edit:
    return _replace(file, anchor, text + anchor)


_BUILDER = "model_builder.cc"
_CORRECTED_PARSERS = {
    "BatchedMatMulOperationParser": "CorrectedBatchedMatMul",
    "ConcatenationOperationParser": "CorrectedConcatenation",
    "ElementwiseOperationParser": "CorrectedElementwise",
    "FullyConnectedOperationParser": "CorrectedFullyConnected",
    "MeanOperationParser": "CorrectedMean",
    "PReLUOperationParser": "CorrectedPReLU",
    "PadOperationParser": "CorrectedPad",
    "StridedSliceOperationParser": "CorrectedStridedSlice",
    "TransposeConvBuiltinOperationParser": "CorrectedTransposeConv",
}
_DECLINE = """\
    if (const char* reason = ReasonToDecline(context, node, registration->builtin_code)) {
      if (unsupported_details) *unsupported_details = reason;
      return false;
    }
"""
_CLAMP = """\
    case kTfLiteActReluN1To1:
      for (OperationType type : {OperationType::MAXIMUM, OperationType::MINIMUM}) {
        ElementwiseAttributes limit;
        limit.param = type == OperationType::MAXIMUM ? -1.0f : 1.0f;
        Node* clamp;
        RETURN_IF_ERROR(NewPassthroughNode(graph, node, outputs[0], &clamp));
        clamp->operation.type = ToString(type);
        clamp->operation.attributes = limit;
        node = clamp;
      }
      return absl::OkStatus();
    case kTfLiteActRelu:
"""
_PARSERS = [
    _replace(_BUILDER, "ObjectReader* reader) final {", "ObjectReader* reader) override {"),
    _before(
        _BUILDER,
        "class UnsupportedOperationParser ",
        Path(__file__).with_name("gpu_parsers.inc").read_text(),
    ),
    *(
        _replace(_BUILDER, f"make_unique<{theirs}>", f"make_unique<{ours}>")
        for theirs, ours in _CORRECTED_PARSERS.items()
    ),
    _before(_BUILDER, "    std::vector<TfLiteType> allowed_in_types = ", _DECLINE),
    # The fused clamp to -1..1 clamped to 0..1.
    _replace(
        "model_builder_helper.cc",
        "    case kTfLiteActRelu:\n    case kTfLiteActReluN1To1:\n",
        _CLAMP,
    ),
]

_MERGE_PADDING = "transformations/merge_padding_with.cc"
_ONLY_ZEROS = "pad_attr.type != PaddingContentType::ZEROS"
_NOT_INTO_POOLING = """\
    if (op_node->operation.type == ToString(OperationType::POOLING_2D)) {
      return {TransformStatus::DECLINED, "A pooling skips its own padding."};
    }
"""
_NOT_INTO_BROADCAST = """\
    for (const Value* operand : graph->FindInputs(add_node->id)) {
      if (operand->tensor.shape != pad_output->tensor.shape ||
          graph->IsGraphOutput(pad_output->id)) {
        return {TransformStatus::SKIPPED, ""};
      }
    }
"""
_NOT_INTO_GROUPS = """\
      if (conv_attr->groups != 1) {
        return {TransformStatus::DECLINED, "The convolution has groups."};
      }
"""
_FUSIONS = [
    # A pad became the pooling's own padding, which neither counts nor has a value.
    _before(_MERGE_PADDING, "    Attr* node_attr = ", _NOT_INTO_POOLING),
    # A pad with any value was taken for zeros.
    _replace(_MERGE_PADDING, _ONLY_ZEROS, f"{_ONLY_ZEROS} || pad_attr.constant_values != 0"),
    _before(_MERGE_PADDING, "    ElementwiseAttributes add_attr =", _NOT_INTO_BROADCAST),
    # Each group got the factors of the first.
    _before(
        "transformations/fuse_mul_to_conv.cc",
        "      FuseMultiplyWithConvolution2D(mul_attr, conv_attr);",
        _NOT_INTO_GROUPS,
    ),
]

_SEVERAL_READERS = """\
    const auto results = graph_->FindOutputs(sequence.back());
    bool has_multiple_children = results.size() != 1 || graph_->IsGraphOutput(results[0]->id);
"""
_READS_AN_OUTPUT = """\
    bool reads_an_output = false;
    for (const auto& output : gpu_model->output_ids_and_refs) {
      for (ValueId input : elem_root.inputs) reads_an_output |= input == output.first;
    }
    if (reads_an_output) continue;
"""
_SPECIAL_KERNEL = """\
// Like GPUSubgraphFromGraph, but fails if its kernel would not write an output of the graph.
absl::Status SubgraphWithAllOutputs(
    const ModelHints& hints, const GpuInfo& gpu_info, CalculationsPrecision precision,
    const GraphFloat32& graph, NodeId first, const std::map<ValueId, TensorDescriptor>& tensors,
    std::set<NodeId>* consumed, GPUOperationsSubgraph* subgraph) {
  std::set<NodeId> tried = *consumed;
  GPUOperationsSubgraph found;
  RETURN_IF_ERROR(
      GPUSubgraphFromGraph(hints, gpu_info, precision, graph, first, tensors, &tried, &found));
  std::set<int> written;
  for (const auto& each : found.operations) {
    written.insert(each.output_ids.begin(), each.output_ids.end());
  }
  for (const Value* output : graph.outputs()) {
    const Node* node = graph.FindProducer(output->id);
    if (node && tried.count(node->id) > consumed->count(node->id) && !written.count(output->id)) {
      return absl::NotFoundError("The kernel would drop an output.");
    }
  }
  *consumed = std::move(tried);
  *subgraph = std::move(found);
  return absl::OkStatus();
}

"""
_LOST_RESULTS = [
    # Three optimisers fused away a tensor that is also an output. The first also removed an ADD or
    # a CONCATENATION whose inputs all come from one SPLIT.
    _replace("model_transformer.cc", "    bool has_multiple_children = false;\n", _SEVERAL_READERS),
    _before("gpu_model.cc", "    std::map<int, int> prev_nodes;\n", _READS_AN_OUTPUT),
    _replace("gpu_model.cc", "if (GPUSubgraphFromGraph(", "if (SubgraphWithAllOutputs("),
    _before("gpu_model.cc", "absl::Status ConvertOperations(", _SPECIAL_KERNEL),
]

_SELECTOR = "selectors/operation_selector.cc"
_ADD = "    case OperationType::ADD: {\n"
_BROADCAST_ADD = """\
      // Fewer channels, but more than one, are what is left of a merged PAD.
      const BHWC first = inputs[0]->tensor.shape, sum = outputs[0]->tensor.shape;
      const int channels = first.c == 1 ? 1 : sum.c;
      if (inputs.size() == 2 && BHWC(first.b, first.h, first.w, channels) != sum) {
        *gpu_op = std::make_unique<GPUOperation>(CreateElementwiseTwoInputWithBroadcast(
            op_def, op_type, first, inputs[1]->tensor.shape, sum));
        return absl::OkStatus();
      }
"""
_CLEAR_SPARE_CHANNELS = """\
  if (dst_tensors_names_.size() == 1 && !definition_.dst_tensors.empty() &&
      definition_.dst_tensors[0].GetBHWDCShape().c % 4 != 0) {
    if (elementwise_code_.empty()) elementwise_code_ = "out_value = in_value;";
    for (int lane = 1; lane < 4; ++lane) {
      absl::StrAppend(&elementwise_code_, "\\nif (S_COORD * 4 + ", lane, " >= args.",
                      dst_tensors_names_[0], ".Channels()) out_value.",
                      std::string(1, "xyzw"[lane]), " = 0;");
    }
  }
"""
_PADDING = "tasks/padding.cc"
_KERNELS = [
    # Channels are stored in fours. A spare one could become NaN, as in 0/0, and then spoil a sum.
    _before(
        "task/gpu_operation.cc",
        "  std::map<std::string, LinkableContext> linkables;\n",
        _CLEAR_SPARE_CHANNELS,
    ),
    # An ADD did not broadcast its first operand.
    _replace(_SELECTOR, _ADD, _ADD + _BROADCAST_ADD),
    # These were accepted, but had no kernel, so that the whole graph went to the CPU.
    _before(_SELECTOR, "    case OperationType::GELU:\n", "    case OperationType::FLOOR:\n"),
    _before(
        _SELECTOR,
        "    case OperationType::GREATER:\n",
        "    case OperationType::FLOOR_DIV:\n    case OperationType::FLOOR_MOD:\n",
    ),
    # A pad's value was cut to six decimals, and new channels got what lay behind the old ones.
    _replace(_PADDING, "std::to_string(attr.constant_values)", '"args.value"'),
    _before(
        _PADDING,
        '  op->args_.AddInt("prepended_x"',
        '  op->args_.AddFloat("value", attr.constant_values);\n',
    ),
    _replace(_PADDING, "attr.prepended.c % 4 == 0 &&", "false &&"),
    _replace(_PADDING, "int s_b = reflect_coord(", "s_b = reflect_coord("),
    # LEAKY_RELU was right only for a slope from 0 to 1.
    _replace(
        "tasks/relu.cc",
        '"out_value = max(in_value, ", min_func, ");"',
        '"out_value = max(in_value, INIT_FLT4(0.0f)) + ", min_func, ";"',
    ),
    _replace(
        "tasks/relu.cc",
        "min(in_value * args.alpha, INIT_FLT(0.0f))",
        "min(in_value, INIT_FLT(0.0f)) * args.alpha",
    ),
    # This kernel for TRANSPOSE_CONV wrote one row and one column too many.
    _replace(
        "tasks/convolution_transposed_3x3_thin.cc",
        "return attr.weights.shape.o <= 8 &&",
        "return attr.adjacent == HW(1, 1) && attr.weights.shape.o <= 8 &&",
    ),
    # SELECT read its condition from the first column, or from the first row.
    _replace("tasks/select_v2.cc", "Read<bool>(0, Y, Z)", "Read<bool>(X, Y, Z)"),
    _replace("tasks/select_v2.cc", "if (should_gather_rows)", "if (false)"),
]

_CORRECTIONS = [*_PARSERS, *_FUSIONS, *_LOST_RESULTS, *_KERNELS]
_OWN_KERNEL_CACHE = Edit(
    "tensorflow/lite/delegates/gpu/delegate.cc",
    '"gpuv2_data_"',
    f'"gpuv2_{fingerprint([edit.pin for edit in _CORRECTIONS])}_"',
)
"""The delegate must not load the kernels that a library with other corrections has cached."""

EDITS = [*_CORRECTIONS, _OWN_KERNEL_CACHE]
