// A stand-in for tests, and no evidence that Tengine works.
#include <stdio.h>
#include <unistd.h>

bool standin_readable(const char *path) {
    if (access(path, R_OK) == 0) return true;
    fprintf(stderr, "Input file not existed: %s\n", path);
    return false;
}
