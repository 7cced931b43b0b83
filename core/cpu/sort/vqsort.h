#pragma once

#include "binwise.h"

/* Sorts int32 or int64 on this thread. In a build without Highway, the function's address is NULL.
 */
__attribute__((weak)) void bw_vqsort(bw_dtype type, void *keys, int64_t length);
