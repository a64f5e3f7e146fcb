"""The tolerances, on seeded outputs that are shaped like real models'."""

import numpy as np
import pytest

from edgeprov.models.answers import Scores, compare
from edgeprov.models.declaration import Expect
from edgeprov.models.tensors import Spec

LOGIT_ERRORS = {"fp32": 1e-5, "fp16": 0.05, "int8": 0.15}
"""About the largest errors that real engines have before a last sigmoid."""
ANCHORS = 300


def deviation(values, reference, precision, step=None, expect=None):
    expected = Scores(reference.ravel().tolist(), Spec(shape=list(reference.shape)), step)
    [found] = compare(Scores(values.ravel().tolist()), expected, expect or Expect(), precision)
    return found


def sigmoid(logits):
    return 1 / (1 + np.exp(-logits))


def head(kind, error=0.0, highest_logit=2.0):
    """A YOLO's output, whose rows from 4 start with the scores. Returns it and their rows."""
    random, noise = np.random.default_rng(0), np.random.default_rng(1)

    def rows(count, low, high):
        values = random.uniform(low, high, (count, ANCHORS))
        return values + noise.uniform(-error, error, values.shape)

    classes = 1 if kind == "pose" else 20
    parts = [rows(4, 0, 20) * 16, sigmoid(rows(classes, -16, highest_logit))]
    if kind == "segmenter":
        parts.append(rows(32, -3, 3))
    for _ in range(17 if kind == "pose" else 0):
        parts += [rows(2, 0, 20) * 16, sigmoid(rows(1, -4, 4))]
    return np.concatenate(parts)[np.newaxis], slice(4, 4 + classes)


LAYOUTS = {
    "rows": lambda output: output,
    "columns": lambda output: output.swapaxes(1, 2),
    "channels first": lambda output: output.reshape(1, -1, 15, 20),
    "channels last": lambda output: output.reshape(1, -1, 15, 20).transpose(0, 2, 3, 1),
}


@pytest.mark.parametrize("highest_logit", [2, -8.5], ids=["an object", "no object"])
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("precision", LOGIT_ERRORS)
@pytest.mark.parametrize("kind", ["detector", "segmenter", "pose"])
def test_scores_are_judged_apart_from_boxes(kind, precision, layout, highest_logit):
    reference, scores = head(kind, highest_logit=highest_logit)
    honest, _ = head(kind, LOGIT_ERRORS[precision], highest_logit)
    assert not deviation(layout(honest), layout(reference), precision).is_too_large
    for constant in (0, 0.3):
        honest[:, scores] = constant
        assert deviation(layout(honest), layout(reference), precision).is_too_large


def test_the_message_names_the_wrong_value():
    reference, _ = head("detector")
    wrong = reference.copy()
    wrong[0, 7, 11] = 2
    assert "The value at [0, 7, 11] is 2, not" in str(deviation(wrong, reference, "fp32"))


@pytest.mark.parametrize(("step", "is_seen"), [(1 / 255, True), (320 / 255, False)])
def test_quantised_scores_are_checked_if_the_scale_can_hold_them(step, is_seen):
    reference, scores = head("detector", highest_logit=-3)  # The scores are under 0.05.
    reference[:, :4] *= 255 * step / 320
    reference = np.rint(reference / step) * step
    assert not deviation(reference + 2 * step, reference, "int8", step).is_too_large
    zeroed = reference.copy()
    zeroed[:, scores] = 0
    assert deviation(zeroed, reference, "int8", step).is_too_large == is_seen


def test_the_scores_of_flattened_landmarks_are_a_part():
    random = np.random.default_rng(0)
    table = np.hstack([random.uniform(0, 256, (39, 3)), random.uniform(-6, 6, (39, 2))])
    zeroed = table * [1, 1, 1, 0, 0]
    assert deviation(zeroed.reshape(1, -1), table.reshape(1, -1), "fp16").is_too_large


def test_a_class_that_is_exactly_zero_is_judged_like_the_other_classes():
    reference, _ = head("detector")
    reference[:, 9] = 0
    wrong = reference.copy()
    wrong[:, 9] = 0.3
    assert deviation(wrong, reference, "fp32").is_too_large


def test_a_channel_that_barely_passes_a_relu_keeps_the_usual_tolerance():
    before = np.random.default_rng(0).normal(0, 1, (1, 16, 10, 10))
    before[:, 5] -= before[:, 5].max() - 0.001
    assert not deviation((before + 0.01).clip(0), before.clip(0), "fp16").is_too_large


def test_a_part_that_is_only_rounding_noise_may_be_other_noise():
    """The first bin of a real signal's spectrum has such an imaginary part."""
    random = np.random.default_rng(0)
    spectrum = random.uniform(-100, 100, (1, 8, 200))
    other = spectrum.copy()
    spectrum[:, 4], other[:, 4] = random.normal(0, 2e-5, (2, 200))
    assert not deviation(other, spectrum, "fp32").is_too_large


def test_the_dark_rows_of_a_picture_are_no_parts():
    picture = np.random.default_rng(0).uniform(-1, 1, (1, 3, 36, 64))
    picture[:, :, :8] *= 0.001
    assert not deviation(picture + 0.005, picture, "fp16").is_too_large


@pytest.mark.parametrize(
    ("wrong_pixels", "error", "precision", "passes"),
    [
        (20, 0.25, "fp16", True),
        (20, 0.6, "fp16", False),
        (80, 0.25, "fp16", False),
        (20, 0.25, "fp32", False),
    ],
)
def test_only_a_few_values_of_a_mask_may_be_less_exact(wrong_pixels, error, precision, passes):
    mask = np.zeros((1, 1, 64, 64))
    mask[..., 20:40, 20:40] = 1
    found = mask.copy()
    found.flat[:wrong_pixels] = error
    assert deviation(found, mask, precision).is_too_large != passes


@pytest.mark.parametrize(("got", "passes"), [(0.0103, True), (0, False), (0.3, False)])
def test_a_single_probability_is_its_own_part(got, passes):
    assert deviation(np.array([[got]]), np.array([[0.0096]]), "fp16").is_too_large != passes


def test_a_declared_tolerance_replaces_the_rule():
    reference, scores = head("detector")
    zeroed = reference.copy()
    zeroed[:, scores] = 0
    assert not deviation(zeroed, reference, "fp32", expect=Expect(tolerance=1)).is_too_large
