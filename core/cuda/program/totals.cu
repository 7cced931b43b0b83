/* Reducing the columns of a program, without making them. */
#include "cuda/fold_lines.cuh"
#include "cuda/program/interpret.cuh"

namespace binwise {
namespace {

/* For fold_lines, over one line of tiles. */
struct program_fold {
  using partial = bw_totals;
  program code;
  int term_count;
  uint8_t filter;
  struct {
    bw_term wanted;
    bw_dtype dtype;
    uint8_t values;
  } terms[BW_MOST_TERMS];

  __device__ bw_totals empty() const {
    bw_totals none = {};
#pragma unroll
    for (int k = 0; k < BW_MOST_TERMS; k++)
      none.terms[k] = bw_empty_partial(terms[k].wanted.reduction, terms[k].wanted.type);
    return none;
  }

  __device__ bw_totals join(bw_totals a, bw_totals b) const {
#pragma unroll
    for (int k = 0; k < BW_MOST_TERMS; k++)
      a.terms[k] = bw_join(terms[k].wanted.reduction, terms[k].wanted.type, a.terms[k], b.terms[k]);
    a.count += b.count, a.nans += b.nans;
    return a;
  }

  __device__ bw_totals element(int64_t, int64_t number) const {
    tile_register registers[MOST_REGISTERS];
    interpreter machine(code, registers, number);
    machine.run_up_to(code.length);
    bw_totals found = empty();
    tile_mask chosen = machine.chosen_by(filter);
    found.count = __popcll(chosen);
#pragma unroll
    for (int k = 0; k < BW_MOST_TERMS; k++) {
      auto [column, reduction, type] = terms[k].wanted;
      for (tile_mask left = k < term_count ? chosen : 0; left; left &= left - 1) {
        int j = __ffs((int)left) - 1;
        bw_wide value = registers[terms[k].values].get(terms[k].dtype, j);
        if (bw_is_float(type) && !bw_is_float(terms[k].dtype)) value.real = (double)value.integer;
        bool is_extreme = reduction == BW_MIN || reduction == BW_MAX;
        int64_t position = bw_adds(reduction) ? 0 : machine.first_row + j;
        if (is_extreme && bw_test(BW_IS_NAN, type, value, value))
          found.nans++;
        else
          found.terms[k] = bw_join(reduction, type, found.terms[k], {value, {position}});
      }
    }
    return found;
  }
};

} // namespace

bw_status reduce_program(bool *is_done, bw_totals *found, const bw_program *compiled,
                         const bw_tensor *outline, const bw_term *terms, int count) {
  program_builder builder(outline, compiled);
  program_builder::column columns[BW_MOST_TERMS] = {};
  for (int k = 0; k < count; k++) columns[k] = builder.translate_column(terms[k].column);
  for (int k = 0; k < count; k++) builder.keep(columns[k].values);
  builder.keep(columns->filter);
  BW_TRY(builder.finish());
  *is_done = false;
  if (!builder.fits) return BW_OK;

  program_fold fold = {builder.made, count, builder.register_of(columns->filter), {}};
  for (int k = 0; k < count; k++)
    fold.terms[k] = {terms[k], (bw_dtype)builder.made.code[columns[k].values].dtype,
                     builder.register_of(columns[k].values)};
  bw_tensor tiles = *outline;
  int64_t length = tiles_in(builder.made);
  bw_set_row_major(&tiles, 1, &length);
  BW_TRY(fold_for_host(found, &tiles, fold));
  return builder.check_rows(is_done);
}

} // namespace binwise
