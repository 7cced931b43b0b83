/* Sharing axes, and keeping what has been prepared for them. */
#include "axis/axis.h"

#include "base/memory.h"
#include "tensor/scalar.h"

bw_status bw_copy_axis(bw_axis **out, const bw_axis *axis, size_t bytes, size_t room) {
  BW_REQUIRE(
      (unsigned)axis->flags <= BW_CLOSED_OUTWARD,
      "flags must be made of BW_CLOSED_RIGHT and BW_OPEN_END, or be BW_CLOSED_OUTWARD, got %d",
      axis->flags);
  void *memory;
  BW_TRY(bw_allocate(&memory, sizeof *axis->sharing + bytes + room, false));
  bw_axis_sharing *sharing = memory;
  *sharing = (bw_axis_sharing){.references = 1};
  *out = memcpy(sharing + 1, axis, bytes);
  (*out)->sharing = sharing;
  return BW_OK;
}

const bw_axis *bw_axis_share(const bw_axis *axis) {
  if (axis->sharing) __atomic_add_fetch(&axis->sharing->references, 1, __ATOMIC_RELAXED);
  return axis;
}

static void free_arrays(const bw_prepared_axis *prepared) {
  if (prepared->method == BW_METHOD_LOOKUP) bw_free((void *)prepared->lookup.thresholds);
}

static void free_kept(bw_prepared_axis *prepared) {
  if (prepared) free_arrays(prepared);
  bw_free(prepared);
}

void bw_free_upload(bw_tensor *upload) {
  for (int k = 0; upload && k < 2; k++) bw_release(&upload[k]);
  bw_free(upload);
}

void bw_axis_release(const bw_axis *axis) {
  if (!axis || !axis->sharing) return;
  if (__atomic_sub_fetch(&axis->sharing->references, 1, __ATOMIC_ACQ_REL) > 0) return;
  for (int dtype = 0; dtype <= BW_FLOAT64; dtype++) free_kept(axis->sharing->prepared[dtype]);
  for (int k = 0; k < BW_KEPT_UPLOADS; k++) bw_free_upload(axis->sharing->uploads[k]);
  bw_axis_release(axis->sharing->lender);
  bw_free(axis->sharing);
}

int64_t bw_axis_bins(const bw_axis *axis) { return axis->bins; }

int bw_axis_flags(const bw_axis *axis) { return axis->flags; }

void bw_prepare_generic(bw_prepared_axis *prepared, const bw_axis *axis, bw_dtype dtype) {
  *prepared = (bw_prepared_axis){.method = BW_METHOD_GENERIC,
                                 .type = bw_widest(dtype),
                                 .bins = (uint32_t)axis->bins,
                                 .generic = axis};
}

static bw_status prepare_anew(bw_prepared_axis *prepared, const bw_axis *axis,
                              const bw_workload *load) {
  if (axis->kind->prepare) return axis->kind->prepare(prepared, axis, load);
  bw_prepare_generic(prepared, axis, load->dtype);
  return BW_OK;
}

const bw_prepared_axis *bw_prepare_and_keep(const bw_axis *axis, bw_dtype dtype,
                                            const bw_axis_tuning *tuning) {
  bw_prepared_axis *kept = NULL, *made = bw_try_allocate(sizeof *made, false);
  if (!made || prepare_anew(made, axis, &(bw_workload){dtype, INT64_MAX, tuning}) != BW_OK) {
    bw_free(made);
    return NULL;
  }
  if (__atomic_compare_exchange_n(&axis->sharing->prepared[dtype], &kept, made, false,
                                  __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
    return made;
  free_kept(made); /* another thread was first */
  return kept;
}

bw_status bw_prepare_axis(bw_prepared_axis *prepared, const bw_axis *axis,
                          const bw_workload *load) {
  if (!axis->sharing) return prepare_anew(prepared, axis, load);
  const bw_prepared_axis *kept = bw_kept_prepared(axis, load->dtype);
  if (!kept) kept = bw_prepare_and_keep(axis, load->dtype, load->tuning);
  if (!kept) return BW_FAIL(BW_OUT_OF_MEMORY, "out of memory to prepare an axis");
  *prepared = *kept;
  return BW_OK;
}

void bw_forget_prepared(const bw_prepared_axis *prepared, const bw_axis *axis) {
  if (!axis->sharing) free_arrays(prepared);
}

uint32_t bw_flow_slot_of(const bw_axis *axis, const bw_scalar *value) {
  if (isnan(bw_nearest_real(value))) return bw_nan_slot((uint32_t)axis->bins);
  bw_wide wide = bw_wide_of(value);
  uint32_t slot;
  axis->kind->index(axis, bw_type_of(value), &wide, 1, &slot);
  return slot;
}
