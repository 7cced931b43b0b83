/* Counting the columns of a program into any number of histograms, in one kernel. */
#include "cuda/count/fills.cuh"

namespace binwise {

held_column described_fills::held(int number) const {
  return {number, number == BW_NONE ? BW_BOOL : (bw_dtype)builder.made.code[number].dtype};
}

void described_fills::add_fill(const bw_program_fill &given) {
  builder.fits = builder.fits && axis_count + given.axis_count <= MOST_AXES;
  if (!builder.fits) return;
  fill_axis *own = axes + axis_count, shared = {};
  for (int k = 0; k < given.axis_count; k++) {
    program_builder::column x = builder.translate_column(given.axes[k].column);
    if (given.axes[k].slots) x.values = builder.take(given.axes[k].slots, x.values, -1, x.filter);
    own[k].x = held(x.values), shared.filter = x.filter;
  }
  shared.weights = held(builder.translate_column(given.weights).values);
  shared.samples = held(builder.translate_column(given.samples).values);
  shared.axis_count = given.axis_count, shared.instructions = builder.made.length;
  shared.first_cell = (uint32_t)given.first_cell, shared.cells = (uint32_t)given.cells;
  shared.fields = (uint32_t)given.fields, shared.flow = given.flow;
  reach = (int)bw_max(reach, reach_of(shared.weights.dtype, given.fields > 1));
  for (int k = 0; k < given.axis_count; k++, axis_count++) {
    shared.x = own[k].x, shared.axis = given.axes[k].prepared;
    own[k] = shared;
    for (int number :
         {shared.x.number, shared.weights.number, shared.samples.number, shared.filter})
      builder.keep(number);
  }
}

bw_status described_fills::describe(const bw_program_fill *fills, int count) {
  for (int k = 0; k < count; k++) add_fill(fills[k]);
  BW_TRY(builder.finish());
  if (!builder.fits) return BW_OK;
  for (int k = 0; k < axis_count; k++) {
    axes[k].filter = builder.register_of(axes[k].filter);
    for (held_column *column : {&axes[k].x, &axes[k].weights, &axes[k].samples})
      if (column->number != BW_NONE) column->number = builder.register_of(column->number);
    BW_TRY(upload_lookup(&axes[k].axis, &lookups[k], device));
  }
  return for_axes.upload(&uploaded, device, axes, axis_count);
}

static bw_status add_exactly(const bw_tensor *out, exact_sums sums, const described_fills &all) {
  scratch owner;
  BW_TRY(sums.allocate(&owner, out->device));
  BW_TRY(all.add_to(sums, bw_numel(out), weight_terms{}));
  auto *rounded = static_cast<double *>(out->data);
  return for_each(out->device, bw_numel(out), [=] __device__(int64_t i) { rounded[i] = sums[i]; });
}

bw_status count_program(bool *is_done, const bw_tensor *out, const bw_program *compiled,
                        const bw_tensor *outline, const bw_program_fill *fills, int count) {
  described_fills all(outline, compiled);
  BW_TRY(all.describe(fills, count));
  exact_sums sums(bw_numel(out), all.reach);
  bool has_weights = out->dtype == BW_FLOAT64;
  *is_done = false;
  if (!all.builder.fits || (has_weights && !sums.suits(bw_numel(outline)))) return BW_OK;
  count_cells counts = {static_cast<word *>(out->data)};
  BW_TRY(has_weights ? add_exactly(out, sums, all)
                     : all.add_to(counts, bw_numel(out), count_terms{}));
  return all.builder.check_rows(is_done);
}

} // namespace binwise
