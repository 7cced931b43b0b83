/* Reading points from the columns of a program, without making the columns. The tables of several
 * fills lie one after another, and so are one table to the kernel. */
#pragma once

#include "cuda/count/kernel.cuh"
#include "cuda/count/terms.cuh"
#include "cuda/program/interpret.cuh"

namespace binwise {

struct held_column {
  int number; /* of its instruction, and later of its register; or BW_NONE */
  bw_dtype dtype;
};

/* A fill has one of these for each axis. The members before `x` are the same in them all. */
struct fill_axis {
  int axis_count, instructions, filter;
  uint32_t first_cell, cells, fields;
  bool flow;
  held_column weights, samples, x;
  bw_prepared_axis axis;
};

/* The source of terms. */
struct tile_in_registers {
  uint32_t first_cell, cells, fields;
  const fill_axis &fill;
  const tile_register *registers;

  __device__ __forceinline__ void read(double (&out)[TILE], held_column column) const {
    decode(out, held_as(column.dtype), registers[column.number].bits(column.dtype));
  }
  __device__ __forceinline__ void read_weights(double (&out)[TILE]) const {
    if (fill.weights.number != BW_NONE) return read(out, fill.weights);
    FOR_TILE(j) out[j] = 1;
  }
  __device__ __forceinline__ void read_samples(double (&out)[TILE]) const {
    read(out, fill.samples);
  }
};

template <typename Terms> struct fills_reader {
  static constexpr int THREADS = 512; /* which leaves each 128 registers */
  program code;
  const fill_axis *axes;
  int axis_count;
  Terms terms;
  uint32_t fields; /* or 0 if each fill has its own */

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
        terms.add(table, found,
                  tile_in_registers{fill->first_cell, fill->cells, fields ? fields : fill->fields,
                                    *fill, registers});
      }
    }
  }
};

/* Some fills, and the part of a program that they need. */
class described_fills {
public:
  described_fills(const bw_tensor *outline, const bw_program *compiled)
      : builder(outline, compiled), device(outline->device) {}

  /* It uploads them, unless it leaves builder.fits false. */
  bw_status describe(const bw_program_fill *fills, int count);

  /* Reads all the points, for a table of so many cells. */
  template <typename Cells, typename Terms>
  bw_status add_to(const Cells &cells, int64_t count, const Terms &terms,
                   uint32_t fields = 0) const {
    fills_reader<Terms> reader = {builder.made, uploaded, axis_count, terms, fields};
    return add_to_cells(device, cells, {1, builder.made.rows, count, fills_reader<Terms>::THREADS},
                        reader);
  }

  program_builder builder;
  int reach = FLOAT32_REACH; /* of the weights and their squares */

private:
  static constexpr int MOST_AXES = 128;
  int device, axis_count = 0;
  fill_axis axes[MOST_AXES] = {};
  const fill_axis *uploaded = nullptr;
  scratch lookups[MOST_AXES], for_axes;

  held_column held(int number) const;
  void add_fill(const bw_program_fill &given);
};

} // namespace binwise
