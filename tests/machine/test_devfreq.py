"""A virtual board's simulated devfreq node, against the kernel's own."""

import pytest

from support.lab import Lab
from support.machine.lab import GPU_NODE

pytestmark = pytest.mark.needs("machine")

MHZ = 1_000_000
LIMITS = [(0, 0), (1, 900), (900, 0), (600, 600), (500, 0), (0, 500), (500, 500), (600, 300)]


def test_the_simulated_node_answers_as_the_real_one_does(small_lab, tmp_path, cache):
    virtual = Lab(tmp_path / "virtual", cache)
    virtual.write()
    read = f"cd {GPU_NODE} && cat min_freq max_freq cur_freq"
    for governor in ("performance", "powersave"):
        for least, most in LIMITS:
            values = {"governor": governor, "min_freq": least * MHZ, "max_freq": most * MHZ}
            write = "; ".join(f"echo {value} >{GPU_NODE}/{name}" for name, value in values.items())
            for name, value in values.items():
                (virtual.root / GPU_NODE[1:] / name).write_text(f"{value}\n")
            assert virtual.ssh(read) == small_lab.guest.sudo(f"{write}; {read}"), values
    virtual.remove_boards()
