/* How counting is shared among blocks, and how a block lays out its private table. */
#pragma once

#include "cuda/runtime/runtime.h"

namespace binwise {

/* What a kernel is to count. */
struct count_needs {
  int64_t lines, length, cells; /* the last two are of a line */
  int64_t most_threads;
  int64_t entry_bytes = sizeof(unsigned);
  int64_t spare_rows = 0; /* of a private table, beside one for each cell */
  int64_t first_row = 0;  /* that of the first cell */
  int64_t other_shared_bytes = 0;
  bool shares_lines = false; /* whether a block should take several at once */
};

/* A block takes one piece of each of `lines_per_block` lines. Thread t serves line t modulo
 * that, and adds to sub-histogram t modulo `copies`, which is that times a power of two. */
struct count_layout {
  uint32_t lines, lines_per_block, line_groups, pieces;
  uint32_t cells; /* of a line */
  uint32_t first_row, copies;
  uint32_t entries; /* in shared memory */
  bool is_whole;    /* otherwise the block has only a cache of cells */
  int64_t threads, shared_bytes;
};

count_layout choose_layout(const count_needs &needs, const device_facts &facts);

/* A table that blocks can add to with atomics: the given one, cleared if it is to be overwritten,
 * or where that is narrow a 64-bit one for `finish` to convert. */
class wide_table {
public:
  bw_status start(const bw_table *given, bool overwrite);
  bw_status finish() const;

  bw_table table = {};

private:
  const bw_table *result = nullptr;
  scratch owner;
};

} // namespace binwise
