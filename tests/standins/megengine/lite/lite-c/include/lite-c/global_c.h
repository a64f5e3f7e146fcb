/* A stand-in. */
#include "macro.h"

const char *LITE_get_last_error(void);
