/* New histograms with fewer bins along one axis: slicing, and rebinning by a factor or onto edges.
 */
#include "axis/edges.h"
#include "base/memory.h"
#include "hist/hist.h"

/* Neighbouring slots of an old axis, in equal groups that each go to one slot of a new axis. */
typedef struct {
  int64_t from, to, groups, factor;
} slot_run;

static bw_status merge_run(const bw_hist *into, const bw_hist *h, int k, slot_run run) {
  bw_table target = bw_narrowed(into->table, k, run.to, run.groups);
  bw_table groups = bw_narrowed(h->table, k, run.from, run.groups);
  if (run.factor == 1) return bw_merge_cells(&target, &groups, bw_merging_of(h));
  bw_tensor *layout = &groups.first; /* each group goes along a new last dimension */
  layout->shape[layout->ndim] = run.factor;
  layout->strides[layout->ndim++] = layout->strides[k];
  layout->strides[k] *= run.factor;
  BW_LOCAL_TABLE(joined);
  BW_TRY(bw_reduce_cells(&joined, &groups, h->axis_count, bw_merging_of(h)));
  return bw_merge_cells(&target, &joined, bw_merging_of(h));
}

/* Keeps the bins + 1 edges whose increasing numbers are `kept`. */
static bw_status keep_edges(bw_hist **out, const bw_hist *h, int k, const int64_t *kept,
                            int64_t bins) {
  BW_REQUIRE(h->axis_count < BW_MAX_DIMS, "rebinning needs fewer than %d axes", BW_MAX_DIMS);
  const bw_axis *axis = h->axes[k], *subset;
  BW_TRY(bw_subset_axis(&subset, axis, kept, bins));
  BW_LOCAL_HIST(fewer);
  bw_share_hist(&fewer, h);
  bw_axis_release(axis);
  fewer.axes[k] = subset;
  fewer.is_sketch = false;
  BW_TRY(bw_renew_table(&fewer, h->table.cell, h->table.first.device));

  int64_t overflow = bins + 1, underflow = axis->kind->is_unordered ? overflow : 0;
  BW_TRY(merge_run(&fewer, h, k, (slot_run){0, underflow, 1, kept[0] + 1}));
  for (int64_t bin = 0, groups; bin < bins; bin += groups) {
    int64_t factor = kept[bin + 1] - kept[bin];
    groups = 1;
    while (bin + groups < bins && kept[bin + groups + 1] - kept[bin + groups] == factor) groups++;
    BW_TRY(merge_run(&fewer, h, k, (slot_run){kept[bin] + 1, bin + 1, groups, factor}));
  }
  int64_t past_kept = kept[bins] + 1, old_nan = axis->bins + 2;
  BW_TRY(merge_run(&fewer, h, k, (slot_run){past_kept, overflow, 1, old_nan - past_kept}));
  BW_TRY(merge_run(&fewer, h, k, (slot_run){old_nan, overflow + 1, 1, 1}));
  return bw_give_hist(out, &fewer);
}

static bw_status keep_every(bw_hist **out, const bw_hist *h, int k, int64_t first, int64_t step,
                            int64_t bins) {
  BW_SCRATCH(kept);
  BW_TRY(bw_allocate(&kept, (size_t)(bins + 1) * sizeof(int64_t), false));
  for (int64_t i = 0; i <= bins; i++) ((int64_t *)kept)[i] = first + i * step;
  return keep_edges(out, h, k, kept, bins);
}

bw_status bw_hist_slice(bw_hist **out, const bw_hist *h, int k, int64_t start, int64_t stop) {
  BW_TRY(bw_check_axis_number(h, k));
  BW_REQUIRE(0 <= start && start < stop && stop <= h->axes[k]->bins,
             "start must be below stop, and both from 0 to %s, got %s and %s",
             bw_show_integer(h->axes[k]->bins).text, bw_show_integer(start).text,
             bw_show_integer(stop).text);
  return keep_every(out, h, k, start, 1, stop - start);
}

static bw_status lower_scale(bw_hist **out, const bw_hist *h, int k, int steps) {
  const bw_axis *coarser;
  BW_TRY(bw_coarser_axis(&coarser, h->axes[k], steps));
  BW_LOCAL_AXES(axes, h);
  bw_replace_axis(&axes.axes[k], coarser);
  if (coarser == h->axes[k]) return bw_hist_clone(out, h);
  BW_LOCAL_HIST(rebinned);
  bw_share_hist(&rebinned, h);
  BW_TRY(bw_resize(&rebinned, &axes, BW_EXACTLY));
  return bw_give_hist(out, &rebinned);
}

bw_status bw_hist_rebin(bw_hist **out, const bw_hist *h, int k, int64_t factor) {
  BW_TRY(bw_check_axis_number(h, k));
  const bw_axis *axis = h->axes[k];
  if (axis->kind == &bw_exponential_kind && factor > 0 && (factor & (factor - 1)) == 0)
    return lower_scale(out, h, k, __builtin_ctzll((uint64_t)factor));
  BW_TRY(bw_check_has_edges(axis, "rebinning"));
  BW_REQUIRE(axis->bins > 0, "the axis has no bins yet");
  BW_REQUIRE(factor >= 1 && axis->bins % factor == 0, "factor must divide the %s bins, got %s",
             bw_show_integer(axis->bins).text, bw_show_integer(factor).text);
  return keep_every(out, h, k, 0, factor, axis->bins / factor);
}

bw_status bw_hist_rebin_onto(bw_hist **out, const bw_hist *h, int k, const double *edges,
                             int64_t count) {
  BW_TRY(bw_check_axis_number(h, k));
  BW_TRY(bw_check_has_edges(h->axes[k], "rebinning"));
  BW_REQUIRE(count >= 2, "edges must be two or more, got %s", bw_show_integer(count).text);
  BW_SCRATCH(memory);
  BW_TRY(bw_allocate(&memory, (size_t)count * sizeof(int64_t), false));
  int64_t *kept = memory;
  for (int64_t i = 0; i < count; i++) {
    BW_TRY(bw_axis_find_edge(&kept[i], h->axes[k], edges[i]));
    BW_REQUIRE(i == 0 || kept[i - 1] < kept[i], "edges must increase strictly, got %s and then %s",
               bw_show_real(edges[i - 1]).text, bw_show_real(edges[i]).text);
  }
  return keep_edges(out, h, k, kept, count - 1);
}
