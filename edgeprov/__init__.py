"""Provision Arm boards so that they provably run neural networks on their GPU."""

import os
import sys

# In `edgeprov shell`, PYTHONPATH names a generation's NumPy and LiteRT. Those are for the
# board's own Python, so edgeprov must not import them when it runs there.
if _generation := os.environ.get("EDGEPROV_ROOT"):
    sys.path[:] = [folder for folder in sys.path if not folder.startswith(f"{_generation}/")]
