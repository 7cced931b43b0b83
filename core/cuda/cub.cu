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
  __host__ __device__ extreme_keys operator()(extreme_keys a, extreme_keys b) const {
    return {bw_min(a.least, b.least), bw_max(a.greatest, b.greatest), a.has_nan | b.has_nan};
  }
};

/* Some neighbouring elements, to be read as `type`. Each run is one of CUB's items. */
struct run {
  const void *data;
  int64_t stride;
  int length;
  bw_dtype dtype, type;

  __device__ bw_wide operator[](int i) const { return bw_load_as(type, dtype, data, i * stride); }
};

/* These are calls, because CUB would have a dozen copies of each. */
__device__ __noinline__ both_sums reduce_run(run x, both_sums total) {
#pragma unroll 1
  for (int i = 0; i < x.length; i++) {
    if (bw_is_float(x.type))
      total.real = bw_add_term(total.real, x[i].real);
    else
      total.integer += (uint64_t)x[i].integer;
  }
  return total;
}

__device__ __noinline__ extreme_keys reduce_run(run x, extreme_keys total) {
#pragma unroll 1
  for (int i = 0; i < x.length; i++) {
    bw_wide value = x[i];
    int64_t key = extreme_keys::key_of(x.type, value);
    if (bw_test(BW_IS_NAN, x.type, value, value))
      total.has_nan = 1;
    else
      total = join()(total, {key, key, 0});
  }
  return total;
}

template <typename Result> struct numbered_runs {
  run first;
  int64_t length;
  Result empty;

  __device__ Result operator()(int64_t number) const {
    run own = first;
    int64_t start = number * first.length;
    own.data = static_cast<const char *>(own.data) + start * own.stride * bw_size_of(own.dtype);
    own.length = (int)bw_min(own.length, length - start);
    return reduce_run(own, empty);
  }
};

/* A run is a sector of memory, so that a thread waits for one load in each. */
template <typename Result>
bw_status reduce_runs(Result *result, Result empty, const bw_tensor *x, bw_dtype type) {
  constexpr int SECTOR_BYTES = 32;
  run first = {x->data, x->strides[0], SECTOR_BYTES / (int)bw_size_of(x->dtype), x->dtype, type};
  auto runs = thrust::make_transform_iterator(thrust::counting_iterator<int64_t>(0),
                                              numbered_runs<Result>{first, x->shape[0], empty});
  int64_t count = bw_divide_up(x->shape[0], first.length);
  return call_twice(x->device, "reduce", [&](void *temporary, size_t &bytes, cudaStream_t on) {
    return cub::DeviceReduce::Reduce(temporary, bytes, runs, result, count, join(), empty, on);
  });
}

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

bw_status find_sum(both_sums *sums, const bw_tensor *x, bw_dtype type) {
  return reduce_runs(sums, both_sums{}, x, type);
}

bw_status find_extremes(extreme_keys *keys, const bw_tensor *x) {
  return reduce_runs(keys, extreme_keys::none(x->dtype), x, bw_widest(x->dtype));
}

} // namespace binwise
