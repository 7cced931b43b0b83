/* Growing an axis to hold a tensor of values, before they are counted. */
#include "axis/category.h"
#include "hist/slots.h"

enum { FIRST_CHUNK = 1 << 8, LONGEST_CHUNK = 1 << 14 };

static bw_status grow_in_place(const bw_axis **axis, bw_dtype type, const void *values, int64_t n) {
  const bw_axis *grown;
  BW_TRY((*axis)->kind->grow(&grown, *axis, type, values, n));
  bw_replace_axis(axis, grown);
  return BW_OK;
}

static bool has_every_integer(const bw_axis *axis, int64_t least, int64_t greatest) {
  if ((uint64_t)greatest - (uint64_t)least >= (uint64_t)axis->bins) return false;
  for (int64_t i = 0; i <= greatest - least; i++)
    if (bw_category_slot(axis, &(bw_value){.number = bw_integer(least + i)}) > axis->bins)
      return false;
  return true;
}

/* Chunks start short, because ids tend to have all appeared early. */
static bw_status grow_on_host(const bw_axis **axis, const bw_tensor *x) {
  int64_t count = bw_numel(x), length = FIRST_CHUNK;
  BW_LOCAL(flat);
  BW_TRY(bw_reshape(&flat, x, 1, &count));
  bool is_category = (*axis)->kind->is_unordered;
  bw_extremes ids = {0};
  int64_t bins_when_checked = -1;
  if (is_category && count > 0) BW_TRY(bw_cpu_backend.extremes(&ids, x));
  for (int64_t start = 0; start < count;) {
    if (is_category && (*axis)->bins > bins_when_checked &&
        has_every_integer(*axis, ids.least.integer, ids.greatest.integer))
      break;
    bins_when_checked = (*axis)->bins;
    bw_tensor chunk = flat;
    bw_narrow(&chunk, 0, start, bw_min(length, count - start));
    BW_LOCAL(values);
    BW_TRY(bw_as_contiguous(&values, &chunk, bw_widest(x->dtype)));
    BW_TRY(grow_in_place(axis, values.dtype, values.data, chunk.shape[0]));
    start += length;
    length = bw_min(2 * length, LONGEST_CHUNK);
  }
  return BW_OK;
}

static bw_status grow_by_copy(const bw_axis **axis, const bw_tensor *x) {
  BW_LOCAL(on_host);
  BW_TRY(bw_to_device(&on_host, x, BW_CPU));
  return grow_on_host(axis, &on_host);
}

/* Leaves those of the values that a category axis does not have. */
static bw_status drop_known(bw_tensor *values, const bw_axis *axis) {
  BW_LOCAL(slots);
  BW_LOCAL(overflow);
  BW_LOCAL(is_new);
  BW_LOCAL(kept);
  BW_TRY(bw_slots_of_values(&slots, axis, values));
  BW_TRY(bw_constant(&overflow, bw_integer(axis->bins + 1), slots.dtype, slots.device));
  BW_TRY(bw_binary(&is_new, BW_EQUAL, &slots, &overflow));
  BW_TRY(bw_masked_select(&kept, values, &is_new));
  bw_release(values);
  return bw_give(values, &kept);
}

/* The first of the new values go to the host, which tends to leave few others new. */
static bw_status grow_by_new_categories(const bw_axis **axis, const bw_tensor *x) {
  BW_LOCAL(rest);
  bw_share(&rest, x);
  for (int64_t length = LONGEST_CHUNK;; length *= 4) {
    BW_TRY(drop_known(&rest, *axis));
    if (rest.shape[0] <= length) return grow_by_copy(axis, &rest);
    bw_tensor first = rest;
    bw_narrow(&first, 0, 0, length);
    BW_TRY(grow_by_copy(axis, &first));
  }
}

bw_status bw_grow_by_all(const bw_axis **axis, const bw_tensor *x) {
  bool is_category = (*axis)->kind->is_unordered;
  return (is_category && x->device != BW_CPU ? grow_by_new_categories : grow_by_copy)(axis, x);
}

static bw_status grow_by_extremes(const bw_axis **axis, bw_survey *found, const bw_tensor *x) {
  BW_TRY(bw_backend_of(x)->survey(found, x, (*axis)->zero));
  if (x->dtype == BW_INT64 && fmax(-found->least_finite, found->greatest_finite) >= 0x1p53)
    return bw_grow_by_all(axis, x); /* the survey has rounded them */
  double zero = found->least_size <= (*axis)->zero ? 0 : NAN;
  bw_wide extremes[] = {{.real = found->least_finite},
                        {.real = found->greatest_negative},
                        {.real = zero},
                        {.real = found->least_positive},
                        {.real = found->greatest_finite}};
  return grow_in_place(axis, BW_FLOAT64, extremes, sizeof extremes / sizeof *extremes);
}

bw_status bw_grow_to_hold(const bw_axis **axis, const bw_tensor *x, bw_survey *found) {
  return (*axis)->kind->grows_by_extremes ? grow_by_extremes(axis, found, x)
                                          : bw_grow_by_all(axis, x);
}
