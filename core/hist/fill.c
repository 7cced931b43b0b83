/* Filling a histogram with tensors of points. */
#include "axis/category.h"
#include "axis/edges.h"
#include "base/memory.h"
#include "hist/codes.h"
#include "hist/slots.h"

bw_status bw_check_points(const bw_tensor *x, int count, const bw_tensor *weights) {
  for (int k = 1; k < count; k++) BW_TRY(bw_check_same_points(&x[k], x));
  return bw_check_counted(x, weights, BW_ALL);
}

static bw_status check_suits_axis(const bw_axis *axis, const bw_tensor *x,
                                  const bw_axis *dictionary) {
  if (!axis->kind->is_unordered) {
    BW_REQUIRE(!dictionary, "a %s axis takes numbers, got categories", axis->kind->name);
    return BW_OK;
  }
  if (bw_numel(x) == 0) return BW_OK;
  BW_REQUIRE(!bw_is_float(x->dtype), "a category axis takes integers or strings, got %s",
             bw_dtype_name(x->dtype));
  if (!dictionary) return bw_check_category_type(axis, false);
  BW_REQUIRE(dictionary->kind->is_unordered, "a dictionary must be a category axis, got a %s axis",
             dictionary->kind->name);
  if (dictionary->bins == 0) return BW_OK;
  return bw_check_category_type(axis, bw_category_at(dictionary, 0).text);
}

typedef struct {
  bw_tensor axes[BW_MAX_DIMS];
} slot_tensors;

static void release_slots(slot_tensors *slots) {
  for (int k = 0; k < BW_MAX_DIMS; k++) bw_release(&slots->axes[k]);
}

/* Where an axis has no fast method, slots are found first, and counted in the values' place. */
static bw_status count_on_gpu(const bw_hist *h, const bw_tensor *x,
                              const bw_axis *const *dictionaries, const bw_tensor *weights) {
  __attribute__((cleanup(release_slots))) slot_tensors slots = {0};
  bw_hist counted = *h;
  bw_tensor points[BW_MAX_DIMS + 1];
  bw_integers numbered[BW_MAX_DIMS];
  memcpy(points, x, (size_t)bw_values_per_point(h) * sizeof *x);
  for (int k = 0; k < h->axis_count; k++) {
    const bw_axis *axis = h->axes[k];
    if (axis->kind->prepare) continue;
    BW_TRY((dictionaries[k] ? bw_slots_of_codes : bw_slots_of_values)(&slots.axes[k], axis, &x[k]));
    points[k] = slots.axes[k];
    numbered[k] = bw_local_integers(1, axis->bins);
    counted.axes[k] = &numbered[k].axis;
  }
  return bw_count_into(&counted, points, weights);
}

typedef struct {
  int count;
  bw_coded_axis axes[BW_MAX_DIMS];
} coded_axes;

static void free_coded(coded_axes *coded) {
  for (int i = 0; i < coded->count; i++) bw_free(coded->axes[i].slots);
}

/* Counting a point into a table with room takes about as long as copying this many cells. */
enum { CELLS_PER_POINT = 32 };

/* A table keeps its room until the points since it last grew would have paid for a copy. */
static bw_status resize_for(bw_hist *h, const bw_axis_list *grown, int64_t points) {
  uint64_t since_growth = bw_more_entries(h->entries - h->entries_at_growth, (uint64_t)points);
  if (since_growth < (uint64_t)bw_numel(&h->table.first) / CELLS_PER_POINT)
    return bw_resize(h, grown, BW_WITH_ROOM);
  BW_TRY(bw_resize(h, grown, BW_EXACTLY));
  if (bw_is_contiguous(&h->table.first)) return BW_OK;
  return bw_copy_table(&h->table, &h->table, h->table.cell, h->table.first.device);
}

/* h is local, has the right cells and is on the points' device. Resizing and counting come last,
 * because the table may still be shared with the caller's histogram. */
static bw_status grow_and_count(bw_hist *h, const bw_tensor *x, const bw_axis *const *dictionaries,
                                const bw_tensor *weights) {
  __attribute__((cleanup(free_coded))) coded_axes coded;
  coded.count = 0;
  const bw_axis *stand_ins[BW_MAX_DIMS] = {0};
  BW_LOCAL_AXES(grown, h);
  bw_survey found = bw_empty_survey();
  for (int k = 0; k < h->axis_count; k++) {
    if (dictionaries[k]) {
      bw_coded_axis *stand_in = &coded.axes[coded.count++];
      stand_in->slots = NULL;
      BW_TRY(bw_decode_axis(stand_in, &grown.axes[k], &x[k], dictionaries[k]));
      stand_ins[k] = &stand_in->axis;
    } else if (h->axes[k]->kind->grow) {
      BW_TRY(bw_grow_to_hold(&grown.axes[k], &x[k], &found));
    }
  }
  if (h->is_sketch && weights) BW_TRY(bw_backend_of(x)->summarize(&found.summary, x, weights));
  if (h->is_sketch) bw_add_to_summary(h, found.summary);

  BW_LOCAL(ones);
  if (!weights && h->table.cell->takes_weights) {
    BW_TRY(bw_constant(&ones, bw_real(1), BW_FLOAT64, x->device));
    BW_TRY(bw_broadcast_to(&ones, "weights", x->ndim, x->shape));
    weights = &ones;
  }
  BW_TRY(resize_for(h, &grown, bw_numel(x)));
  bw_hist counted = *h;
  for (int k = 0; k < h->axis_count; k++)
    if (stand_ins[k]) counted.axes[k] = stand_ins[k];
  return x->device == BW_CPU ? bw_count_into(&counted, x, weights)
                             : count_on_gpu(&counted, x, dictionaries, weights);
}

/* Counting cannot notice an overflow, but merging can. */
static bw_status fill_by_merging(bw_hist *h, const bw_tensor *x,
                                 const bw_axis *const *dictionaries) {
  BW_LOCAL_HIST(more);
  BW_TRY(bw_empty_like(&more, h, h->table.cell, x->device));
  BW_TRY(bw_hist_fill_codes(&more, x, dictionaries, NULL));
  return bw_hist_merge(h, &more);
}

bw_status bw_check_fill(const bw_cell_kind **cell, const bw_hist *h, const bw_tensor *x,
                        const bw_axis *const *dictionaries, const bw_tensor *weights) {
  BW_TRY(bw_check_points(x, bw_values_per_point(h), weights));
  for (int k = 0; k < h->axis_count; k++)
    BW_TRY(check_suits_axis(h->axes[k], &x[k], dictionaries[k]));
  BW_TRY(bw_cell_to_fill(cell, h, weights));
  BW_REQUIRE(x->device == BW_CPU || bw_suits_gpu(*cell, 0),
             "%s cells can be filled only on the CPU", (*cell)->name);
  return BW_OK;
}

bw_status bw_hist_fill_codes(bw_hist *h, const bw_tensor *x, const bw_axis *const *dictionaries,
                             const bw_tensor *weights) {
  const bw_cell_kind *cell;
  BW_TRY(bw_check_fill(&cell, h, x, dictionaries, weights));
  uint64_t entries = bw_more_entries(h->entries, (uint64_t)bw_numel(x));
  if (bw_could_overflow(cell, entries)) return fill_by_merging(h, x, dictionaries);

  BW_LOCAL_HIST(filled);
  bw_share_hist(&filled, h);
  BW_TRY(bw_convert_hist(&filled, cell, x->device));
  if (bw_numel(x) > 0) BW_TRY(grow_and_count(&filled, x, dictionaries, weights));
  filled.entries = entries;
  bw_replace_hist(h, &filled);
  return BW_OK;
}

bw_status bw_hist_fill(bw_hist *h, const bw_tensor *x, const bw_tensor *weights) {
  static const bw_axis *const no_dictionaries[BW_MAX_DIMS];
  return bw_hist_fill_codes(h, x, no_dictionaries, weights);
}
