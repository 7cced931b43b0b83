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

static bw_status plan_fill(bool *is_fusable, bw_program_fill *planned, plan *all,
                           const bw_lazy_fill *fill, const bw_tensor *outline) {
  const bw_hist *h = fill->h;
  *planned = (bw_program_fill){.axis_count = h->axis_count,
                               .axes = &all->axes[all->axis_count],
                               .flow = h->flow,
                               .weights = fill->weights ? fill->weights->column : BW_NONE,
                               .samples = fill->cell->takes_samples ? fill->x[h->axis_count].column
                                                                    : BW_NONE,
                               .fields = fill->cell->field_count,
                               .cells = bw_numel(&h->table.first)};
  *is_fusable = planned->cells > 0;
  for (int k = 0; *is_fusable && k < h->axis_count; k++)
    BW_TRY(plan_axis(is_fusable, all, fill, k, outline));
  return BW_OK;
}

static bw_status fill_profile(bool *is_done, bw_hist *counted, const bw_pass *pass,
                              const bw_lazy_fill *fill, const bw_program_fill *planned) {
  const bw_backend *backend = bw_backend_of(&pass->outline);
  BW_TRY(bw_empty_like(counted, fill->h, fill->cell, pass->outline.device));
  return backend->profile_program(is_done, &counted->table, &pass->program, &pass->outline,
                                  planned);
}

/* Makes a histogram of one fill's part of the cells. Counts may have been added up as float64. */
static bw_status take_cells(bw_hist *counted, bw_tensor cells, const bw_lazy_fill *fill,
                            const bw_program_fill *planned) {
  bw_narrow(&cells, 0, planned->first_cell, planned->fields * planned->cells);
  bw_table table = {fill->cell, .field_gap = planned->cells};
  BW_TRY(bw_as_contiguous(&table.first, &cells, fill->cell->fields[0].dtype));
  bw_set_row_major(&table.first, fill->h->table.first.ndim, fill->h->table.first.shape);
  bw_share_hist(counted, fill->h);
  bw_replace_table(&counted->table, &table);
  return BW_OK;
}

/* The fills that have no samples share a kernel, and a tensor of cells. */
static bw_status fill_together(bool *is_done, bw_hist *counted, const bw_pass *pass,
                               const bw_lazy_fill *fills, int count, const plan *all) {
  BW_SCRATCH(memory);
  BW_TRY(bw_allocate(&memory, (size_t)count * sizeof(bw_program_fill), false));
  bw_program_fill *chosen = memory;
  int chosen_count = 0;
  int64_t size = 0;
  bw_dtype dtype = BW_INT64;
  for (int k = 0; k < count; k++) {
    if (fills[k].cell->takes_samples) continue;
    all->fills[k].first_cell = size;
    chosen[chosen_count++] = all->fills[k];
    size += all->fills[k].fields * all->fills[k].cells;
    if (fills[k].cell->takes_weights) dtype = BW_FLOAT64;
  }
  *is_done = size <= BW_MAX_CELLS;
  if (!*is_done || chosen_count == 0) return BW_OK;

  BW_LOCAL(cells);
  BW_TRY(bw_zeros(&cells, 1, &size, dtype, pass->outline.device));
  BW_TRY(bw_backend_of(&cells)->count_program(is_done, &cells, &pass->program, &pass->outline,
                                              chosen, chosen_count));
  for (int k = 0; *is_done && k < count; k++)
    if (!fills[k].cell->takes_samples)
      BW_TRY(take_cells(&counted[k], cells, &fills[k], &all->fills[k]));
  return BW_OK;
}

bw_status bw_count_fused(bool *is_done, bw_hist *counted, const bw_pass *pass,
                         const bw_lazy_fill *fills, int count) {
  size_t axes = 0;
  for (int k = 0; k < count; k++) axes += (size_t)fills[k].h->axis_count;
  __attribute__((cleanup(free_plan))) plan all = {0};
  BW_TRY(bw_allocate((void **)&all.axes, axes * sizeof *all.axes, true));
  BW_TRY(bw_allocate((void **)&all.holdings, axes * sizeof *all.holdings, true));
  BW_TRY(bw_allocate((void **)&all.fills, (size_t)count * sizeof *all.fills, false));
  *is_done = true;
  for (int k = 0; *is_done && k < count; k++)
    BW_TRY(plan_fill(is_done, &all.fills[k], &all, &fills[k], &pass->outline));
  if (*is_done) BW_TRY(fill_together(is_done, counted, pass, fills, count, &all));
  for (int k = 0; *is_done && k < count; k++) {
    if (fills[k].cell->takes_samples)
      BW_TRY(fill_profile(is_done, &counted[k], pass, &fills[k], &all.fills[k]));
    counted[k].entries = (uint64_t)pass->rows;
  }
  return BW_OK;
}
