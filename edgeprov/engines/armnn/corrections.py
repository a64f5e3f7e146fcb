"""The edits that correct wrong results of Arm NN.

tests/board/test_operators.py has a case for each.
"""

from pathlib import Path

from edgeprov.builds.upstream import Edit

_PARSER = "src/armnnTfLiteParser/TfLiteParser.cpp"


def _after(file: str, anchor: str, text: str) -> Edit:
    return Edit(file, anchor, anchor + text)


def _without_dequantising(kind: str) -> Edit:
    call = f"armnn::Dequantize<{kind}>("
    separator = ",\n" + " " * len(f"                    desc.m_PadValue = {call}")
    arguments = (
        "padValueBuffer[0]",
        "padValueTensorInfo.GetQuantizationScale()",
        "padValueTensorInfo.GetQuantizationOffset()",
    )
    return Edit(_PARSER, f"{call}{separator.join(arguments)})", arguments[0])


_NEAREST_OPTIONS = """\
            const auto& node = m_Model->subgraphs[subgraphIndex]->operators[operatorIndex];
            if (const auto* options = node->builtin_options.AsResizeNearestNeighborOptions())
            {
                desc.m_AlignCorners = options->align_corners;
                desc.m_HalfPixelCenters = options->half_pixel_centers;
            }
"""
_TRANSPOSE_CONV_END = """\
    RegisterInputSlots(subgraphIndex, operatorIndex, layer, {inputTensorIndexes[2]});
"""
_CLAMP = """\
        case tflite::ActivationFunctionType_RELU_N1_TO_1:
        {
            activationDesc.m_Function = ActivationFunction::BoundedReLu;
            activationDesc.m_A = 1.0f;
            activationDesc.m_B = -1.0f;
            break;
        }
"""

_KNOWN_ACTIVATION = "RELU6:\n        case tflite::ActivationFunctionType_TANH:\n"
_FOLD_PAD = "src/armnn/optimizations/FoldPadIntoLayer2d.hpp"
_ONLY_WHOLE_VIEWS = """\
        for (unsigned int outer = 0; !axis.empty() && outer < *axis.begin(); ++outer)
        {
            useSubTensors &= parentInfo.GetShape()[outer] == 1;
        }
"""
_ONLY_WHOLE_PARTS = """\
                for (unsigned int outer = 0; outer < currentLayer->m_Param.GetConcatAxis(); ++outer)
                {
                    canUseSubTensorOnXorY &= info.GetShape()[outer] == 1;
                }
"""
_PARSE = "INetworkPtr TfLiteParserImpl::CreateNetworkFromModel()\n"
_FIRST_OPERATOR = "    size_t subgraphIndex = 0;\n    size_t operatorIndex = 0;\n"

EDITS = [
    # It ignored the groups of a convolution, and misread matrices that differ in rank.
    Edit(_PARSER, _PARSE, Path(__file__).with_name("model_rewriter.inc").read_text() + _PARSE),
    _after(_PARSER, _FIRST_OPERATOR, "    ModelRewriter(*m_Model).Rewrite();\n"),
    # The parser ignored how a resize places its pixels.
    _after(
        _PARSER,
        "            desc.m_AlignCorners = options->align_corners;\n",
        "            desc.m_HalfPixelCenters = options->half_pixel_centers;\n",
    ),
    _after(_PARSER, '"NEARESTNEIGHBOR:{}:{}", subgraphIndex, operatorIndex);\n', _NEAREST_OPTIONS),
    # It ignored the fused activation of a transposed convolution, and had no clamp to -1..1.
    _after(
        _PARSER,
        _TRANSPOSE_CONV_END,
        "    layer = AddFusedActivationLayer(layer, 0, options->fused_activation_function);\n",
    ),
    Edit(_PARSER, "        case tflite::ActivationFunctionType_RELU_N1_TO_1:\n", _CLAMP),
    _after(
        _PARSER, _KNOWN_ACTIVATION, "        case tflite::ActivationFunctionType_RELU_N1_TO_1:\n"
    ),
    # It gave a quantised pad its real value, where the back ends take the stored one.
    _without_dequantising("uint8_t"),
    _without_dequantising("int8_t"),
    # A mirroring pad became the zero padding of the next convolution or pooling.
    Edit(
        _FOLD_PAD,
        "if ((!IsNeutralElement(",
        "if (padDescriptor.m_PaddingMode != PaddingMode::Constant ||\n        (!IsNeutralElement(",
    ),
    # A quantised average pooling counted its padding as a stored 0, and not as the zero point.
    Edit(_FOLD_PAD, "!isBackendOptimization &&", ""),
    # A part of a split or a concatenation was a view with gaps, which a reshape does not skip.
    _after(
        "src/armnn/layers/ConcatLayer.cpp",
        "                const TensorInfo& info = currentLayer->GetInputSlot(i).GetTensorInfo();\n",
        _ONLY_WHOLE_PARTS,
    ),
    _after(
        "src/armnn/layers/SplitterLayer.cpp",
        "ComputeSplitAxis(m_Param, parentInfo.GetShape());\n",
        _ONLY_WHOLE_VIEWS,
    ),
    # A comparison whose operands differ in rank was refused when the model was loaded.
    _after(
        "src/armnn/optimizations/AddBroadcastReshapeLayer.hpp",
        "broadcastOps{ ",
        "LayerType::Comparison, ",
    ),
]
