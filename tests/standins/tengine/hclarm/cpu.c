// A stand-in for tests, and no evidence that Tengine works.
// In C, so that a C++ header forced in through CONFIG_OPT_CFLAGS is an error.
int standin_cpu(void) { return 0; }
