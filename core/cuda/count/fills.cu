/* Counting the columns of a program into any number of histograms, in one kernel and without making
 * the columns. Their tables lie one after another, and so are one table to the kernel. */
#include "cuda/count/exact_sums.cuh"
#include "cuda/count/tile_reader.cuh"
#include "cuda/program/interpret.cuh"

namespace binwise {
namespace {

constexpr int MOST_AXES = 256;

struct held_column {
  int number; /* of its instruction, and later of its register */
  bw_dtype dtype;
};

/* A fill has one of these for each axis. The members before `x` are the same in them all. */
struct fill_axis {
  int axis_count, instructions, filter;
  uint32_t first_cell, cells, fields;
  bool flow;
  held_column weights, x;
  bw_prepared_axis axis;
};

struct fills_reader {
  static constexpr int THREADS = 512; /* which leaves each 128 registers */
  program code;
  const fill_axis *axes;
  int axis_count;

  __device__ __forceinline__ static void add(const private_table<count_cells> &table,
                                             const tile_cells &found, const fill_axis &fill,
                                             const tile_register *) {
    FOR_TILE(j) table.add(found.of[j], 1, fill.first_cell);
  }

  __device__ __forceinline__ static void add(const private_table<exact_sums> &table,
                                             const tile_cells &found, const fill_axis &fill,
                                             const tile_register *registers) {
    double weights[TILE];
    FOR_TILE(j) weights[j] = 1;
    if (auto [number, dtype] = fill.weights; number != BW_NONE)
      decode(weights, held_as(dtype), registers[number].bits(dtype));
    add_powers(table, found, weights, fill.first_cell, fill.cells, fill.fields);
  }

  /* A fill is made as soon as its columns are there, so that their registers can serve again. */
  template <typename Table> __device__ void add_to(const Table &table, const share &own) const {
    tile_register registers[MOST_REGISTERS];
    for (int64_t number = own.rank; number * TILE < code.rows; number += own.team) {
      interpreter machine(code, registers, number);
#pragma unroll 1
      for (const fill_axis *fill = axes; fill < axes + axis_count; fill += fill->axis_count) {
        machine.run_up_to(fill->instructions);
        tile_mask chosen = machine.chosen_by((uint8_t)fill->filter);
        tile_cells found = {{}, fill->flow};
        FOR_TILE(j) found.of[j] = chosen >> j & 1 ? 0 : NO_CELL;
#pragma unroll 1
        for (const fill_axis *one = fill; one < fill + fill->axis_count; one++)
          found.locate(one->axis, held_as(one->x.dtype),
                       registers[one->x.number].bits(one->x.dtype));
        add(table, found, *fill, registers);
      }
    }
  }
};

struct described_fills {
  program_builder builder;
  fill_axis axes[MOST_AXES] = {};
  int axis_count = 0, reach = FLOAT32_REACH;
  scratch lookups[MOST_AXES], for_axes;

  held_column held(int number) const { return {number, (bw_dtype)builder.made.code[number].dtype}; }

  void describe(const bw_program_fill &given) {
    builder.fits = builder.fits && axis_count + given.axis_count <= MOST_AXES;
    if (!builder.fits) return;
    fill_axis *own = axes + axis_count;
    int filter = BW_NONE;
    for (int k = 0; k < given.axis_count; k++) {
      program_builder::column x = builder.translate_column(given.axes[k].column);
      if (given.axes[k].slots) x.values = builder.take(given.axes[k].slots, x.values, -1, x.filter);
      own[k].x = held(x.values), filter = x.filter;
    }
    held_column weights = {BW_NONE, BW_BOOL};
    if (given.weights != BW_NONE) weights = held(builder.translate_column(given.weights).values);
    reach = (int)bw_max(reach, reach_of(weights.dtype, given.fields > 1));
    if (given.weights != BW_NONE) builder.keep({weights.number, filter});
    for (int k = 0; k < given.axis_count; k++, axis_count++) {
      builder.keep({own[k].x.number, filter});
      own[k] = {given.axis_count,
                builder.made.length,
                filter,
                (uint32_t)given.first_cell,
                (uint32_t)given.cells,
                (uint32_t)given.fields,
                given.flow,
                weights,
                own[k].x,
                given.axes[k].prepared};
    }
  }

  bw_status upload(fills_reader *reader, int device) {
    for (int k = 0; k < axis_count; k++) {
      fill_axis &own = axes[k];
      own.filter = builder.register_of(own.filter),
      own.x.number = builder.register_of(own.x.number);
      if (own.weights.number != BW_NONE)
        own.weights.number = builder.register_of(own.weights.number);
      BW_TRY(upload_lookup(&own.axis, &lookups[k], device));
    }
    *reader = {builder.made, nullptr, axis_count};
    return for_axes.upload(&reader->axes, device, axes, axis_count);
  }
};

bw_status add_exactly(const bw_tensor *out, exact_sums sums, const count_needs &needs,
                      const fills_reader &reader) {
  scratch owner;
  BW_TRY(sums.allocate(&owner, out->device));
  BW_TRY(add_to_cells(out->device, sums, needs, reader));
  auto *rounded = static_cast<double *>(out->data);
  return for_each(out->device, needs.cells, [=] __device__(int64_t i) { rounded[i] = sums[i]; });
}

} // namespace

bw_status count_program(bool *is_done, const bw_tensor *out, const bw_program *compiled,
                        const bw_tensor *outline, const bw_program_fill *fills, int count) {
  described_fills all = {program_builder(outline, compiled)};
  for (int k = 0; k < count; k++) all.describe(fills[k]);
  BW_TRY(all.builder.finish());
  count_needs needs = {1, all.builder.made.rows, bw_numel(out), fills_reader::THREADS};
  exact_sums sums(needs.cells, all.reach);
  bool has_weights = out->dtype == BW_FLOAT64;
  *is_done = false;
  if (!all.builder.fits || (has_weights && !sums.suits(needs.length))) return BW_OK;

  fills_reader reader;
  BW_TRY(all.upload(&reader, out->device));
  BW_TRY(has_weights ? add_exactly(out, sums, needs, reader)
                     : add_to_cells(out->device, count_cells{static_cast<word *>(out->data)}, needs,
                                    reader));
  return all.builder.check_rows(is_done);
}

} // namespace binwise
