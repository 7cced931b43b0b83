/* Mapping memory. A call that fails returns NULL, and leaves the reason in errno. */
#pragma once

#include <stddef.h>

#pragma GCC visibility push(default) /* the metrics, a library of their own, call some of these */

/* Asks for huge pages. This is only advice, so it cannot fail. */
void bw_prefer_huge_pages(void *start, size_t bytes);

/* Maps zeros that belong to this process alone. */
void *bw_map_zeros(size_t bytes);
/* Maps a file so that writes change only this process's copy. No swap is set aside for that, so the
 * file may be larger than memory. */
void *bw_map_private_copy(int file, size_t bytes);
/* Makes a mapping longer, which may move it. */
void *bw_extend_mapping(void *start, size_t bytes, size_t new_bytes);

#pragma GCC visibility pop
