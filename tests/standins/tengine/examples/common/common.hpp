// A stand-in for tests, and no evidence that Tengine works.
bool standin_readable(const char *path);
