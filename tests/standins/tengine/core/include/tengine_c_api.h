// A stand-in for tests, and no evidence that Tengine works.
void *standin_plugin(const char *library, const char *function);
