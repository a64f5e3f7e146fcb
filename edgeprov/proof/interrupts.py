"""An NPU's witness: its lines of /proc/interrupts, from before and after a run."""

import re
from collections import Counter

_LINE = re.compile(r"\s*\d+:((?:\s+\d+)+)\s.*?(\w+\.npu)\b")


def _counts(lines: list[str]) -> Counter[str]:
    """Over all CPUs and all the lines of a device, which has one for each core."""
    counts: Counter[str] = Counter()
    for found in filter(None, map(_LINE.match, lines)):
        counts[found[2]] += sum(map(int, found[1].split()))
    return counts


def raised(before: list[str], after: list[str]) -> dict[str, int]:
    """By each device."""
    return dict(_counts(after) - _counts(before)) if before else {}
