#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include "cuda/cub.cuh"

namespace binwise {
namespace {

/* CUB is called twice: first it says how much temporary storage it needs. */
template <typename Call> bw_status call_twice(int device, const char *action, const Call &call) {
  device_scope scope(device);
  BW_TRY(scope.status);
  size_t bytes = 0;
  BW_TRY(check(call(nullptr, bytes, scope.stream), action));
  scratch owner;
  char *temporary = nullptr;
  BW_TRY(owner.allocate(&temporary, device, (int64_t)bytes));
  return scope.queued(call(temporary, bytes, scope.stream), action);
}

struct is_true {
  const uint8_t *mask;
  int64_t stride;

  __device__ bool operator()(int64_t position) const { return mask[position * stride] != 0; }
};

struct join {
  __host__ __device__ both_sums operator()(both_sums a, both_sums b) const {
    return {a.integer + b.integer, bw_add_sums(a.real, b.real)};
  }
};

/* Each of CUB's items is the sum of a run of neighbouring elements, which are read as `type`. */
struct run_sums {
  const void *data;
  int64_t stride, length, run_length;
  bw_dtype dtype, type;

  __device__ both_sums operator()(int64_t number) const { return add_up_run(*this, number); }

  /* This is a call, because CUB would have a dozen copies of it. */
  __device__ __noinline__ static both_sums add_up_run(run_sums all, int64_t number) {
    both_sums total = {};
    int64_t start = number * all.run_length, end = bw_min(start + all.run_length, all.length);
#pragma unroll 1
    for (int64_t i = start; i < end; i++) {
      bw_wide x = bw_load_as(all.type, all.dtype, all.data, i * all.stride);
      if (bw_is_float(all.type))
        total.real = bw_add_term(total.real, x.real);
      else
        total.integer += (uint64_t)x.integer;
    }
    return total;
  }
};

} // namespace

bw_status sort_pairs(int device, pair_buffers *pairs, int count, int bits) {
  device_scope scope(device);
  BW_TRY(scope.status);
  cub::DoubleBuffer<uint32_t> keys(pairs->keys[0], pairs->keys[1]);
  cub::DoubleBuffer<uint32_t> values(pairs->values[0], pairs->values[1]);
  BW_TRY(scope.queued(cub::DeviceRadixSort::SortPairs(pairs->temporary, pairs->temporary_bytes,
                                                      keys, values, count, 0, bits, scope.stream),
                      "sort"));
  *pairs = {{keys.Current(), keys.Alternate()},
            {values.Current(), values.Alternate()},
            pairs->temporary,
            pairs->temporary_bytes};
  return BW_OK;
}

bw_status select_positions(int64_t *positions, const bw_tensor *mask) {
  int64_t length = mask->shape[0], *chosen = nullptr;
  BW_REQUIRE(CUB_VERSION >= 200800 || length <= INT32_MAX,
             "a mask of 2^31 elements or more needs a build with CUDA 12.9 or later");
  scratch owner;
  BW_TRY(owner.allocate(&chosen, mask->device, 1));
  is_true choose = {static_cast<const uint8_t *>(mask->data), mask->strides[0]};
  return call_twice(mask->device, "select", [&](void *temporary, size_t &bytes, cudaStream_t on) {
    return cub::DeviceSelect::If(temporary, bytes, thrust::counting_iterator<int64_t>(0), positions,
                                 chosen, length, choose, on);
  });
}

/* A run is a sector of memory, so that a thread waits for one load in each. */
bw_status find_sum(both_sums *sums, const bw_tensor *x, bw_dtype type) {
  constexpr int SECTOR_BYTES = 32;
  run_sums sum_of = {x->data,  x->strides[0], x->shape[0], SECTOR_BYTES / bw_size_of(x->dtype),
                     x->dtype, type};
  auto runs = thrust::make_transform_iterator(thrust::counting_iterator<int64_t>(0), sum_of);
  int64_t count = bw_divide_up(sum_of.length, sum_of.run_length);
  return call_twice(x->device, "reduce", [&](void *temporary, size_t &bytes, cudaStream_t on) {
    return cub::DeviceReduce::Reduce(temporary, bytes, runs, sums, count, join(), both_sums{}, on);
  });
}

} // namespace binwise
