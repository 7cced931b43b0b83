#include "cuda/count/layout.h"

#include <numeric>

#include "cuda/backend.h"

namespace binwise {
namespace {

/* Up to this many points go to one block, which needs no cleared table and no second launch. */
constexpr int64_t POINTS_FOR_ONE_BLOCK = 1 << 16, LEAST_PIECE = 1 << 14;
constexpr int64_t LONGEST_PIECE = (int64_t)1 << 31; /* so that no uint32 wraps */
constexpr int64_t POINTS_PER_THREAD = 16, POINTS_PER_ENTRY = 4, CACHE_ENTRIES = 2048;
/* With this many blocks for each multiprocessor, it matters little that some have one more. */
constexpr int64_t PLENTY_OF_BLOCKS = 8;

int64_t choose_pieces(int64_t line_groups, int64_t points, int64_t entries,
                      int64_t multiprocessors) {
  int64_t even = multiprocessors / std::gcd(line_groups, multiprocessors);
  int64_t plenty = bw_divide_up(PLENTY_OF_BLOCKS * multiprocessors, line_groups);
  /* A block's table must be cleared and merged, which enough points have to pay for. */
  int64_t affordable = points <= POINTS_FOR_ONE_BLOCK ? 1 : points / bw_max(LEAST_PIECE, entries);
  return bw_max(bw_min(bw_min(even, plenty), affordable), bw_divide_up(points, LONGEST_PIECE));
}

} // namespace

count_layout choose_layout(const count_needs &needs, const device_facts &facts) {
  int64_t entry_bytes = needs.entry_bytes,
          free_bytes = facts.shared_bytes - needs.other_shared_bytes;
  int64_t capacity = free_bytes / entry_bytes, rows = needs.cells + needs.spare_rows;
  bool is_whole = rows <= capacity;
  if (!is_whole) {
    entry_bytes += sizeof(unsigned); /* for its owner */
    rows = bw_min(CACHE_ENTRIES, free_bytes / entry_bytes);
  }
  int64_t lines_per_block =
      is_whole && needs.shares_lines ? bw_min(bw_min(needs.lines, WARP), capacity / rows) : 1;
  int64_t line_groups = bw_divide_up(needs.lines, lines_per_block);
  int64_t points = needs.length * lines_per_block, least_entries = rows * lines_per_block;
  int64_t pieces = choose_pieces(line_groups, points, least_entries, facts.multiprocessors);

  int64_t warps = bw_divide_up(bw_max(points / pieces, least_entries), POINTS_PER_THREAD * WARP);
  int64_t threads = bw_min(warps * WARP, needs.most_threads);
  /* Blocks that fill a multiprocessor leave half of its memory to the L1 cache, for their loads. */
  int64_t room =
      bw_min(capacity / 2 * threads / needs.most_threads, points / pieces / POINTS_PER_ENTRY);
  int64_t copies = lines_per_block;
  while (is_whole && 2 * copies <= WARP && 2 * copies * rows <= room) copies *= 2;

  count_layout layout = {};
  layout.lines = (uint32_t)needs.lines;
  layout.lines_per_block = (uint32_t)lines_per_block;
  layout.line_groups = (uint32_t)line_groups;
  layout.pieces = (uint32_t)pieces;
  layout.cells = (uint32_t)needs.cells;
  layout.first_row = (uint32_t)needs.first_row;
  layout.copies = (uint32_t)copies;
  layout.entries = (uint32_t)(rows * copies);
  layout.is_whole = is_whole;
  layout.threads = threads - threads % lines_per_block;
  layout.shared_bytes = rows * copies * entry_bytes + needs.other_shared_bytes;
  return layout;
}

bw_status wide_table::start(const bw_table *given, bool overwrite) {
  result = given;
  table = *given;
  bw_tensor &first = table.first;
  if (!overwrite) return BW_OK;
  if (first.dtype == bw_widest(first.dtype))
    return bw_gpu.clear(first.data, first.device, (size_t)bw_numel(&first) * sizeof(bw_wide));
  bw_wide *words = nullptr;
  BW_TRY(owner.allocate(&words, first.device, bw_numel(&first), true));
  first.data = words;
  first.dtype = bw_widest(first.dtype);
  return BW_OK;
}

bw_status wide_table::finish() const {
  return table.first.data == result->first.data ? BW_OK : convert(&result->first, &table.first);
}

} // namespace binwise
