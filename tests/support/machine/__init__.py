"""A QEMU guest with a real kernel and a real disk, and the tools to cut its power."""
