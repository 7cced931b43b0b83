/* Scatter. Floats add in float64 and round once, and integers add exactly or not at all. Both are
 * done in a 64-bit copy of the destination, or of the elements that are named. */
#include "ops/ops.h"

/* Sorting one index costs about as much as copying this many elements there and back. */
enum { ELEMENTS_PER_INDEX = 64, ELEMENTS_ALWAYS_COPIED = 1 << 12 };

/* The index is checked, not empty, and expanded to t's shape on the other dimensions. The values do
 * not overlap t, and have its dtype unless they are added. */
static bw_status put_unchecked(const bw_tensor *t, const bw_tensor *index, const bw_tensor *values,
                               int dim, bw_put put) {
  bw_tensor lines = bw_line_starts(t, index, dim), source = *values;
  BW_TRY(bw_broadcast_to(&source, "values", lines.ndim, lines.shape));
  return bw_backend_of(t)->scatter(&lines, dim, t->shape[dim], t->strides[dim], index, &source,
                                   put);
}

/* ---- Adding ---- */

static bw_status add_in_place(const bw_tensor *t, const bw_tensor *index, const bw_tensor *values,
                              int dim) {
  BW_LOCAL(source);
  BW_TRY(bw_prepare_source(&source, values, t));
  return put_unchecked(t, index, &source, dim, BW_PUT_ADD);
}

static bw_status add_to_copy(bw_tensor *sums, bw_dtype type, const bw_tensor *t,
                             const bw_tensor *index, const bw_tensor *values, int dim) {
  BW_LOCAL(copy);
  BW_TRY(bw_convert(&copy, t, type));
  BW_TRY(put_unchecked(&copy, index, values, dim, BW_PUT_ADD));
  return bw_give(sums, &copy);
}

/* Whether the sums fit t's dtype even if all the values of a line go to one element. */
static bw_status surely_fit(bool *fit, const bw_tensor *t, const bw_tensor *values,
                            int64_t length) {
  bw_scalar held[2], added[2];
  bool has_nan;
  BW_TRY(bw_bounds(&held[0], &held[1], &has_nan, t));
  BW_TRY(bw_bounds(&added[0], &added[1], &has_nan, values));
  *fit = true;
  for (int end = 0; end < 2; end++) {
    bw_scalar reach = bw_integer(0);
    *fit = *fit && bw_fits(&added[end], t->dtype) &&
           !__builtin_mul_overflow(added[end].integer, length, &reach.integer) &&
           !__builtin_add_overflow(held[end].integer, reach.integer, &reach.integer) &&
           bw_fits(&reach, t->dtype);
  }
  return BW_OK;
}

static bw_status add_integers(const bw_tensor *t, const bw_tensor *index, const bw_tensor *values,
                              int dim) {
  bool fit, could_wrap;
  BW_TRY(surely_fit(&fit, t, values, index->shape[dim]));
  if (fit) return add_in_place(t, index, values, dim);

  BW_LOCAL(sums);
  BW_LOCAL(estimates);
  BW_TRY(add_to_copy(&sums, BW_INT64, t, index, values, dim));
  BW_TRY(bw_sums_could_wrap(&could_wrap, values, index->shape[dim]));
  if (could_wrap || t->dtype == BW_INT64) {
    BW_TRY(add_to_copy(&estimates, BW_FLOAT64, t, index, values, dim));
    BW_TRY(bw_check_not_wrapped("sum", &sums, &estimates));
  }
  return bw_copy(t, &sums);
}

static bw_status add_through_copy(const bw_tensor *t, const bw_tensor *index,
                                  const bw_tensor *values, int dim) {
  BW_LOCAL(wide);
  if (bw_is_float(t->dtype)) {
    BW_TRY(add_to_copy(&wide, BW_FLOAT64, t, index, values, dim));
    return bw_copy(t, &wide);
  }
  if (!bw_is_float(values->dtype)) return add_integers(t, index, values, dim);
  BW_TRY(bw_cast(&wide, values, BW_INT64));
  return add_integers(t, index, &wide, dim);
}

/* ---- Adding a few values to a large destination ---- */

/* For each index, the offset of its element from the element at `lowest`. */
static bw_status find_offsets(bw_tensor *offsets, const bw_tensor *t, const bw_tensor *index,
                              int dim, int64_t lowest) {
  bw_tensor first_slice = *t;
  first_slice.shape[dim] = 1;
  BW_LOCAL(starts_on_host);
  BW_TRY(bw_empty(&starts_on_host, t->ndim, first_slice.shape, BW_INT64, BW_CPU));
  for (int64_t line = 0, lines = bw_numel(&first_slice); line < lines; line++)
    ((int64_t *)starts_on_host.data)[line] = bw_offset_at(&first_slice, line) - lowest;

  BW_LOCAL(starts);
  BW_LOCAL(stride);
  BW_LOCAL(steps);
  BW_TRY(bw_to_device(&starts, &starts_on_host, t->device));
  BW_TRY(bw_constant(&stride, bw_integer(t->strides[dim]), BW_INT64, t->device));
  BW_TRY(bw_binary(&steps, BW_MULTIPLY, index, &stride));
  return bw_binary(offsets, BW_ADD, &starts, &steps);
}

static bw_status flattened(bw_tensor *out, const bw_tensor *t) {
  return bw_reshape(out, t, 1, &(int64_t){bw_numel(t)});
}

/* Gathers the named elements, adds to those, and puts them back. An element that is named several
 * times takes all its values at the first of its places among them. */
static bw_status add_to_named(const bw_tensor *t, const bw_tensor *index, const bw_tensor *values,
                              int dim) {
  int64_t lowest, highest;
  bw_reach(t, &lowest, &highest);
  bw_tensor memory = *t, expanded = *values;
  memory.data = bw_address(t, lowest);
  bw_set_row_major(&memory, 1, &(int64_t){highest - lowest + 1});
  BW_TRY(bw_broadcast_to(&expanded, "values", index->ndim, index->shape));

  BW_LOCAL(shaped_offsets);
  BW_LOCAL(offsets);
  BW_LOCAL(sorted);
  BW_LOCAL(places);
  BW_TRY(find_offsets(&shaped_offsets, t, index, dim, lowest));
  BW_TRY(flattened(&offsets, &shaped_offsets));
  BW_TRY(bw_sort(&sorted, &offsets, 0, false));
  BW_TRY(bw_searchsorted(&places, &sorted, &offsets, false));

  BW_LOCAL(terms);
  BW_LOCAL(named);
  BW_LOCAL(sums);
  BW_TRY(flattened(&terms, &expanded));
  BW_TRY(bw_take(&named, &memory, &sorted, 0));
  BW_TRY(add_through_copy(&named, &places, &terms, 0));
  BW_TRY(bw_take(&sums, &named, &places, 0));
  return put_unchecked(&memory, &offsets, &sums, 0, BW_PUT_ASSIGN);
}

static bw_status add(const bw_tensor *t, const bw_tensor *index, const bw_tensor *values, int dim) {
  if (t->dtype == BW_FLOAT64 || t->dtype == BW_BOOL) return add_in_place(t, index, values, dim);
  bool names_few = (bw_numel(t) - ELEMENTS_ALWAYS_COPIED) / ELEMENTS_PER_INDEX > bw_numel(index);
  return (names_few ? add_to_named : add_through_copy)(t, index, values, dim);
}

bw_status bw_scatter(const bw_tensor *t, const bw_tensor *index, const bw_tensor *values, int dim,
                     bw_put put) {
  BW_REQUIRE((unsigned)put <= BW_PUT_MAX, "put must be a bw_put, got %d", (int)put);
  BW_TRY(bw_check_writable(t));
  BW_TRY(bw_check_device("values", values, t->device));
  BW_TRY(bw_check_index(t, index, dim));

  BW_LOCAL(index_copy);
  BW_LOCAL(own_values);
  if (bw_may_overlap(index, t)) {
    BW_TRY(bw_convert(&index_copy, index, index->dtype));
    index = &index_copy;
  }
  bw_tensor lines = bw_line_starts(t, index, dim), offsets = *index, expanded = *values;
  BW_TRY(bw_broadcast_to(&offsets, "index", lines.ndim, lines.shape));
  BW_TRY(bw_broadcast_to(&expanded, "values", lines.ndim, lines.shape));
  if (bw_numel(&lines) == 0) return BW_OK;
  if (put == BW_PUT_ADD) return add(t, &offsets, values, dim);
  BW_TRY(bw_prepare_source(&own_values, values, t));
  return put_unchecked(t, &offsets, &own_values, dim, put);
}
