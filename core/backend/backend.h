/* What ops/ asks of a device. The arguments are already checked, broadcast and on that device, any
 * strides are allowed unless an entry says otherwise, and no input is empty. */
#pragma once

#include "backend/axis.h"
#include "device/device.h"
#include "tensor/arithmetic.h"

/* Collects the ids that fell outside an id axis, so that a table can be sized by a guess and grown
 * afterwards. Only the CPU takes one. */
typedef struct {
  int64_t *ids;
  int64_t capacity;
  int64_t count; /* above `capacity` if some were not kept */
} bw_spill;

/* One counting job: every histogram, bincount and accumulator becomes one of these. */
typedef struct {
  int axis_count;
  const bw_axis *axes;
  const bw_tensor *x;       /* one for each axis, all of one shape */
  const bw_tensor *weights; /* of that shape, or NULL */
  int line_dims;            /* 0, or all but the last, which needs one axis and no squares */
  bool flow;
  bool overwrite;           /* `table` comes uncleared, so that the back end can clear it its way */
  const bw_tensor *table;   /* contiguous [lines..., cells...]; int64, or float64 with weights */
  const bw_tensor *squares; /* a second table, for squared weights, or NULL */
  bw_spill *spill;          /* or NULL */
} bw_plan;

typedef struct {
  /* Casts x into `out`. Integers wrap; floats are known to fit. */
  bw_status (*convert)(const bw_tensor *out, const bw_tensor *x);
  /* The same into an integer dtype, leaving `out` unfinished if a value does not fit. */
  bw_status (*convert_if_fits)(bool *fits, const bw_tensor *out, const bw_tensor *x);
  /* `type` is the dtype that a and b are promoted to. A unary op gets its operand twice. */
  bw_status (*map)(const bw_tensor *out, bw_op op, bw_dtype type, const bw_tensor *a,
                   const bw_tensor *b);
  bw_status (*choose)(const bw_tensor *out, const bw_tensor *mask, const bw_tensor *a,
                      const bw_tensor *b);
  /* Writes the edges into a contiguous float32 or float64 tensor. */
  bw_status (*space)(const bw_tensor *out, const bw_spacing *spacing);
  bw_status (*extremes)(bw_extremes *found, const bw_tensor *x);
  /* Reduces the dimensions of x that follow those of the contiguous `out`, in int64 or float64 as
   * `type` says. Never BW_MEAN. */
  bw_status (*reduce)(const bw_tensor *out, bw_reduction reduction, bw_dtype type,
                      const bw_tensor *x);
  /* Along the last dimension. */
  bw_status (*cumsum)(const bw_tensor *out, const bw_tensor *x);
  /* `lines` has index's shape and is the start of each element's line; an index steps by `stride`.
   * `values` has the dtype of `lines`. */
  bw_status (*scatter)(const bw_tensor *lines, int dim, int64_t length, int64_t stride,
                       const bw_tensor *index, const bw_tensor *values, bw_put put);
  bw_status (*gather)(const bw_tensor *out, const bw_tensor *lines, int64_t stride,
                      const bw_tensor *index);
  /* The contiguous `out` has room for exactly the chosen elements. */
  bw_status (*compress)(const bw_tensor *out, const bw_tensor *x, const bw_tensor *mask);
  /* `sorted` is contiguous int64 or float64, and may be empty. */
  bw_status (*search)(const bw_tensor *out, const bw_tensor *sorted, const bw_tensor *x,
                      bool right);
  /* Adds into the plan's tables, and leaves them alone if it fails. */
  bw_status (*count)(const bw_plan *plan);
} bw_backend;

extern const bw_backend bw_cpu_backend, bw_cuda_backend;

static inline const bw_backend *bw_backend_of(const bw_tensor *t) {
  return t->device == BW_CPU ? &bw_cpu_backend : &bw_cuda_backend;
}

/* Whether values of the dtype `from`, with these extremes, can all be cast to the integer `to`. */
bool bw_extremes_fit(const bw_extremes *found, bw_dtype from, bw_dtype to);
