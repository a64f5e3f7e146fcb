"""run_onnx2tf.py: convert as job.json says. If that fails, write every cause to causes.json.

It runs in the converter's environment, where onnx2tf is and edgeprov is not.
"""

import json
from pathlib import Path

import onnx
import onnx2tf
import onnx2tf.onnx2tf
import onnx_rewrites
from onnx2tf.tflite_builder.passes import (
    terminal_affine_concat_split_recovery_orchestration,
    terminal_slice_concat_recovery_orchestration,
)
from onnx2tf.tflite_builder.reporting import build_op_coverage_report


def switch_off_layout_guess() -> None:
    """Skip a pass that takes each feature map of 5 to 8 columns for NHWC, and moves its axes."""
    for module in (
        terminal_affine_concat_split_recovery_orchestration,
        terminal_slice_concat_recovery_orchestration,
    ):
        module.sanitize_probable_nhwc_axis_sensitive_ops = lambda model: {}


def correct_simplifier() -> None:
    """Change the step in which onnx2tf simplifies the file with onnxsim, three times over.

    onnxsim would turn a pad of zeros into a max pooling's own padding, which has no value. And the
    rewrites need the shapes that onnxsim finds.
    """
    simplify = onnx2tf.onnx2tf._run_onnxsim_inplace_safely

    def corrected(*, input_onnx_file_path: str, append_param: list[str]) -> object:
        flags = [*append_param, "--skip-optimization", "fuse_pad_into_pool"]
        log = simplify(input_onnx_file_path=input_onnx_file_path, append_param=flags)
        onnx_rewrites.apply(input_onnx_file_path)
        return log

    onnx2tf.onnx2tf._run_onnxsim_inplace_safely = corrected


def main() -> None:
    switch_off_layout_guess()
    correct_simplifier()
    job = json.loads(Path("job.json").read_text())
    try:
        onnx2tf.convert(**job)
    except Exception as error:  # It stops at the first node that it cannot convert.
        graph = onnx.load(job["input_onnx_file_path"])
        report = build_op_coverage_report(onnx_graph=graph, output_file_name="model")
        causes = {node["onnx_op"]: node["message"] for node in report["unsupported_nodes"]}
        Path("causes.json").write_text(json.dumps(causes or {"the graph": str(error)}))
        raise


if __name__ == "__main__":
    main()
