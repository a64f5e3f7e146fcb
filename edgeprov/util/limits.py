"""Size limits. edgeprov refuses anything larger at once, so that it never runs out of memory."""

from edgeprov.util.errors import InputError

BOARDS = 2000
"""The most boards in one run."""
ARCHIVE_BYTES = 1 << 30
UNPACKED_BYTES = 8 << 30
DOWNLOAD_BYTES = 8 << 30
REPLY_BYTES = 16 << 20
"""The longest output of one script."""
RESULTS_BYTES = 64 << 20
"""What a user's program may send back, compressed."""
MODEL_FILE_BYTES = 2 << 30
"""Protocol Buffers (ONNX) and FlatBuffers (.tflite) can hold no more."""
MODEL_OUTPUT_BYTES = 32 << 20
"""All outputs of a model together."""
SLOWEST_BYTES_PER_SECOND = 100_000
"""A transfer is given the time that it would take at this rate."""


def size(count: int) -> str:
    """Format a number of bytes."""
    return f"{count >> 30} GiB" if count >= 1 << 30 else f"{count >> 20} MiB"


def require_board_count(boards: int) -> None:
    if boards > BOARDS:
        raise InputError(
            f"The run has {boards} boards, and the limit is {BOARDS}. Select fewer with --limit."
        )
