"""Reading what QEMU's blklogwrites driver recorded. The format is that of Linux's dm-log-writes.

The first sector is a superblock. Each request then has one sector, and a write's data follows it.
"""

import struct
from dataclasses import dataclass

BLOCK_BYTES = 4096
"""A power cut may keep some blocks of a write and lose the others, but it does not tear a block."""

_MAGIC = 0x6A736677736872
_SUPERBLOCK = struct.Struct("<QQQI")  # The magic, the version, the requests, the sector size.
_REQUEST = struct.Struct("<QQQ")  # The first sector, the number of sectors, the flags.
_FLUSH = 1


@dataclass(frozen=True)
class Batch:
    """The writes between two flushes. The disk may store any of them until the second flush."""

    blocks: list[tuple[int, bytes]]
    """Each block's offset on the disk and its data, in the order of the writes."""
    end: int
    """The size of the log after the flush."""


def read(path):
    """Return the log's batches. Writes that no flush follows are left out."""
    log = path.read_bytes()
    magic, version, _, sector_bytes = _SUPERBLOCK.unpack_from(log)
    assert (magic, version) == (_MAGIC, 1)
    batches, blocks, position = [], [], sector_bytes
    while position < len(log):
        sector, sectors, flags = _REQUEST.unpack_from(log, position)
        assert flags in (0, _FLUSH), f"The log has a request with the flags {flags}."
        position += sector_bytes
        data = log[position : position + sectors * sector_bytes]
        position += len(data)
        for start in range(0, len(data), BLOCK_BYTES):
            blocks.append((sector * sector_bytes + start, data[start : start + BLOCK_BYTES]))
        if flags == _FLUSH and blocks:
            batches.append(Batch(blocks, position))
            blocks = []
    return batches


def apply(blocks, disk):
    """Write those blocks to a disk image."""
    with disk.open("r+b", buffering=0) as file:
        for offset, data in blocks:
            file.seek(offset)
            file.write(data)
