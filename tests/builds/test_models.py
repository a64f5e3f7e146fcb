"""Declared models, and their check. ONNX Runtime, X2Paddle and opt are the real ones."""

import subprocess
import tarfile

import numpy as np
import pytest
from onnx import helper, numpy_helper

from edgeprov.arch import controller_arch
from edgeprov.errors import EdgeprovError
from edgeprov.models.check import Findings
from edgeprov.plan import Plan
from support import standins
from support.lab import board_of, local_file, make
from support.models import declare, network, tflite

needs_opt = pytest.mark.skipif(controller_arch() != "x86_64", reason="opt is for x86_64 only")


@pytest.fixture(autouse=True)
def _warm(lab):
    """Gives `cache` the real models, roots and converters."""


def model_for(engine, declaration):
    variables = {"edgeprov_models": {"own": declaration}, f"edgeprov_{engine}_model": "Own"}
    return Plan.assumed(board_of(edgeprov_engines=engine, **variables)).kits[engine].model


def checked(cache, engine, declaration):
    make(cache, model := model_for(engine, declaration))
    return Findings.read(cache, model)


@needs_opt
def test_the_real_opt_converts_resnet18_for_opencl_and_arm(lab):
    lab.write(
        edgeprov_arch="arm64", edgeprov_engines="paddle_lite", edgeprov_paddle_lite_model="resnet18"
    )
    run = lab.edgeprov("models", "--json")
    [model] = run.report["models"]
    assert (run.status, model["on_cpu"]) == (0, {})
    assert (model["images"][0]["width"], model["images"][0]["height"]) == (112 * 64 // 4, 112)
    with tarfile.open(model["archive"]) as archive:
        on_gpu, on_cpu = (archive.extractfile(name).read() for name in ("opencl.nb", "cpu.nb"))
    assert on_gpu.startswith(b"\x02\x00v2.13-rc")
    assert (on_gpu.count(b"conv2d/image2d/5/"), on_cpu.count(b"conv2d/def/4/")) == (20, 20)
    again = lab.edgeprov("models")
    assert "every operator runs on the GPU" in again.stdout
    assert "building" not in again.stderr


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
    with pytest.raises(EdgeprovError, match=r"has the shape \[1, 3, 8, 8\]; correct input.shape"):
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
        (
            network(shape=["batch", 3, 8, 8]),
            r"tensor 'the picture' has the dynamic shape \[\?, 3, 8, 8\].*Declare input.shape",
        ),
    ],
)
def test_what_opencl_cannot_run_is_refused_by_the_tensors_name(cache, tmp_path, model, cause):
    with pytest.raises(EdgeprovError, match=cause):
        checked(cache, "paddle_lite", declare(tmp_path, model))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"expect": {"top1": 0}}, "on this machine, the top class is 2, not 0"),
        ({"input": {"shape": [1, 3, 9, 9]}}, r"has the shape \[1, 3, 8, 8\]; correct input.shape"),
        ({"input": {"short_side": 4}}, "raise input.short_side"),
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
        ({"input": {"dtype": "uint8"}}, r"its input is int8 \[1, 8, 8, 3\] \(scale .*input.dtype"),
        ({"input": {"shape": [1, 3, 8, 8]}}, "correct input.shape"),
        ({"input": {"layout": "nchw"}}, "Give input.layout"),
        ({"output": {"quantisation": {"scale": 0.02}}}, "zero point -128.*output.quantisation"),
        ({"expect": {"top1": 1}}, "under LiteRT on this machine, the top class is 2"),
    ],
)
def test_a_tflite_file_must_be_what_is_declared(cache, tmp_path, declared, cause):
    with pytest.raises(EdgeprovError, match=cause):
        checked(cache, "tflite", tflite(tmp_path, quantised=True) | declared)


def test_an_onnx_model_that_would_change_as_tflite_is_refused(cache, tmp_path):
    model = network("MaxPool", answer=2)
    model.graph.node[1].attribute.extend(
        helper.make_attribute(*item) for item in (("kernel_shape", [3, 3]), ("pads", [1] * 4))
    )
    below_zero = numpy_helper.from_array(np.array([-9, -9, -3, -9], np.float32), "b")
    model.graph.initializer[1].CopyFrom(below_zero)
    with pytest.raises(EdgeprovError, match="once converted it gives"):
        checked(cache, "tflite", declare(tmp_path, model))
