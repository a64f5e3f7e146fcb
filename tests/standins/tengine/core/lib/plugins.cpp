// A stand-in for tests, and no evidence that Tengine works.
// Plug-ins are opened from this library, so a RUNPATH in the program does not find them.
#include <dlfcn.h>
#include <stdio.h>

void *standin_plugin(const char *library, const char *function) {
    if (void *handle = dlopen(library, RTLD_NOW | RTLD_GLOBAL)) return dlsym(handle, function);
    fprintf(stderr, "Shared library not found: %s\n", dlerror());
    return nullptr;
}
