/* Fills that differ only in their weights, as the variations of an analysis do. */
#include "hist/lazy_points.h"

/* A larger table would leave the cache, and gain little. */
enum { MOST_BUNDLED_CELLS = 1 << 14 };

static bool can_be_bundled(const bw_lazy_fill *fill) {
  for (int k = 0; k < fill->h->axis_count; k++) {
    const bw_axis_kind *kind = fill->h->axes[k]->kind;
    if (kind->grow || !kind->edge || fill->points->dictionaries[k]) return false;
  }
  return fill->weights && fill->cell == &bw_weighted_cell &&
         bw_numel(&fill->h->table.first) <= MOST_BUNDLED_CELLS;
}

static bool are_equal_axes(const bw_axis *a, const bw_axis *b) {
  if (a->kind != b->kind || a->bins != b->bins || a->flags != b->flags ||
      a->edge_dtype != b->edge_dtype)
    return false;
  for (int64_t i = 0; a != b && i <= a->bins; i++)
    if (a->kind->edge(a, i).integer != b->kind->edge(b, i).integer) return false;
  return true;
}

/* A column holds the points of one filter, so equal columns have equal filters too. */
static bool locate_alike(const bw_lazy_fill *a, const bw_lazy_fill *b) {
  if (a->h->axis_count != b->h->axis_count) return false;
  for (int k = 0; k < a->h->axis_count; k++)
    if (a->x[k].column != b->x[k].column || !are_equal_axes(a->h->axes[k], b->h->axes[k]))
      return false;
  return true;
}

int bw_find_bundles(bw_bundle *bundles, bw_lazy_fill *fills, int count, const bw_backend *backend) {
  int found = 0;
  for (int first = 0; backend->count_with_many_weights && first < count; first++) {
    if (fills[first].is_bundled || !can_be_bundled(&fills[first])) continue;
    bw_bundle bundle = {1, {&fills[first]}};
    for (bw_lazy_fill *other = &fills[first + 1]; other < fills + count; other++) {
      if (bundle.count == BW_MOST_WEIGHTS) break;
      if (other->is_bundled || !can_be_bundled(other) || !locate_alike(&fills[first], other))
        continue;
      fills[first].is_bundled = other->is_bundled = true;
      bundle.fills[bundle.count++] = other;
    }
    if (bundle.count > 1) bundles[found++] = bundle;
  }
  return found;
}

static int64_t width_of(const bw_bundle *bundle) {
  return bw_divide_up(bundle->count, BW_WEIGHTS_AT_ONCE) * BW_WEIGHTS_AT_ONCE;
}

bw_status bw_new_bundle_sums(bw_tensor *sums, const bw_bundle *bundle) {
  int64_t shape[] = {bw_numel(&bundle->fills[0]->h->table.first), 2 * width_of(bundle)};
  return bw_zeros(sums, 2, shape, BW_FLOAT64, BW_CPU);
}

/* ---- Counting ---- */

static bool have_same_weights(const bw_bundle *a, const bw_bundle *b) {
  for (int k = 0; a->count == b->count && k < a->count; k++)
    if (a->fills[k]->weights->column != b->fills[k]->weights->column) return false;
  return a->count == b->count;
}

/* Lays the weights of each point side by side. What pads a row goes to sums that nobody reads. */
static bw_status gather_weights(bw_tensor *matrix, const bw_bundle *bundle,
                                const bw_tensor *columns) {
  int64_t shape[] = {columns[bundle->fills[0]->weights->column].shape[0], width_of(bundle)};
  if (!matrix->storage || matrix->shape[0] * matrix->shape[1] < shape[0] * shape[1]) {
    bw_release(matrix);
    BW_TRY(bw_zeros(matrix, 2, shape, BW_FLOAT64, BW_CPU));
  }
  bw_set_row_major(matrix, 2, shape);
  for (int k = 0; k < bundle->count; k++) {
    bw_tensor column = *matrix;
    bw_narrow(&column, 1, k, 1);
    bw_drop_dim(&column, 1);
    BW_TRY(bw_copy(&column, &columns[bundle->fills[k]->weights->column]));
  }
  return BW_OK;
}

static bw_status count_bundle(const bw_tensor *sums, const bw_bundle *bundle,
                              const bw_tensor *columns, const bw_tensor *matrix) {
  const bw_lazy_fill *first = bundle->fills[0];
  bw_tensor x[BW_MAX_DIMS];
  for (int k = 0; k < first->h->axis_count; k++) bw_borrow(&x[k], &columns[first->x[k].column]);
  return bw_count_with_many_weights(first->h, sums, x, matrix);
}

bw_status bw_count_bundles(const bw_tensor *sums, const bw_bundle *bundles, int count,
                           const bw_tensor *columns, bw_tensor *matrix) {
  for (int k = 0; k < count; k++) {
    if (k == 0 || !have_same_weights(&bundles[k], &bundles[k - 1]))
      BW_TRY(gather_weights(matrix, &bundles[k], columns));
    BW_TRY(count_bundle(&sums[k], &bundles[k], columns, matrix));
  }
  return BW_OK;
}

bw_hist bw_view_of_bundled(const bw_bundle *bundle, const bw_tensor *sums, int k) {
  bw_hist view = *bundle->fills[k]->h;
  bw_tensor *cells = &view.table.first, slots = *cells;
  *cells = *sums;
  cells->data = bw_address(sums, k);
  bw_set_row_major(cells, slots.ndim, slots.shape);
  for (int d = 0; d < cells->ndim; d++) cells->strides[d] *= sums->shape[1];
  view.table.cell = &bw_weighted_cell;
  view.table.field_gap = width_of(bundle);
  view.entries = 0; /* which only integer counts go by */
  return view;
}
