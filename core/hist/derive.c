/* New histograms with fewer axes, or with fewer bins. */
#include "axis/edges.h"
#include "hist/hist.h"

static bw_status check_axis_number(const bw_hist *h, int k) {
  BW_REQUIRE(k >= 0 && k < h->axis_count, "the axis must be from 0 to %d, got %d",
             h->axis_count - 1, k);
  return BW_OK;
}

static void swap_axes(bw_hist *h, int *numbers, int a, int b) {
  bw_tensor *layout = &h->table.first, before = *layout;
  layout->shape[a] = before.shape[b], layout->strides[a] = before.strides[b];
  layout->shape[b] = before.shape[a], layout->strides[b] = before.strides[a];
  const bw_axis *axis = h->axes[a];
  h->axes[a] = h->axes[b], h->axes[b] = axis;
  int number = numbers[a];
  numbers[a] = numbers[b], numbers[b] = number;
}

bw_status bw_hist_project(bw_hist **out, const bw_hist *h, int count, const int *kept) {
  BW_REQUIRE(count >= 1, "at least one axis must be kept, got %d", count);
  BW_LOCAL_HIST(projected);
  bw_share_hist(&projected, h);
  int numbers[BW_MAX_DIMS];
  for (int k = 0; k < h->axis_count; k++) numbers[k] = k;
  for (int i = 0; i < count; i++) {
    BW_TRY(check_axis_number(h, kept[i]));
    int k = i;
    while (k < h->axis_count && numbers[k] != kept[i]) k++;
    BW_REQUIRE(k < h->axis_count, "each axis must be given once, got one twice");
    swap_axes(&projected, numbers, i, k);
  }

  bw_table *table = &projected.table;
  if (count == h->axis_count) BW_TRY(bw_copy_table(table, table, table->cell, table->first.device));
  while (projected.axis_count > count) {
    bw_axis_release(projected.axes[--projected.axis_count]);
    BW_TRY(bw_reduce_cells(table, table, projected.axis_count, bw_merging_of(h)));
  }
  return bw_give_hist(out, &projected);
}

/* A view of the bins along axis k in groups, with each group along a new last dimension. */
static bw_table grouped_bins(const bw_hist *h, int k, int64_t factor) {
  bw_table groups = bw_narrowed(h->table, k, 1, h->axes[k]->bins / factor);
  bw_tensor *layout = &groups.first;
  layout->shape[layout->ndim] = factor;
  layout->strides[layout->ndim++] = layout->strides[k];
  layout->strides[k] *= factor;
  return groups;
}

static bw_status merge_slots(const bw_hist *into, int k, int64_t first, bw_table slots) {
  bw_table target = bw_narrowed(into->table, k, first, slots.first.shape[k]);
  return bw_merge_cells(&target, &slots, bw_merging_of(into));
}

bw_status bw_hist_rebin(bw_hist **out, const bw_hist *h, int k, int64_t factor) {
  BW_TRY(check_axis_number(h, k));
  BW_REQUIRE(h->axis_count < BW_MAX_DIMS, "rebinning needs fewer than %d axes", BW_MAX_DIMS);
  const bw_axis *axis = h->axes[k], *coarse;
  BW_TRY(bw_rebin_axis(&coarse, axis, factor));
  BW_LOCAL_HIST(rebinned);
  bw_share_hist(&rebinned, h);
  bw_axis_release(axis);
  rebinned.axes[k] = coarse;
  BW_TRY(bw_renew_table(&rebinned, h->table.cell, h->table.first.device));

  BW_LOCAL_TABLE(joined);
  bw_table groups = grouped_bins(h, k, factor);
  BW_TRY(bw_reduce_cells(&joined, &groups, h->axis_count, bw_merging_of(h)));
  BW_TRY(merge_slots(&rebinned, k, 0, bw_narrowed(h->table, k, 0, 1)));
  BW_TRY(merge_slots(&rebinned, k, 1, joined));
  BW_TRY(merge_slots(&rebinned, k, coarse->bins + 1, bw_narrowed(h->table, k, axis->bins + 1, 2)));
  return bw_give_hist(out, &rebinned);
}
