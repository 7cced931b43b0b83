/* Adding up items by key in a fixed order, with no atomics: a sort, and a segmented reduction.
 *
 * Each thread takes a piece of the sorted items. A run of one key that ends inside the piece is
 * added to its result at once; no other thread of that round does so for that key. The piece's last
 * run is carried to the next round, which treats the carries as its items.
 *
 * Sums has a type `partial`, and key(item), element(item), join(a, b) and add(key, partial). */
#pragma once

#include "cuda/ordering.cuh"

namespace binwise {

template <typename Sums> struct run_round {
  using partial = typename Sums::partial;
  static constexpr int64_t PIECE = 32;
  Sums sums;
  uint32_t key_count;
  int64_t first_item, length;
  const uint32_t *keys, *items;
  const partial *carried; /* after the first round, in place of `items` */
  uint32_t *carry_keys;
  partial *carries;

  __device__ void operator()(int64_t piece) const {
    int64_t start = piece * PIECE, end = bw_min(start + PIECE, length);
    partial total = {};
#pragma unroll 1
    for (int64_t i = start; i < end && keys[i] < key_count; i++) {
      partial next = carried ? carried[i] : sums.element(first_item + items[i]);
      total = i > start && keys[i] == keys[i - 1] ? sums.join(total, next) : next;
      if (i + 1 < end ? keys[i + 1] != keys[i] : length <= PIECE) sums.add(keys[i], total);
    }
    carry_keys[piece] = keys[end - 1];
    carries[piece] = total;
  }
};

template <typename Sums> struct key_in_batch {
  Sums sums;
  int64_t first_item;

  __device__ uint32_t operator()(uint32_t item) const { return sums.key(first_item + item); }
};

/* An item whose key is `key_count` is left out. Batches bound the scratch, which is all allocated
 * before anything is added. */
template <typename Sums>
bw_status add_in_order(int device, int64_t item_count, uint32_t key_count, const Sums &sums) {
  using round = run_round<Sums>;
  constexpr int64_t BATCH = 1 << 24, MOST_ROUNDS = 8;
  int64_t longest = bw_min(item_count, BATCH), room = longest / (round::PIECE - 1) + MOST_ROUNDS;
  ordering order;
  scratch for_keys, for_carries;
  uint32_t *carry_keys = nullptr;
  typename Sums::partial *carries = nullptr;
  BW_TRY(order.allocate(device, longest));
  BW_TRY(for_keys.allocate(&carry_keys, device, room));
  BW_TRY(for_carries.allocate(&carries, device, room));

  for (int64_t first = 0; first < item_count; first += BATCH) {
    int64_t length = bw_min(BATCH, item_count - first);
    order.restart(length);
    BW_TRY(order.sort_by(bits_for(key_count), key_in_batch<Sums>{sums, first}));
    round next = {sums,          key_count, first,      length, order.keys(),
                  order.items(), nullptr,   carry_keys, carries};
    for (int64_t pieces = 0; pieces != 1;) {
      pieces = bw_divide_up(next.length, round::PIECE);
      BW_TRY(for_each(device, pieces, next));
      next.length = pieces;
      next.keys = next.carry_keys;
      next.carried = next.carries;
      next.carry_keys += pieces;
      next.carries += pieces;
    }
  }
  return BW_OK;
}

} // namespace binwise
