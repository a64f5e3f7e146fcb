"""Compute Library with ResNet-18, on PoCL."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.lab import Lab, lab_of

_OWN_KERNEL_CACHE = {"POCL_CACHE_DIR": "/tmp/pocl"}
"""Virtual boards share one otherwise."""
_BOARDS = ("a", "b", "c")


def shipped_kernels(folder: Path) -> Iterator[str]:
    """Time to the first inference on new boards, without and with a twin's kernels."""

    def first_run_ms(lab: Lab, name: str) -> float:
        [smoke] = lab.edgeprov("provision", "--board", name).boards[0].smoke
        assert smoke.first_run_ms
        return smoke.first_run_ms

    with (
        lab_of(folder / "plain", _BOARDS, env=_OWN_KERNEL_CACHE) as plain,
        lab_of(folder / "shipped", ("first", *_BOARDS), env=_OWN_KERNEL_CACHE) as shipped,
    ):
        first_run_ms(shipped, "first")
        shipped.edgeprov("tune", "--board", "first", "--kernels-only")
        pairs = [(first_run_ms(plain, name), first_run_ms(shipped, name)) for name in _BOARDS]
    without, with_them = (median(times) for times in zip(*pairs, strict=True))
    yield f"without {without:.0f} ms, with {with_them:.0f} ms: {with_them / without:.3f}"


def tune(folder: Path) -> Iterator[str]:
    """What `tune` finds with its default budget."""
    with lab_of(folder, ["board"]) as lab:
        lab.edgeprov("provision")
        yield from lab.command("edgeprov", "tune").splitlines()


def unchanged_runs(folder: Path) -> Iterator[str]:
    """Ten runs of `bench --against` the first, with nothing changed."""
    with lab_of(folder, ["board"]) as lab:
        lab.edgeprov("provision")
        lab.edgeprov("bench")
        for _ in range(10):
            [found] = lab.edgeprov("bench", "--against", "1").boards[0].measurements
            yield found.change
