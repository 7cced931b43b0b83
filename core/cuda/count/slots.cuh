/* From a value to its slot, where NaN has one of its own. The ways for ids and equal bins have no
 * branch: all the threads of a warp would pay for one that any of them takes. */
#pragma once

#include "cuda/launch.cuh"

namespace binwise {

/* The ways to find slots. Each of the structs below is one, and is made once for many values. */
enum class locating { IDS, ON_FLOAT32_EDGES, ON_FLOAT64_EDGES, IN_FLOAT64, LOOKUP, BY_ANY_METHOD };

__host__ __device__ inline locating locating_for(const bw_prepared_axis &axis) {
  if (axis.method == BW_METHOD_IDS) return locating::IDS;
  if (axis.method == BW_METHOD_LOOKUP) return locating::LOOKUP;
  bool has_float32_edges = axis.regular.edges.dtype == BW_FLOAT32;
  if (axis.type == BW_FLOAT32 && axis.regular.has_estimate)
    return has_float32_edges ? locating::ON_FLOAT32_EDGES : locating::ON_FLOAT64_EDGES;
  return has_float32_edges ? locating::BY_ANY_METHOD : locating::IN_FLOAT64;
}

/* Id is int32_t only for an axis that is prepared for that. */
template <typename Id> struct id_slots {
  using value = Id;
  Id low;
  uint32_t bins;

  __host__ __device__ explicit id_slots(const bw_prepared_axis &axis)
      : low((Id)axis.low), bins(axis.bins) {}
  __device__ uint32_t operator()(Id id) const {
    if constexpr (sizeof(Id) == sizeof(int32_t))
      return bw_narrow_id_slot(low, bins, id);
    else
      return bw_id_slot(low, bins, id);
  }
};

/* Tells the compiler the formula's dtype. Dividing by 1 takes less than asking whether to. */
__device__ inline void fix_formula(bw_edge_formula *formula, bw_dtype dtype) {
  formula->dtype = dtype;
  formula->divides = true;
}

__host__ __device__ inline float rounded_down(double x) {
#ifdef __CUDA_ARCH__
  return __double2float_rd(x);
#else
  return (float)x > x ? nextafterf((float)x, -INFINITY) : (float)x;
#endif
}

/* The estimate is the slot or the one after, so comparing with one edge settles it. The CPU does
 * that only in the guard band; here some thread of a warp would nearly always be in it. */
template <bw_dtype EDGE_DTYPE> struct float32_slots {
  using value = float;
  float scale, offset, in_first_bin, in_last_bin, greatest;
  bw_edge_formula edges;
  int32_t fraction_bits;
  uint32_t nan_slot;

  __host__ __device__ explicit float32_slots(const bw_prepared_axis &axis)
      : edges(axis.regular.edges), fraction_bits(axis.regular.fraction_bits),
        nan_slot(bw_nan_slot(axis.bins)) {
    const bw_regular_bins &bins = axis.regular;
    double one = 2 * bins.least_estimate;
    scale = (float)bins.estimate_scale;
    offset = (float)bins.estimate_offset;
    in_first_bin = (float)(bins.least_estimate + one);
    in_last_bin = (float)(bins.greatest_estimate - one);
    greatest = rounded_down(bins.greatest);
  }

  __device__ uint32_t operator()(float x) const {
    float estimate = fminf(fmaxf(fmaf(x, scale, offset), in_first_bin), in_last_bin);
    int32_t bin = ((int32_t)estimate >> fraction_bits) - 1;
    bw_edge_formula formula = edges;
    fix_formula(&formula, EDGE_DTYPE);
    double edge = bw_formula_edge(&formula, bin);
    float threshold = EDGE_DTYPE == BW_FLOAT32 ? (float)edge : __double2float_ru(edge);
    uint32_t slot = (uint32_t)bin + (x >= threshold) + (x > greatest);
    return isnan(x) ? nan_slot : slot;
  }
};

struct float64_slots {
  using value = double;
  bw_regular_bins bins;

  __device__ explicit float64_slots(const bw_prepared_axis &axis) : bins(axis.regular) {
    fix_formula(&bins.edges, BW_FLOAT64);
  }
  __device__ uint32_t operator()(double x) const {
    uint32_t slot = bw_exact_slot(&bins, x);
    /* Unlike isnan, this test vanishes where x has come from an integer. */
    bool is_nan = bw_test(BW_IS_NAN, BW_FLOAT64, wide_real(x), wide_real(x));
    return is_nan ? bw_nan_slot((uint32_t)bins.bins) : slot;
  }
};

template <typename Real> struct lookup_slots {
  using value = Real;
  const bw_prepared_axis &axis;

  __device__ explicit lookup_slots(const bw_prepared_axis &given) : axis(given) {}
  __device__ uint32_t operator()(Real x) const {
    uint32_t slot =
        bw_lookup_slot(&axis.lookup, sizeof x == 4 ? BW_FLOAT32 : BW_FLOAT64, wide_real(x));
    return isnan(x) ? bw_nan_slot(axis.bins) : slot;
  }
};

/* x has the axis's type. This is a call, as the kernels would have many copies of it. */
inline __device__ __noinline__ uint32_t slot_by_any_method(const bw_prepared_axis &axis,
                                                           bw_wide x) {
  if (bw_test(BW_IS_NAN, axis.type, x, x)) return bw_nan_slot(axis.bins);
  return bw_slot(&axis, axis.method, axis.type, x);
}

__device__ inline uint32_t slot_at(const bw_prepared_axis &axis, bw_dtype dtype, const void *data,
                                   int64_t offset) {
  return slot_by_any_method(axis, bw_load_as(axis.type, dtype, data, offset));
}

/* Makes an axis that has a look-up table use a copy of it on the device. */
inline bw_status upload_lookup(bw_prepared_axis *axis, scratch *owner, int device) {
  if (axis->method != BW_METHOD_LOOKUP) return BW_OK;
  bw_lookup_table *table = &axis->lookup;
  const char *host = static_cast<const char *>(table->thresholds), *copy = nullptr;
  BW_TRY(owner->upload(&copy, device, host, (int64_t)table->bytes));
  table->buckets = reinterpret_cast<const uint32_t *>(
      copy + (reinterpret_cast<const char *>(table->buckets) - host));
  table->thresholds = copy;
  return BW_OK;
}

} // namespace binwise
