"""The states in which a power cut can leave a recorded disk, and checking each of them."""

import math
import random
from dataclasses import dataclass

from support.machine import snapshot, write_log
from support.machine.guest import copy_disk


@dataclass(frozen=True, order=True)
class Crash:
    flushed: int
    """How many batches are wholly on the disk."""
    kept: tuple[int, ...] = ()
    """The blocks of the next batch that are on the disk too. The others are lost."""


def at_each_flush(recording):
    return [Crash(flushed) for flushed in range(len(recording.batches) + 1)]


def at_random(recording, count):
    """Choose this many different crashes, each with some unflushed writes lost and some kept."""
    chooser, crashes = random.Random(recording.command.name), set()
    sizes = [len(batch.blocks) for batch in recording.batches]
    assert sum(2**size - 2 for size in sizes) >= 2 * count, "The command wrote too little."
    while len(crashes) < count:
        flushed = chooser.randrange(len(sizes))
        sent, chance = chooser.randint(1, sizes[flushed]), chooser.random()
        kept = tuple(block for block in range(sent) if chooser.random() < chance)
        if 0 < len(kept) < sizes[flushed]:
            crashes.add(Crash(flushed, kept))
    return list(crashes)


def check(recordings, random_count):
    """Check a crash at each flush, and at least this many random ones.

    Returns the number of crashes, and the broken promises.
    """
    blocks = [sum(len(batch.blocks) for batch in each.batches) for each in recordings]
    checked, broken = 0, []
    for recording, own_blocks in zip(recordings, blocks, strict=True):
        share = math.ceil(random_count * own_blocks / sum(blocks))
        crashes = at_each_flush(recording) + at_random(recording, share)
        checked += len(crashes)
        broken += broken_promises(recording, crashes)
    return checked, broken


def write_disk(recording, crash, disk):
    """Write the disk as that crash leaves it."""
    copy_disk(recording.disk, disk)
    batches = recording.batches
    blocks = [block for batch in batches[: crash.flushed] for block in batch.blocks]
    write_log.apply(blocks + [batches[crash.flushed].blocks[n] for n in crash.kept], disk)


def broken_promises(recording, crashes):
    """Yield a description of each promise that one of the crashes breaks."""
    disk, batches, flushed = recording.disk.with_name("crashed.img"), recording.batches, 0
    copy_disk(recording.disk, disk)
    for crash in sorted(crashes):
        for batch in batches[flushed : crash.flushed]:
            write_log.apply(batch.blocks, disk)
        flushed = crash.flushed
        try:
            found = snapshot.take(disk, [batches[flushed].blocks[block] for block in crash.kept])
            broken = recording.promises.broken_by(found, flushed >= recording.flushed_at_success)
        except snapshot.DamagedDiskError as error:
            broken = [str(error)]
        for description in broken:
            yield f"{recording.command.name}, {crash}: {description}"
