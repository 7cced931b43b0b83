/* Filling several histograms in one pass over some expressions.
 *
 * Each slice of the pass fills empty histograms of its own, a batch at a time and as any caller
 * would. Those are merged in order into copies of the originals, which the copies replace last. */
#include "base/memory.h"
#include "base/tasks.h"
#include "hist/lazy_points.h"

/* A slice's tables are cleared and merged, a batch's dictionaries are searched, and the fast ways
 * to count a batch clear tables of their own. These keep all that a small part of the work.
 * Changing them changes the last bits of sums. */
enum { ROWS_PER_CELL = 4, ROWS_PER_CATEGORY = 8, CELLS_PER_BATCH_ROW = 2 };
/* Slices are merged after each round, so that their tables take about this much. */
enum { ROUND_BYTES = 4 << 20 };

bw_status bw_outline_points(bw_outlines *out, const bw_lazy_points *points, int count) {
  const bw_expr *all[BW_MAX_DIMS + 3] = {[BW_MAX_DIMS + 1] = points->weights, points->where};
  for (int k = 0; k < count; k++)
    BW_REQUIRE((all[k] = points->x[k]), "there must be %d columns of points, got %d", count, k);
  bw_tensor common = {.device = BW_CPU};
  int device = BW_CPU;
  for (int k = BW_MAX_DIMS + 2; k >= 0; k--) {
    if (all[k] && all[k]->outline.ndim > 0) common = all[k]->outline;
    if (all[k] && all[k]->has_device) device = all[k]->outline.device;
  }
  for (int k = 0; k <= BW_MAX_DIMS + 1; k++) {
    if (!all[k]) continue;
    bw_tensor *view = k < count ? &out->x[k] : &out->weights_view;
    *view = all[k]->outline.ndim > 0 ? all[k]->outline : common;
    view->dtype = all[k]->outline.dtype;
    view->device = all[k]->has_device ? all[k]->outline.device : device;
  }
  out->weights = points->weights ? &out->weights_view : NULL;
  return BW_OK;
}

typedef struct {
  int count, bundle_count;
  bw_lazy_fill *fills;
  bw_output *outputs;
  bw_bundle *bundles;
  bw_pass pass;
  bw_hist *totals; /* for each fill that is its own owner */

  /* For each slice of the present round, a histogram for each fill and sums for each bundle. */
  int64_t first_slice, round_length;
  bw_hist *partials;
  bw_tensor *bundle_sums;
} job;

static void release_round(job *work) {
  for (int64_t k = 0; work->partials && k < work->round_length * work->count; k++) {
    bw_release_hist(&work->partials[k]);
    work->partials[k].axis_count = 0;
  }
  for (int64_t k = 0; work->bundle_sums && k < work->round_length * work->bundle_count; k++)
    bw_release(&work->bundle_sums[k]);
}

static void free_job(job *work) {
  release_round(work);
  for (int k = 0; work->totals && k < work->count; k++) bw_release_hist(&work->totals[k]);
  bw_free_pass(&work->pass);
  void *arrays[] = {work->fills,  work->outputs,  work->bundles,
                    work->totals, work->partials, work->bundle_sums};
  for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++) bw_free(arrays[k]);
}

#define ALLOCATE_ZEROED(array, count)                                                              \
  bw_allocate((void **)&(array), (size_t)(count) * sizeof *(array), true)

/* ---- Planning ---- */

static bw_status check_fill(bw_lazy_fill *fill, bw_tensor *outline, bool is_first) {
  bw_outlines outlines;
  BW_TRY(bw_outline_points(&outlines, fill->points, bw_values_per_point(fill->h)));
  BW_TRY(bw_check_fill(&fill->cell, fill->h, outlines.x, fill->points->dictionaries,
                       outlines.weights));
  if (is_first) *outline = outlines.x[0];
  return bw_check_same_points(outlines.x, outline);
}

static bw_output *list_outputs(bw_lazy_fill *fill, bw_output *next) {
  const bw_lazy_points *points = fill->points;
  fill->x = next;
  for (int k = 0; k < bw_values_per_point(fill->h); k++)
    *next++ = (bw_output){points->x[k], .where = points->where};
  if (points->weights) {
    fill->weights = next;
    *next++ = (bw_output){points->weights, .where = points->where};
  }
  return next;
}

static bw_status plan(job *work, bw_hist *const *hists, const bw_lazy_points *points) {
  int output_count = 0;
  for (int k = 0; k < work->count; k++) output_count += bw_values_per_point(hists[k]) + 1;
  BW_TRY(ALLOCATE_ZEROED(work->fills, work->count));
  BW_TRY(ALLOCATE_ZEROED(work->outputs, output_count));
  bw_tensor outline;
  bw_output *next = work->outputs;
  for (int k = 0; k < work->count; k++) {
    bw_lazy_fill *fill = &work->fills[k];
    *fill = (bw_lazy_fill){hists[k], .points = &points[k]};
    while (hists[fill->owner] != fill->h) fill->owner++;
    BW_TRY(check_fill(fill, &outline, k == 0));
    next = list_outputs(fill, next);
  }
  return bw_plan_pass(&work->pass, &outline, work->outputs, (int)(next - work->outputs));
}

/* An axis that grows may take any room, so its slices are merged soon. */
static void cut_pass(job *work) {
  int64_t cells = 0, bytes = 1, categories = 0;
  for (const bw_lazy_fill *fill = work->fills; fill < work->fills + work->count; fill++) {
    int64_t own = bw_numel(&fill->h->table.first);
    cells += own;
    bytes += own * fill->cell->field_count * (int64_t)sizeof(bw_wide);
    for (int k = 0; k < fill->h->axis_count; k++) {
      if (fill->points->dictionaries[k])
        categories = bw_max(categories, fill->points->dictionaries[k]->bins);
      if (fill->h->axes[k]->kind->grow) bytes += ROUND_BYTES / 16;
    }
  }
  bw_pass *pass = &work->pass;
  int64_t mean_cells = cells / work->count;
  bw_lengthen(pass, bw_max(ROWS_PER_CATEGORY * categories, mean_cells / CELLS_PER_BATCH_ROW),
              ROWS_PER_CELL * mean_cells);
  int64_t turns = bw_max(1, ROUND_BYTES / bytes / pass->workers);
  work->round_length = bw_min(turns * pass->workers, pass->slices);
}

/* ---- Filling ---- */

static bw_status fill_with_batch(bw_hist *h, const bw_lazy_fill *fill, const bw_tensor *columns) {
  bw_tensor x[BW_MAX_DIMS + 1];
  for (int k = 0; k < bw_values_per_point(h); k++) bw_borrow(&x[k], &columns[fill->x[k].column]);
  return bw_hist_fill_codes(h, x, fill->points->dictionaries,
                            fill->weights ? &columns[fill->weights->column] : NULL);
}

static bw_status fill_slice(const void *context, int64_t number) {
  const job *work = context;
  const bw_lazy_fill *fills = work->fills;
  bw_hist *partials = &work->partials[number * work->count];
  bw_tensor *sums = &work->bundle_sums[number * work->bundle_count];
  for (int k = 0; k < work->count; k++)
    if (!fills[k].is_bundled)
      BW_TRY(bw_empty_like(&partials[k], fills[k].h, fills[k].cell, work->pass.outline.device));
  for (int k = 0; k < work->bundle_count; k++)
    BW_TRY(bw_new_bundle_sums(&sums[k], &work->bundles[k]));

  BW_LOCAL(matrix);
  BW_LOCAL_BATCHES(batches, &work->pass, work->first_slice + number);
  while (bw_has_next_batch(&batches)) {
    BW_TRY(bw_next_batch(&batches));
    const bw_tensor *columns = batches.batch.columns;
    for (int k = 0; k < work->count; k++)
      if (!fills[k].is_bundled) BW_TRY(fill_with_batch(&partials[k], &fills[k], columns));
    BW_TRY(bw_count_bundles(sums, work->bundles, work->bundle_count, columns, &matrix));
  }
  return BW_OK;
}

static bw_status merge_slice(const job *work, int64_t number) {
  for (int k = 0; k < work->count; k++)
    if (!work->fills[k].is_bundled)
      BW_TRY(bw_hist_merge(&work->totals[work->fills[k].owner],
                           &work->partials[number * work->count + k]));
  for (int b = 0; b < work->bundle_count; b++)
    for (int k = 0; k < work->bundles[b].count; k++) {
      const bw_tensor *sums = &work->bundle_sums[number * work->bundle_count + b];
      bw_hist view = bw_view_of_bundled(&work->bundles[b], sums, k);
      BW_TRY(bw_hist_merge(&work->totals[work->bundles[b].fills[k]->owner], &view));
    }
  return BW_OK;
}

static bw_status copy_originals(job *work) {
  BW_TRY(ALLOCATE_ZEROED(work->totals, work->count));
  for (int k = 0; k < work->count; k++) {
    const bw_lazy_fill *fill = &work->fills[k];
    if (fill->owner != k) continue;
    bw_share_hist(&work->totals[k], fill->h);
    bw_table *table = &work->totals[k].table;
    BW_TRY(bw_copy_table(table, table, fill->cell, work->pass.outline.device));
  }
  return BW_OK;
}

static void replace_originals(job *work) {
  for (int k = 0; k < work->count; k++)
    if (work->fills[k].owner == k) bw_replace_hist(work->fills[k].h, &work->totals[k]);
}

static bw_status fill_by_slices(job *work) {
  const bw_pass *pass = &work->pass;
  cut_pass(work);
  BW_TRY(ALLOCATE_ZEROED(work->bundles, work->count));
  work->bundle_count =
      bw_find_bundles(work->bundles, work->fills, work->count, bw_backend_of(&pass->outline));
  BW_TRY(ALLOCATE_ZEROED(work->partials, work->round_length * work->count));
  BW_TRY(ALLOCATE_ZEROED(work->bundle_sums, work->round_length * work->bundle_count));
  BW_TRY(copy_originals(work));
  for (; work->first_slice < pass->slices; work->first_slice += work->round_length) {
    int64_t slices = bw_min(work->round_length, pass->slices - work->first_slice);
    BW_TRY(bw_try_tasks(pass->workers, slices, 1, fill_slice, work));
    for (int64_t number = 0; number < slices; number++) BW_TRY(merge_slice(work, number));
    release_round(work);
  }
  replace_originals(work);
  return BW_OK;
}

/* It is one round of one slice. */
static bw_status fill_fused(bool *is_done, job *work) {
  work->round_length = 1;
  BW_TRY(ALLOCATE_ZEROED(work->partials, work->count));
  BW_TRY(bw_count_fused(is_done, work->partials, &work->pass, work->fills, work->count));
  if (*is_done) {
    BW_TRY(copy_originals(work));
    BW_TRY(merge_slice(work, 0));
    replace_originals(work);
  }
  release_round(work);
  bw_free(work->partials);
  work->partials = NULL;
  return BW_OK;
}

/* Where the points are few beside the cells, holding them all costs less than copying the table. */
static bw_status fill_at_once(job *work) {
  bw_lengthen(&work->pass, work->pass.rows, 1);
  BW_LOCAL_BATCHES(batches, &work->pass, 0);
  BW_TRY(bw_next_batch(&batches));
  return fill_with_batch(work->fills->h, work->fills, batches.batch.columns);
}

bw_status bw_hist_fill_all(bw_hist *const *hists, const bw_lazy_points *points, int count) {
  BW_REQUIRE(count >= 0, "count must not be negative, got %d", count);
  if (count == 0) return BW_OK;
  __attribute__((cleanup(free_job))) job work = {.count = count};
  BW_TRY(plan(&work, hists, points));
  bool is_done = false;
  if (bw_backend_of(&work.pass.outline)->count_program && work.pass.rows > 0)
    BW_TRY(fill_fused(&is_done, &work));
  if (is_done) return BW_OK;
  int64_t few_rows = bw_max(work.pass.batch_length, bw_numel(&hists[0]->table.first));
  bool is_small = count == 1 && work.pass.rows > 0 && work.pass.rows <= few_rows;
  return is_small ? fill_at_once(&work) : fill_by_slices(&work);
}
