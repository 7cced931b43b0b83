#include "hist/table.h"

static size_t bytes_of(const bw_table *table) {
  return (size_t)(table->cell->field_count * table->field_gap) * sizeof(bw_wide);
}

static bw_status allocate(bw_table *out, const bw_cell_kind *cell, int ndim, const int64_t *shape,
                          int device, bool zeroed) {
  int64_t cells = 1;
  for (int d = 0; d < ndim; d++) cells *= shape[d];
  int64_t words = cell->field_count * cells;
  BW_TRY((zeroed ? bw_zeros : bw_empty)(&out->first, 1, &words, cell->fields[0].dtype, device));
  bw_set_row_major(&out->first, ndim, shape);
  out->cell = cell;
  out->field_gap = cells;
  return BW_OK;
}

bw_status bw_new_table(bw_table *out, const bw_cell_kind *cell, int ndim, const int64_t *shape,
                       int device) {
  BW_LOCAL_TABLE(table);
  BW_TRY(allocate(&table, cell, ndim, shape, device, cell->merges_by_adding));
  if (!cell->merges_by_adding) BW_TRY(bw_empty_table(&table));
  bw_replace_table(out, &table);
  return BW_OK;
}

bw_status bw_empty_table(const bw_table *table) {
  if (table->first.device != BW_CPU)
    return bw_gpu.clear(table->first.data, table->first.device, bytes_of(table));
  bw_empty_cells(table->cell, bw_cells_of(table), table->field_gap);
  return BW_OK;
}

bw_status bw_copy_cells(const bw_table *into, const bw_table *from) {
  for (int field = 0; field < into->cell->field_count; field++) {
    int source = (int)bw_max(0, bw_find_field(from->cell, into->cell->fields[field].name));
    bw_tensor to = bw_field(into, field), values = bw_field(from, source);
    BW_TRY(bw_backend_of(&to)->convert(&to, &values));
  }
  return BW_OK;
}

bw_status bw_copy_table(bw_table *out, const bw_table *table, const bw_cell_kind *cell,
                        int device) {
  const bw_tensor *layout = &table->first;
  BW_LOCAL_TABLE(copy);
  BW_TRY(allocate(&copy, cell, layout->ndim, layout->shape, layout->device, false));
  if (copy.field_gap > 0) BW_TRY(bw_copy_cells(&copy, table));
  if (device != layout->device) {
    BW_LOCAL_TABLE(moved);
    BW_TRY(allocate(&moved, cell, layout->ndim, layout->shape, device, false));
    BW_TRY(bw_gpu.transfer(moved.first.data, device, copy.first.data, layout->device,
                           bytes_of(&copy)));
    bw_replace_table(&copy, &moved);
  }
  bw_replace_table(out, &copy);
  return BW_OK;
}

/* Merges each `group` cells of `from`, in row-major order, into one of `into`. */
static bw_status merge_on_host(const bw_table *into, const bw_table *from, int64_t group) {
  for (int64_t i = 0, cells = bw_numel(&from->first); i < cells; i++) {
    bw_cells own = bw_cells_from(bw_cells_of(into), bw_offset_at(&into->first, i / group));
    bw_cells other = bw_cells_from(bw_cells_of(from), bw_offset_at(&from->first, i));
    if (!into->cell->merge(own, other)) return bw_refuse_overflow();
  }
  return BW_OK;
}

bw_status bw_merge_cells(const bw_table *into, const bw_table *from, bw_merging how) {
  if (how == BW_CELL_BY_CELL) return merge_on_host(into, from, 1);
  for (int field = 0; field < into->cell->field_count; field++) {
    bw_tensor sums = bw_field(into, field), more = bw_field(from, field);
    BW_TRY(bw_backend_of(&sums)->map(&sums, BW_ADD, sums.dtype, &sums, &more));
  }
  return BW_OK;
}

static bw_status add_up(const bw_table *sums, const bw_table *table) {
  for (int field = 0; field < table->cell->field_count; field++) {
    bw_tensor to = bw_field(sums, field), from = bw_field(table, field);
    BW_TRY(bw_backend_of(&to)->reduce(&to, BW_SUM, to.dtype, &from));
  }
  return BW_OK;
}

bw_status bw_reduce_cells(bw_table *out, const bw_table *table, int kept, bw_merging how) {
  BW_LOCAL_TABLE(merged);
  BW_TRY(bw_new_table(&merged, table->cell, kept, table->first.shape, table->first.device));
  int64_t cells = bw_numel(&table->first);
  if (cells > 0)
    BW_TRY(how == BW_BY_ADDING ? add_up(&merged, table)
                               : merge_on_host(&merged, table, cells / merged.field_gap));
  bw_replace_table(out, &merged);
  return BW_OK;
}
