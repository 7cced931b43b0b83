/* Compiled into each of binwise's libraries, so that Lua can tell one from another release's. */
#include "binwise.h"

const char *bw_version(void) { return BINWISE_VERSION; }
