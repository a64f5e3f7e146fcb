"""Declared models, and their check. ONNX Runtime, X2Paddle and opt are the real ones."""

import re
import subprocess
import tarfile
from collections import Counter

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from edgeprov.engines.paddle_lite import conversion, kernels
from edgeprov.models.check import ModelCheck
from edgeprov.plan.planner import offline_plan
from edgeprov.platforms.arch import controller_arch
from edgeprov.util.errors import EdgeprovError
from support import standins
from support.lab import board_of, local_file, make
from support.models import declare, declare_image_model, graph_of, network, tflite, with_linear_head

pytestmark = pytest.mark.needs("chroot")

needs_opt = pytest.mark.skipif(controller_arch() != "x86_64", reason="opt is for x86_64 only")


@pytest.fixture(autouse=True)
def _warm(lab):
    """Gives `cache` the real models, roots and converters."""


def model_for(engine, declaration, **variables):
    variables |= {"edgeprov_models": {"own": declaration}, f"edgeprov_{engine}_model": "Own"}
    return offline_plan(board_of(edgeprov_engines=engine, **variables)).setups[engine].model


def checked(cache, engine, declaration):
    make(cache, model := model_for(engine, declaration))
    return ModelCheck.read(cache, model)


def operators(converted):
    return Counter(kernel.operator for kernel in kernels.read(converted))


@needs_opt
def test_the_real_opt_converts_resnet18_for_opencl_and_arm_with_no_extra_operator(lab):
    lab.write(
        edgeprov_arch="arm64", edgeprov_engines="paddle_lite", edgeprov_paddle_lite_with_extra=False
    )
    run = lab.edgeprov("models", "--json")
    [model] = run.report["models"]
    assert (run.status, model["title"], model["on_cpu"]) == (0, "resnet18 for Paddle Lite", {})
    assert (model["images"][0]["width"], model["images"][0]["height"]) == (112 * 64 // 4, 112)
    with tarfile.open(model["archive"]) as archive:
        on_gpu, on_cpu = (archive.extractfile(name).read() for name in ("opencl.nb", "cpu.nb"))
    assert on_gpu.startswith(b"\x02\x00v2.13-rc")
    assert (on_gpu.count(b"conv2d/image2d/5/"), on_cpu.count(b"conv2d/def/4/")) == (21, 21)
    # The network has 8 additions of its own. On the GPU, 3 become part of a convolution.
    common = {"feed": 1, "conv2d": 21, "pool2d": 2, "reshape2": 1, "fetch": 1}
    addition = "fusion_elementwise_add_activation"
    assert operators(on_cpu) == common | {addition: 8}
    assert operators(on_gpu) == common | {addition: 5, "io_copy": 2, "layout": 2}
    again = lab.edgeprov("models")
    assert "Every operator runs on the GPU" in again.stdout
    assert "building" not in again.stderr


RUN_ON_X86 = """
import sys, numpy
from paddlelite import lite
config = lite.MobileConfig()
config.set_model_from_file("cpu.nb")
predictor = lite.create_paddle_predictor(config)
shape = [int(size) for size in open("shape.txt").read().split(",")]
predictor.get_input(0).from_numpy(numpy.loadtxt("input.txt", "float32").reshape(shape))
predictor.run()
numpy.save("scores.npy", predictor.get_output(0).numpy())
"""


@needs_opt
@pytest.mark.parametrize("name", ["own", pytest.param("resnet18", marks=pytest.mark.slow)])
def test_the_real_paddle_lite_on_this_cpu_agrees_with_onnx_runtime(cache, tmp_path, name):
    own = declare(tmp_path, with_linear_head(network("Relu")))
    board = board_of(edgeprov_models={"own": own}, edgeprov_paddle_lite_model=name)
    make(
        cache, model := conversion.build(board.models("paddle_lite")[0], "x86_64", with_extra=True)
    )
    subprocess.run(["tar", "-xf", cache.archive(model), "-C", tmp_path], check=True)
    python = cache.root / "roots" / model.python.key / "bin/python"
    subprocess.run([python, "-c", RUN_ON_X86], cwd=tmp_path, check=True)
    expected = board.models("paddle_lite")[0].references(cache)[0].values
    assert np.load(tmp_path / "scores.npy").tolist() == [pytest.approx(expected, abs=1e-4)]
    assert "matmul_v2" not in operators(cache.read(model, "opencl.nb"))


def needing_extra_operators():
    model = network("Erf", "Abs")  # Of erf, only the kernel is in the extra class.
    model.graph.node[-1].output[0] = "flat"
    model.graph.node.append(helper.make_node("MatMul", ["flat", "m"], [model.graph.output[0].name]))
    model.graph.initializer.append(numpy_helper.from_array(np.eye(4, dtype=np.float32), "m"))
    return model


EXTRA_REFUSAL = "The model needs abs, erf, matmul_v2, which Paddle Lite has only when"


@needs_opt
def test_without_with_extra_a_model_is_refused_though_the_cache_holds_it(cache, tmp_path):
    declaration = declare(tmp_path, needing_extra_operators())
    make(cache, model_for("paddle_lite", declaration))
    with pytest.raises(EdgeprovError, match=EXTRA_REFUSAL):
        make(cache, model_for("paddle_lite", declaration, edgeprov_paddle_lite_with_extra=False))


@needs_opt
@pytest.mark.slow
def test_that_refusal_comes_before_any_engine_is_compiled_and_beside_a_missing_source(
    lab, tmp_path
):
    variables = standins.variables(tmp_path / "sources")
    variables["edgeprov_models"]["classifier"] = declare(tmp_path, needing_extra_operators())
    variables |= {
        "edgeprov_arch": "arm64",
        "edgeprov_engines": ["tengine", "paddle_lite"],
        "edgeprov_paddle_lite_sources": {"git": str(tmp_path / "absent.git"), "tag": "v2.13-rc"},
        "edgeprov_paddle_lite_with_extra": False,
    }
    lab.write(**variables)
    run = lab.edgeprov("build", "--json")
    run.failed(EXTRA_REFUSAL, "Set edgeprov_paddle_lite_with_extra to true", "absent.git")
    first_compiler = re.search("Compute Library 19.02.*: building", run.stderr)
    assert run.stderr.index(EXTRA_REFUSAL) < first_compiler.start()


@needs_opt
def test_operators_that_fall_to_the_cpu_are_named_in_onnx_and_paddle_models(cache, tmp_path):
    declaration = declare(tmp_path, network("Erf", "Relu", "Erf"))
    assert checked(cache, "paddle_lite", declaration).on_cpu == {"erf": 2}

    [tools] = (cache.root / "roots").glob(model_for("paddle_lite", declaration).python.key)
    translate = [
        "--framework=onnx",
        "--model=model.onnx",
        "--save_dir=.",
        "--disable_feedback=True",
    ]
    subprocess.run([tools / "bin/x2paddle", *translate], cwd=tmp_path, check=True)
    declaration |= {
        "format": "Paddle",
        "graph": local_file(tmp_path / "inference_model/model.pdmodel"),
        "weights": local_file(tmp_path / "inference_model/model.pdiparams"),
        "input": {"shape": [1, 3, 8, 8]},
    }
    findings = checked(cache, "paddle_lite", declaration)
    assert (findings.on_cpu, findings.images[0].width) == ({"erf": 2}, 8)
    with pytest.raises(EdgeprovError, match=r"has the shape \[1, 3, 8, 8\]. Correct input.shape"):
        checked(cache, "paddle_lite", declaration | {"input": {"shape": [1, 3, 9, 9]}})


@needs_opt
@pytest.mark.parametrize(
    ("operator", "cause"),
    [
        ("Ceil", "has no kernel, on the GPU or the CPU, for: ceil"),
        ("Asinh", "X2Paddle cannot translate: Asinh"),
    ],
)
def test_an_operator_that_cannot_run_at_all_is_named(cache, tmp_path, operator, cause):
    with pytest.raises(EdgeprovError, match=cause):
        checked(cache, "paddle_lite", declare(tmp_path, network(operator)))


def with_side_branch(*nodes):
    model = network("Relu")
    model.graph.node.extend(nodes)
    model.graph.initializer.append(numpy_helper.from_array(np.float32(0.5), "scale"))
    return model


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (
            with_side_branch(helper.make_node("QuantizeLinear", ["step0", "scale"], ["small"])),
            "tensor 'small' is quantised",
        ),
        (
            with_side_branch(helper.make_node("NonZero", ["step0"], ["where"])),
            r"tensor 'where' has the dynamic shape \[\?, \?\]",
        ),
    ],
)
def test_what_opencl_cannot_run_is_refused_by_the_tensors_name(cache, tmp_path, model, cause):
    with pytest.raises(EdgeprovError, match=cause):
        checked(cache, "paddle_lite", declare(tmp_path, model))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"expect": {"top1": 0}}, "In ONNX Runtime's output, the top class is 2, not 0"),
        ({"input": {"shape": [1, 3, 9, 9]}}, r"has the shape \[1, 3, 8, 8\]. Correct input.shape"),
        ({"input": {"short_side": 4}}, "Raise input.short_side"),
        ({"input": {"image": local_file(standins.STANDINS / "standin_opencl.h")}}, "not a picture"),
        ({"input": {"tensor": local_file(standins.STANDINS / "standin_opencl.h")}}, "not a .npy"),
        ({"graph": local_file(standins.STANDINS / "standin_opencl.h")}, "not an ONNX file"),
    ],
)
def test_a_declaration_that_does_not_fit_its_files(cache, tmp_path, changes, cause):
    with pytest.raises(EdgeprovError, match=cause):
        checked(cache, "acl", declare(tmp_path, network()) | changes)


def test_a_declared_shape_fixes_an_open_one_and_a_tensor_is_used_as_it_is(cache, tmp_path):
    np.save(tmp_path / "input.npy", values := np.arange(12.0).reshape(1, 3, 2, 2))
    given = {"shape": [1, 3, 2, 2], "tensor": local_file(tmp_path / "input.npy")}
    declaration = declare(tmp_path, network(shape=["n", 3, "h", "w"])) | {"input": given}
    make(cache, model := model_for("acl", declaration))
    sent = np.frombuffer(cache.read(model, "input.bin"), "<f4")
    assert sent.tolist() == values.transpose(0, 2, 3, 1).ravel().tolist()


def test_compute_librarys_program_names_what_it_lacks(cache, tmp_path):
    with pytest.raises(EdgeprovError, match="converter has no Erf"):
        checked(cache, "acl", declare(tmp_path, network("Erf")))
    model = network()
    model.graph.node[0].attribute.append(helper.make_attribute("dilations", [2, 2]))
    with pytest.raises(EdgeprovError, match=r"tensor 'step0', which has dilations=\[2, 2\]"):
        checked(cache, "acl", declare(tmp_path, model))


def test_classic_tengine_refuses_a_layer_that_its_gpu_driver_only_claims(cache, tmp_path):
    detector = standins.detector(tmp_path, standins.PROTOTXT.replace("Concat", "Resize"))
    with pytest.raises(EdgeprovError, match="accepts the layer Resize, and then fails on it"):
        checked(cache, "tengine", detector)


def test_a_caffe_model_as_windows_saves_it_gets_its_input_as_a_layer(cache, tmp_path):
    text = "\ufeff" + standins.PROTOTXT.replace("\n", "\r\n")
    make(cache, model := model_for("tengine", standins.detector(tmp_path, text)))
    adapted = cache.read(model, "model.prototxt").decode()
    assert adapted.startswith('name: "stand-in"\nlayer { name: "input" type: "Input" top: "data"')
    assert "input_shape" not in adapted
    with pytest.raises(EdgeprovError, match="Tengine has no layer Python"):
        checked(cache, "tengine", standins.detector(tmp_path, text.replace("# layer", "layer")))


@pytest.mark.parametrize(
    ("declared", "cause"),
    [
        (
            {"input": {"dtype": "uint8"}},
            r"The model's input is int8 \[1, 8, 8, 3\] \(scale .*input.dtype",
        ),
        ({"input": {"shape": [1, 3, 8, 8]}}, "Correct input.shape"),
        ({"input": {"layout": "nchw"}}, "Give input.layout"),
        ({"output": {"quantisation": {"scale": 0.02}}}, "zero point -128.*output.quantisation"),
        ({"expect": {"top1": 1}}, "In LiteRT's output, the top class is 2"),
    ],
)
def test_a_tflite_file_must_be_what_is_declared(cache, tmp_path, declared, cause):
    with pytest.raises(EdgeprovError, match=cause):
        checked(cache, "tflite", tflite(tmp_path, quantised=True) | declared)


def test_a_model_whose_right_answer_is_all_zeros_is_refused(cache, tmp_path):
    model = network()
    for tensor in model.graph.initializer:
        tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor) * 0, tensor.name))
    with pytest.raises(EdgeprovError, match="an output that is 0 everywhere would pass"):
        checked(cache, "acl", declare(tmp_path, model, answer=0))


def test_the_right_output_alone_may_be_declared_and_is_checked(cache, tmp_path):
    declaration = declare_image_model(tmp_path)
    checked(cache, "tflite", declaration)  # Its converter compares the layouts too.
    np.save(tmp_path / "other.npy", np.load(tmp_path / "output.npy") + 0.1)
    declaration["expect"]["tensor"] = local_file(tmp_path / "other.npy")
    with pytest.raises(
        EdgeprovError, match=r"ONNX Runtime's output is float32 \[1, 4, 6, 8\].*expect.tensor is"
    ):
        checked(cache, "tflite", declaration)


def test_a_declared_output_with_wrong_scores_beside_large_boxes_is_refused(cache, tmp_path):
    model = graph_of([("Relu", "x", "y", {})], {"x": (1, 6, 50)}, ["y"])
    output = np.random.default_rng(0).random((1, 6, 50), "f4")
    output[:, :4] *= 487
    output[:, 4:] *= 0.0003
    np.save(tmp_path / "input.npy", output)
    output[:, 4:] = 0.3
    np.save(tmp_path / "wrong.npy", output)
    declaration = declare(tmp_path, model) | {
        "input": {"tensor": local_file(tmp_path / "input.npy")},
        "expect": {"tensor": local_file(tmp_path / "wrong.npy")},
    }
    with pytest.raises(EdgeprovError, match=r"expect.tensor is.*The value at \[0, [45], "):
        make(cache, board_of(edgeprov_models={"own": declaration}).model("own").build)


def test_onnx_external_data_is_declared_as_weights(cache, tmp_path):
    make(cache, whole := model_for("acl", declare(tmp_path, network())))
    external = {"save_as_external_data": True, "location": "m.onnx.data", "size_threshold": 0}
    onnx.save(network(), tmp_path / "m.onnx", **external)
    declaration = {"format": "onnx", "graph": local_file(tmp_path / "m.onnx")}
    declaration["expect"] = {"top1": 2}
    (tmp_path / "m.onnx.data").rename(tmp_path / "elsewhere")
    with pytest.raises(EdgeprovError, match=r"file 'm\.onnx\.data'\. Put that file beside"):
        checked(cache, "acl", declaration)
    declaration["weights"] = local_file(tmp_path / "elsewhere")
    make(cache, split := model_for("acl", declaration))
    assert cache.read(split, "weights.bin") == cache.read(whole, "weights.bin")
