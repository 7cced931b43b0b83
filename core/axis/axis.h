/* Axes, and what a kind of axis has to provide. docs/architecture.md walks through adding one. */
#pragma once

#include "axis/prepared.h"
#include "tensor/tensor.h"

/* When preparing pays for itself. Each back end, and each instruction set, has its own numbers. */
typedef struct {
  int64_t buckets_per_bin, most_cached_buckets; /* in a look-up table */
  int64_t values_for_a_tree, values_per_split_edge;
} bw_axis_tuning;

/* The values that an axis is to be prepared for. */
typedef struct {
  bw_dtype dtype;
  int64_t count;
  const bw_axis_tuning *tuning;
} bw_workload;

/* Values come to a kind as int64 or float64, as `type` says. Only `name` and `index` are needed. */
typedef struct {
  const char *name;
  /* The slot of each value, as prepared.h numbers them. NaN may get any. */
  void (*index)(const bw_axis *axis, bw_dtype type, const bw_wide *values, int n, uint32_t *slots);
  /* Edge i, of bins + 1. Quantiles, density and rebinning need edges. */
  bw_wide (*edge)(const bw_axis *axis, int64_t i);
  /* Opts in to one of the fast methods of prepared.h, for all values of the workload's dtype. */
  bw_status (*prepare)(bw_prepared_axis *prepared, const bw_axis *axis, const bw_workload *load);

  /* Its bins are categories, and it has no underflow. */
  bool is_unordered;

  /* An axis never changes, so one that grows is replaced. It has all four of these. The first three
   * give a new reference, which is to `axis` itself if that will do. `join` and `bin_after_growth`
   * alone let it merge with axes whose bins are in other places. */
  bw_status (*grow)(const bw_axis **grown, const bw_axis *axis, bw_dtype type,
                    const bw_wide *values, int64_t n);
  bw_status (*join)(const bw_axis **joined, const bw_axis *axis, const bw_axis *other);
  bw_status (*undo_growth)(const bw_axis **emptied, const bw_axis *axis);
  /* The bin of `grown` that takes over a bin of `axis`. Several may go to one. `run` comes as 1,
   * and may be raised to how many bins from this one stay neighbours. */
  int64_t (*bin_after_growth)(const bw_axis *axis, int64_t bin, const bw_axis *grown, int64_t *run);
  /* Then `grow` is shown only the extremes of each sign, and a zero, which threads can find. */
  bool grows_by_extremes;
} bw_axis_kind;

enum { BW_KEPT_UPLOADS = 2 };

/* The start of a shared axis's allocation. Threads change it atomically. The kind's struct follows,
 * aligned for any member. */
typedef struct __attribute__((aligned(16))) {
  int64_t references;
  bw_prepared_axis *prepared[BW_FLOAT64 + 1]; /* by dtype */
  /* For a kind that grows by appending to arrays that another axis holds: NULL or a reference to
   * that, and whether an axis has already grown from this one in that way. */
  const bw_axis *lender;
  bool has_been_extended;
  /* Each is NULL, or a table that a GPU needs to fill this axis, on the host and then on that GPU.
   */
  bw_tensor *uploads[BW_KEPT_UPLOADS];
} bw_axis_sharing;

/* The first member of each kind's own struct. */
struct bw_axis {
  const bw_axis_kind *kind;
  int64_t bins;
  bw_dtype edge_dtype; /* int64, float64, or float32 widened to float64 */
  int flags;
  bool is_discrete; /* each bin stands for one integer, its left edge */
  /* 0, or the slot of a bin that holds only sizes up to `zero`, however far its edges reach. */
  uint32_t zero_slot;
  double zero;
  /* NULL for an axis on the stack, which serves one call. */
  bw_axis_sharing *sharing;
};

void bw_free_upload(bw_tensor *upload);

static inline void bw_release_local_axis(const bw_axis **axis) { bw_axis_release(*axis); }

/* Declares a reference that is released when its scope ends, so that BW_TRY may return anywhere. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration cannot have them */
#define BW_LOCAL_AXIS(name)                                                                        \
  __attribute__((cleanup(bw_release_local_axis))) const bw_axis *name = NULL
/* NOLINTEND(bugprone-macro-parentheses) */

/* Releases a reference, and takes over another in its place. */
static inline void bw_replace_axis(const bw_axis **axis, const bw_axis *other) {
  bw_axis_release(*axis);
  *axis = other;
}

/* Gives another reference as a result. */
static inline bw_status bw_give_axis(const bw_axis **out, const bw_axis *axis) {
  *out = bw_axis_share(axis);
  return BW_OK;
}

/* Whether an axis that grows has a bin for the value, which its edges put in this slot. */
static inline bool bw_bin_holds(const bw_axis *axis, uint32_t slot, double value) {
  return slot - 1 < axis->bins && (slot != axis->zero_slot || fabs(value) <= axis->zero);
}

/* Makes a shared axis from a kind's struct of `bytes`. `room` for that many more bytes follows the
 * struct, and may be written until the axis is used. */
bw_status bw_copy_axis(bw_axis **out, const bw_axis *axis, size_t bytes, size_t room);

/* Prepares an axis by the fastest method that it has. A shared axis does that once for each dtype,
 * and keeps the result. Either way, call bw_forget_prepared after a success. */
bw_status bw_prepare_axis(bw_prepared_axis *prepared, const bw_axis *axis, const bw_workload *load);
void bw_forget_prepared(const bw_prepared_axis *prepared, const bw_axis *axis);
/* Prepares it for the generic method, which needs no memory. */
void bw_prepare_generic(bw_prepared_axis *prepared, const bw_axis *axis, bw_dtype dtype);

/* What a shared axis keeps for a dtype, or NULL if it has not been prepared for that. */
static inline const bw_prepared_axis *bw_kept_prepared(const bw_axis *axis, bw_dtype dtype) {
  return __atomic_load_n(&axis->sharing->prepared[dtype], __ATOMIC_ACQUIRE);
}

/* NULL if there is no memory for it. */
const bw_prepared_axis *bw_prepare_and_keep(const bw_axis *axis, bw_dtype dtype,
                                            const bw_axis_tuning *tuning);

/* The slot of one value by the generic method, where NaN has a slot of its own. */
uint32_t bw_flow_slot_of(const bw_axis *axis, const bw_scalar *value);

/* Refuses a result of more than bw_max_bins(). A double, so that products cannot overflow. */
bw_status bw_check_bin_limit(const char *cause, double bins);
/* Checks the number of bins of a new axis. */
bw_status bw_check_bin_count(int64_t bins);
