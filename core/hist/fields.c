/* Reading the fields of a histogram's cells, adding them up, and replacing them. */
#include "hist/hist.h"

static bw_table without_last_slot(bw_table view, int k) {
  return bw_narrowed(view, k, 0, view.first.shape[k] - 1);
}

static bw_table slot_from_end(bw_table view, int k, int64_t distance) {
  return bw_narrowed(view, k, view.first.shape[k] - distance, 1);
}

bw_status bw_choose_slots(bw_table *out, const bw_hist *h, bw_slots slots) {
  BW_REQUIRE((unsigned)slots <= BW_ALL_SLOTS, "slots must be a bw_slots, got %d", (int)slots);
  *out = h->table;
  bw_share(&out->first, &h->table.first);
  if (slots == BW_WITH_FLOW) BW_TRY(bw_copy_table(out, out, out->cell, out->first.device));
  for (int k = 0; k < h->axis_count; k++) {
    if (slots == BW_BINS) *out = bw_narrowed(*out, k, 1, h->axes[k]->bins);
    if (slots != BW_WITH_FLOW) continue;
    bw_table overflow = slot_from_end(*out, k, 2), nans = slot_from_end(*out, k, 1);
    BW_TRY(bw_merge_cells(&overflow, &nans, bw_merging_of(h)));
    *out = bw_with_flow(*out, k, h->axes[k]);
  }
  return BW_OK;
}

bw_status bw_hist_read(bw_tensor *out, const bw_hist *h, const char *field, bw_slots slots) {
  const bw_cell_kind *cell = h->table.cell;
  int number = bw_find_field(cell, field);
  BW_REQUIRE(number >= 0, "%s cells have no field \"%s\"", cell->name, field);
  BW_LOCAL_TABLE(chosen);
  BW_TRY(bw_choose_slots(&chosen, h, slots));
  bw_tensor values = bw_field(&chosen, number);
  return bw_convert(out, &values, values.dtype);
}

bw_status bw_hist_total(bw_scalar *total, const bw_hist *h, bw_slots slots) {
  BW_LOCAL_TABLE(chosen);
  BW_TRY(bw_choose_slots(&chosen, h, slots));
  BW_TRY(bw_reduce_cells(&chosen, &chosen, 0, bw_merging_of(h)));
  return bw_get(total, &chosen.first, NULL);
}

bw_status bw_hist_nans(bw_scalar *total, const bw_hist *h) {
  BW_LOCAL_TABLE(sum);
  BW_LOCAL_TABLE(part);
  bw_table rest = h->table;
  BW_TRY(bw_new_table(&sum, rest.cell, 0, NULL, rest.first.device));
  for (int k = 0; k < h->axis_count; k++) {
    bw_table nans = slot_from_end(rest, k, 1);
    BW_TRY(bw_reduce_cells(&part, &nans, 0, bw_merging_of(h)));
    BW_TRY(bw_merge_cells(&sum, &part, bw_merging_of(h)));
    rest = without_last_slot(rest, k);
  }
  return bw_get(total, &sum.first, NULL);
}

static bw_status write_field(const bw_table *table, int number, const bw_tensor *values) {
  bw_tensor field = bw_field(table, number);
  BW_REQUIRE(values->dtype == field.dtype && bw_same_shape(values, &field),
             "%s must be %s of shape %s, got %s of shape %s", table->cell->fields[number].name,
             bw_dtype_name(field.dtype), bw_show_shape(field.ndim, field.shape).text,
             bw_dtype_name(values->dtype), bw_show_shape(values->ndim, values->shape).text);
  BW_LOCAL(on_host);
  BW_TRY(bw_to_device(&on_host, values, BW_CPU));
  return bw_copy(&field, &on_host);
}

static bw_status count_entries(bw_hist *h) {
  h->entries = 0;
  if (h->table.first.dtype != BW_INT64) return BW_OK;
  const int64_t *counts = h->table.first.data;
  for (int64_t i = 0; i < h->table.field_gap; i++) {
    BW_REQUIRE(counts[i] >= 0, "a count must not be negative, got %s",
               bw_show_integer(counts[i]).text);
    h->entries = bw_more_entries(h->entries, (uint64_t)counts[i]);
  }
  return BW_OK;
}

static bw_status check_no_underflow(const bw_hist *h, int k) {
  bw_table underflow = bw_narrowed(h->table, k, 0, 1);
  bw_scalar least, greatest;
  bool has_nan;
  BW_TRY(bw_bounds(&least, &greatest, &has_nan, &underflow.first));
  BW_REQUIRE(bw_nearest_real(&least) == 0 && bw_nearest_real(&greatest) == 0 && !has_nan,
             "counts must be 0 in the first slot of a category axis, which has no underflow");
  return BW_OK;
}

bw_status bw_write_cells(bw_hist *h, const char *cell, const bw_tensor *fields) {
  const bw_cell_kind *kind = h->first_cell;
  if (strcmp(cell, kind->name) != 0) kind = kind->with_weights;
  BW_REQUIRE(kind && strcmp(cell, kind->name) == 0, "%s cells cannot become \"%s\" cells",
             h->first_cell->name, cell);
  BW_LOCAL_HIST(written);
  bw_share_hist(&written, h);
  BW_TRY(bw_renew_table(&written, kind, BW_CPU));
  for (int number = 0; number < kind->field_count; number++)
    BW_TRY(write_field(&written.table, number, &fields[number]));
  for (int k = 0; k < h->axis_count; k++)
    if (h->axes[k]->kind->is_unordered) BW_TRY(check_no_underflow(&written, k));
  BW_TRY(count_entries(&written));
  if (bw_suits_gpu(kind, written.entries)) BW_TRY(bw_convert_hist(&written, kind, fields->device));
  bw_replace_hist(h, &written);
  return BW_OK;
}

bw_status bw_hist_write(bw_hist *h, const char *cell, const bw_tensor *fields) {
  BW_REQUIRE(!h->is_sketch, "a sketch needs its summary too; use bw_sketch_write");
  return bw_write_cells(h, cell, fields);
}
