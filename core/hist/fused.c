/* Fills that a back end makes in the kernel that computes their columns. */
#include "axis/edges.h"
#include "base/memory.h"
#include "hist/lazy_points.h"
#include "hist/slots.h"

/* What one axis of a fill needs until the kernel has been launched. */
typedef struct {
  const bw_axis *prepared_from; /* NULL until then */
  bw_coded_axis coded;
  bw_integers numbered; /* which counts the slots of codes */
  bw_tensor slots;
} axis_holdings;

typedef struct {
  int axis_count;
  bw_program_axis *axes;
  axis_holdings *holdings;
  bw_program_fill *fills;
} plan;

static void free_plan(plan *all) {
  for (int k = 0; k < all->axis_count; k++) {
    axis_holdings *own = &all->holdings[k];
    if (own->prepared_from) bw_forget_prepared(&all->axes[k].prepared, own->prepared_from);
    bw_free(own->coded.slots);
    bw_release(&own->slots);
  }
  bw_free(all->axes);
  bw_free(all->holdings);
  bw_free(all->fills);
}

/* An axis that has to see its values before they are counted cannot be fused. */
static bw_status plan_axis(bool *is_fusable, plan *all, const bw_lazy_fill *fill, int k,
                           const bw_tensor *outline) {
  const bw_axis *axis = fill->h->axes[k], *dictionary = fill->points->dictionaries[k];
  bw_program_axis *planned = &all->axes[all->axis_count];
  axis_holdings *own = &all->holdings[all->axis_count++];
  bool could_grow = axis->kind->grow;
  if (dictionary) BW_TRY(bw_code_axis(&own->coded, &could_grow, axis, dictionary));
  *is_fusable = !could_grow && (dictionary || axis->kind->prepare);
  if (!*is_fusable) return BW_OK;

  planned->column = fill->x[k].column;
  bw_workload load = {fill->x[k].e->outline.dtype, bw_numel(outline),
                      &bw_backend_of(outline)->tuning()->axes};
  if (dictionary) {
    BW_TRY(bw_table_of_slots(&own->slots, &own->coded, outline->device));
    own->numbered = bw_local_integers(1, axis->bins);
    planned->slots = &own->slots, load.dtype = own->slots.dtype, axis = &own->numbered.axis;
  }
  BW_TRY(bw_prepare_axis(&planned->prepared, axis, &load));
  own->prepared_from = axis;
  *is_fusable = planned->prepared.method != BW_METHOD_GENERIC;
  return BW_OK;
}

static int64_t size_of(const bw_lazy_fill *fill) {
  return fill->cell->field_count * bw_numel(&fill->h->table.first);
}

bw_status bw_count_fused(bool *is_done, bw_tensor *cells, const bw_pass *pass,
                         const bw_lazy_fill *fills, int count) {
  const bw_backend *backend = bw_backend_of(&pass->outline);
  int64_t axes = 0, size = 0;
  bool has_weights = false;
  *is_done = backend->count_program && pass->rows > 0;
  for (const bw_lazy_fill *fill = fills; *is_done && fill < fills + count; fill++) {
    axes += fill->h->axis_count, size += size_of(fill), has_weights |= fill->cell->takes_weights;
    *is_done = !fill->cell->takes_samples && size_of(fill) > 0 && size <= BW_MAX_CELLS;
  }
  if (!*is_done) return BW_OK;

  __attribute__((cleanup(free_plan))) plan all = {0};
  BW_TRY(bw_allocate((void **)&all.axes, (size_t)axes * sizeof *all.axes, true));
  BW_TRY(bw_allocate((void **)&all.holdings, (size_t)axes * sizeof *all.holdings, true));
  BW_TRY(bw_allocate((void **)&all.fills, (size_t)count * sizeof *all.fills, false));
  for (int64_t number = 0, first_cell = 0; number < count;
       first_cell += size_of(&fills[number++])) {
    const bw_lazy_fill *fill = &fills[number];
    all.fills[number] =
        (bw_program_fill){.axis_count = fill->h->axis_count,
                          .axes = &all.axes[all.axis_count],
                          .flow = fill->h->flow,
                          .weights = fill->weights ? fill->weights->column : BW_NONE,
                          .fields = fill->cell->field_count,
                          .first_cell = first_cell,
                          .cells = bw_numel(&fill->h->table.first)};
    for (int k = 0; *is_done && k < fill->h->axis_count; k++)
      BW_TRY(plan_axis(is_done, &all, fill, k, &pass->outline));
    if (!*is_done) return BW_OK;
  }
  BW_TRY(bw_zeros(cells, 1, &size, has_weights ? BW_FLOAT64 : BW_INT64, pass->outline.device));
  return backend->count_program(is_done, cells, &pass->program, &pass->outline, all.fills, count);
}

bw_status bw_merge_fused(bw_hist *total, bw_tensor *cells, const bw_lazy_fill *fill, int64_t rows) {
  bw_tensor own = *cells;
  bw_narrow(&own, 0, 0, size_of(fill));
  bw_narrow(cells, 0, size_of(fill), cells->shape[0] - size_of(fill));
  BW_LOCAL(counted);
  BW_TRY(bw_as_contiguous(&counted, &own, fill->cell->fields[0].dtype));
  const bw_tensor *slots = &fill->h->table.first;
  bw_hist more = *fill->h;
  more.table = (bw_table){fill->cell, counted, bw_numel(slots), false};
  bw_set_row_major(&more.table.first, slots->ndim, slots->shape);
  more.entries = (uint64_t)rows;
  return bw_hist_merge(total, &more);
}
