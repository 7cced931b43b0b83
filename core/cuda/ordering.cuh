/* Sorting the numbers of some items by keys of any width, with one radix sort of 32-bit pairs. The
 * sort is stable, so a wide key is sorted a word at a time, from its least significant. */
#pragma once

#include "cuda/cub.cuh"
#include "cuda/launch.cuh"

namespace binwise {

template <typename KeyOf> struct write_pairs {
  KeyOf key_of;
  uint32_t *keys, *items;
  bool is_first;

  __device__ void operator()(int64_t i) const {
    if (is_first) items[i] = (uint32_t)i;
    keys[i] = key_of(items[i]);
  }
};

class ordering {
public:
  bw_status allocate(int on, int64_t most_items) {
    BW_REQUIRE(most_items <= INT32_MAX, "a GPU can sort fewer than 2^31 elements, got %s",
               bw_show_integer(most_items).text);
    device = on;
    restart(most_items);
    BW_TRY(sort_pairs(device, &pairs, count, 32));
    uint32_t *words = nullptr;
    int64_t room = bw_divide_up(count, WARP) * WARP;
    BW_TRY(arrays.allocate(&words, device, 4 * room));
    char *temporary = nullptr;
    BW_TRY(for_cub.allocate(&temporary, device, (int64_t)pairs.temporary_bytes));
    pairs = {{words, words + room},
             {words + 2 * room, words + 3 * room},
             temporary,
             pairs.temporary_bytes};
    return BW_OK;
  }

  /* Back to the items from 0, in their own order. */
  void restart(int64_t items) {
    count = (int)items;
    is_first = true;
  }

  /* key_of(item) runs on the device. Only the low `bits` of its result matter. */
  template <typename KeyOf> bw_status sort_by(int bits, const KeyOf &key_of) {
    BW_TRY(for_each(device, count,
                    write_pairs<KeyOf>{key_of, pairs.keys[0], pairs.values[0], is_first}));
    is_first = false;
    return sort_pairs(device, &pairs, count, bits);
  }

  /* Both are in sorted order. The keys are those of the latest sort. */
  const uint32_t *items() const { return pairs.values[0]; }
  const uint32_t *keys() const { return pairs.keys[0]; }

private:
  scratch arrays, for_cub;
  pair_buffers pairs = {};
  int device = 0, count = 0;
  bool is_first = true;
};

} // namespace binwise
