/* An axis of the specs' own, which shows all that a new kind needs. It grows to hold integers, in
 * bins whose width is a power of two, and doubles that width rather than pass MOST_BINS. */
#include "own_kinds.h"

enum { MOST_BINS = 64 };

typedef struct {
  bw_axis axis;
  int shift;     /* a bin is 2^shift wide */
  int64_t first; /* the first bin starts at first * 2^shift */
} doubling_axis;

static const doubling_axis *own(const bw_axis *axis) { return (const doubling_axis *)axis; }
static int64_t least_of(const bw_axis *axis) {
  return own(axis)->first * (1LL << own(axis)->shift);
}
static int64_t greatest_of(const bw_axis *axis) {
  return least_of(axis) + (axis->bins << own(axis)->shift) - 1;
}

static int64_t whole(bw_dtype type, bw_wide value) {
  return type == BW_INT64 ? value.integer : (int64_t)floor(fmax(-0x1p60, fmin(value.real, 0x1p60)));
}

static void index_values(const bw_axis *axis, bw_dtype type, const bw_wide *values, int n,
                         uint32_t *slots) {
  for (int i = 0; i < n; i++)
    slots[i] = bw_id_slot(own(axis)->first, (uint32_t)axis->bins,
                          whole(type, values[i]) >> own(axis)->shift);
}

/* An axis that holds the bins of `axis` and the given values, at this shift or a larger one. */
static bw_status cover(const bw_axis **out, const bw_axis *axis, int64_t least, int64_t greatest,
                       int shift) {
  if (axis->bins > 0) {
    least = bw_min(least, least_of(axis));
    greatest = bw_max(greatest, greatest_of(axis));
  }
  doubling_axis grown = *own(axis);
  grown.shift = (int)bw_max(shift, grown.shift);
  if (least <= greatest) {
    while ((greatest >> grown.shift) - (least >> grown.shift) >= MOST_BINS) grown.shift++;
    grown.first = least >> grown.shift;
    grown.axis.bins = (greatest >> grown.shift) - grown.first + 1;
  }
  if (grown.axis.bins != axis->bins || grown.shift != own(axis)->shift)
    return bw_copy_axis((bw_axis **)out, &grown.axis, sizeof grown, 0);
  *out = bw_axis_share(axis);
  return BW_OK;
}

static bw_status grow(const bw_axis **grown, const bw_axis *axis, bw_dtype type,
                      const bw_wide *values, int64_t n) {
  int64_t least = INT64_MAX, greatest = INT64_MIN;
  for (int64_t i = 0; i < n; i++) {
    if (type != BW_INT64 && !isfinite(values[i].real)) continue;
    least = bw_min(least, whole(type, values[i]));
    greatest = bw_max(greatest, whole(type, values[i]));
  }
  return cover(grown, axis, least, greatest, 0);
}

static bw_status join(const bw_axis **joined, const bw_axis *axis, const bw_axis *other) {
  if (other->bins == 0) return cover(joined, axis, INT64_MAX, INT64_MIN, 0);
  return cover(joined, axis, least_of(other), greatest_of(other), own(other)->shift);
}

static bw_status undo_growth(const bw_axis **emptied, const bw_axis *axis) {
  return new_doubling_axis(emptied);
}

static int64_t bin_after_growth(const bw_axis *axis, int64_t bin, const bw_axis *grown,
                                int64_t *run) {
  return ((own(axis)->first + bin) >> (own(grown)->shift - own(axis)->shift)) - own(grown)->first;
}

static const bw_axis_kind kind = {.name = "doubling",
                                  .index = index_values,
                                  .grow = grow,
                                  .join = join,
                                  .undo_growth = undo_growth,
                                  .bin_after_growth = bin_after_growth};

bw_status new_doubling_axis(const bw_axis **out) {
  doubling_axis empty = {.axis = {.kind = &kind}};
  return bw_copy_axis((bw_axis **)out, &empty.axis, sizeof empty, 0);
}
