/* New histograms with fewer axes. */
#include "axis/category.h"
#include "hist/hist.h"

static void swap_axes(bw_hist *h, int *numbers, int a, int b) {
  bw_tensor *layout = &h->table.first, before = *layout;
  layout->shape[a] = before.shape[b], layout->strides[a] = before.strides[b];
  layout->shape[b] = before.shape[a], layout->strides[b] = before.strides[a];
  const bw_axis *axis = h->axes[a];
  h->axes[a] = h->axes[b], h->axes[b] = axis;
  int number = numbers[a];
  numbers[a] = numbers[b], numbers[b] = number;
}

static bw_status project(bw_hist **out, const bw_hist *h, int count, const int *kept, bool flow) {
  BW_REQUIRE(count >= 1, "at least one axis must be kept, got %d", count);
  BW_LOCAL_HIST(projected);
  bw_share_hist(&projected, h);
  int numbers[BW_MAX_DIMS];
  for (int k = 0; k < h->axis_count; k++) numbers[k] = k;
  for (int i = 0; i < count; i++) {
    BW_TRY(bw_check_axis_number(h, kept[i]));
    int k = i;
    while (k < h->axis_count && numbers[k] != kept[i]) k++;
    BW_REQUIRE(k < h->axis_count, "each axis must be given once, got one twice");
    swap_axes(&projected, numbers, i, k);
  }

  bw_table *table = &projected.table;
  if (count == h->axis_count) BW_TRY(bw_copy_table(table, table, table->cell, table->first.device));
  for (int k = count; k < h->axis_count && !flow; k++)
    bw_narrow(&table->first, k, 1, projected.axes[k]->bins);
  while (projected.axis_count > count) {
    bw_axis_release(projected.axes[--projected.axis_count]);
    BW_TRY(bw_reduce_cells(table, table, projected.axis_count, bw_merging_of(h)));
  }
  return bw_give_hist(out, &projected);
}

bw_status bw_hist_project(bw_hist **out, const bw_hist *h, int count, const int *kept) {
  return project(out, h, count, kept, true);
}

bw_status bw_hist_project_bins(bw_hist **out, const bw_hist *h, int count, const int *kept) {
  return project(out, h, count, kept, false);
}

bw_status bw_hist_at(bw_hist **out, const bw_hist *h, int k, const bw_value *value) {
  BW_TRY(bw_check_axis_number(h, k));
  const bw_axis *axis = h->axes[k];
  uint32_t slot;
  BW_TRY(bw_slot_of_value(&slot, axis, value));
  BW_REQUIRE(!(axis->kind->is_unordered && slot == axis->bins + 1), "there is no category %s",
             bw_show_value(value).text);
  BW_REQUIRE(!bw_must_grow(axis, slot, value), "the axis has no bin yet for %s",
             bw_show_value(value).text);

  bw_table cells = bw_narrowed(h->table, k, slot, 1);
  BW_LOCAL_HIST(rest);
  bw_share_hist(&rest, h);
  rest.is_sketch = false;
  bw_axis_release(axis);
  rest.axis_count--;
  for (int later = k; later < rest.axis_count; later++) rest.axes[later] = h->axes[later + 1];
  if (rest.axis_count > 0) {
    bw_drop_dim(&cells.first, k);
    BW_TRY(bw_copy_table(&rest.table, &cells, cells.cell, cells.first.device));
    return bw_give_hist(out, &rest);
  }
  BW_TRY(bw_integer_axis(&rest.axes[0], 0, 1));
  rest.axis_count = 1;
  BW_TRY(bw_renew_table(&rest, cells.cell, cells.first.device));
  bw_table only_bin = bw_narrowed(rest.table, 0, 1, 1);
  BW_TRY(bw_merge_cells(&only_bin, &cells, bw_merging_of(h)));
  return bw_give_hist(out, &rest);
}
