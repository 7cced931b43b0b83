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
  out->has_room = false;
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

static bw_status empty_on_gpu(const bw_table *table) {
  BW_TRY(bw_gpu.clear(table->first.data, table->first.device, bytes_of(table)));
  for (int number = 0; number < table->cell->field_count; number++) {
    bw_tensor field = bw_field(table, number);
    bw_wide empty = table->cell->fields[number].empty;
    bw_scalar value = bw_scalar_of(field.dtype, empty);
    if (empty.integer != 0) BW_TRY(bw_fill(&field, &value));
  }
  return BW_OK;
}

bw_status bw_empty_table(const bw_table *table) {
  if (table->first.device != BW_CPU) return empty_on_gpu(table);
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

bw_status bw_merge_cells(const bw_table *into, const bw_table *from, bw_merging how) {
  if (how == BW_CELL_BY_CELL) return bw_backend_of(&into->first)->merge_cells(into, from);
  for (int field = 0; field < into->cell->field_count; field++) {
    bw_tensor sums = bw_field(into, field), more = bw_field(from, field);
    BW_TRY(bw_backend_of(&sums)->map(&sums, bw_unchecked(BW_ADD, sums.dtype), &sums, &more));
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
  if (bw_numel(&table->first) > 0)
    BW_TRY(how == BW_BY_ADDING ? add_up(&merged, table)
                               : bw_backend_of(&table->first)->merge_cells(&merged, table));
  bw_replace_table(out, &merged);
  return BW_OK;
}
