/* The stand-in for CUB's radix sort. */
#pragma once

#include <algorithm>
#include <cuda_runtime.h>
#include <utility>
#include <vector>

namespace cub {

template <typename T> struct DoubleBuffer {
  DoubleBuffer(T *current, T *alternate) : d_buffers{current, alternate} {}
  T *Current() { return d_buffers[selector]; }
  T *Alternate() { return d_buffers[selector ^ 1]; }

  T *d_buffers[2];
  int selector = 0;
};

struct DeviceRadixSort {
  /* As in CUB, the result may be in either buffer, and the other is spoiled. */
  template <typename Key, typename Value>
  static cudaError_t SortPairs(void *temporary, size_t &bytes, DoubleBuffer<Key> &keys,
                               DoubleBuffer<Value> &values, int count, int begin_bit, int end_bit,
                               cudaStream_t stream) {
    if (begin_bit != 0 || end_bit < 1 || end_bit > 8 * (int)sizeof(Key))
      return cudaErrorInvalidValue;
    Key *given_keys = keys.Current(), mask = ~Key{0} >> (8 * sizeof(Key) - end_bit);
    Value *given_values = values.Current();
    if (temporary && (end_bit + 7) / 8 % 2) keys.selector ^= 1, values.selector ^= 1;
    return stand_in::call_cub(temporary, bytes, count, stream, [=]() mutable {
      std::vector<std::pair<Key, Value>> pairs(count);
      for (int i = 0; i < count; i++) pairs[i] = {__ldg(given_keys + i), __ldg(given_values + i)};
      std::stable_sort(pairs.begin(), pairs.end(),
                       [&](auto a, auto b) { return (a.first & mask) < (b.first & mask); });
      for (int i = 0; i < count; i++) std::tie(keys.Current()[i], values.Current()[i]) = pairs[i];
      std::fill_n(keys.Alternate(), count, ~Key{0});
      std::fill_n(values.Alternate(), count, ~Value{0});
    });
  }
};

} // namespace cub
