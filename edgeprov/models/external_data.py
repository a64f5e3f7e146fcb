"""Finding the file that holds an ONNX model's weights, without loading the model."""

import os
import re
from pathlib import Path

from edgeprov.models.sources import ModelLocalFile
from edgeprov.util import stat_cache
from edgeprov.util.streams import chunks_of

_LOCATION = re.compile(rb"\x0a\x08location\x12([\x01-\x7f])")
"""A tensor's entry with the key "location", up to the length of its value, in protobuf's format.

Every command validates the inventory, and the onnx package would add a second to each.
"""
_OVERLAP_BYTES = 16
"""More than the length of a match, so that a match can cross the end of a chunk."""


def file_for(graph: Path) -> Path | None:
    """Return the file of external data that the graph names, if it is beside the graph."""
    if not (graph.is_file() and os.access(graph, os.R_OK)) or ModelLocalFile.why_refused(graph):
        return None
    if not (name := stat_cache.result_for(graph, _first_location)):
        return None
    beside = graph.parent / Path(name).name
    return beside if beside.is_file() else None


def _first_location(graph: Path) -> str:
    """Return the first name of external data, if any. The graph can be large."""
    with graph.open("rb") as file:
        window = b""
        for chunk in chunks_of(file):
            window = window[-_OVERLAP_BYTES:] + chunk
            if found := _LOCATION.search(window):
                file.seek(found.end() - len(window), os.SEEK_CUR)
                return os.fsdecode(file.read(ord(found[1])))
    return ""
