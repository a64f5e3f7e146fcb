"""The command line."""

import gc

# Imports and inventories make many objects that stay. At Python's usual threshold, the collector
# takes a quarter of a short run to find that out again and again.
gc.set_threshold(100_000)
