/* A program as kernels get it, among their parameters, and making one. interpret.cuh runs it. */
#pragma once

#include "cuda/tile.cuh"

namespace binwise {

/* A thread's registers fit in the kilobyte of stack that CUDA sets aside for it in any case. */
constexpr int MOST_INSTRUCTIONS = 64, MOST_REGISTERS = 14, MOST_VIEWS = 4;
constexpr uint8_t NO_FILTER = UINT8_MAX, NO_VIEW = UINT8_MAX;

/* The dtype in which a register holds values of another. */
__host__ __device__ inline bw_dtype held_as(bw_dtype dtype) {
  return !bw_is_float(dtype) ? BW_INT64 : dtype == BW_FLOAT64 ? BW_FLOAT64 : BW_FLOAT32;
}

__host__ __device__ inline bool is_half(bw_dtype dtype) {
  return dtype == BW_FLOAT16 || dtype == BW_BFLOAT16;
}

/* Every instruction works on all the rows, so there is no BW_PACK. A filter only says which rows
 * can fail, and which ones count. */
struct instruction {
  uint8_t kind, op;    /* a bw_step_kind, and for BW_MAP a bw_op */
  uint8_t type, dtype; /* the bw_dtype of the last operand, and of the result */
  uint8_t result, operands[BW_MOST_OPERANDS], filter; /* registers */
  bool can_fail;
  uint8_t checked_type; /* of a BW_MAP that can */

  /* These two are for a load or a store. One with a view has several dimensions. */
  uint8_t view;
  bool in_quads;
  int8_t least_offset; /* into the table of BW_TAKE */
  union {
    void *data;
    bw_wide constant;
  };
  int64_t stride; /* between the values of a tile, or the length of a table */
};

struct program {
  int64_t rows;
  int length;
  unsigned *has_failed; /* null if no row can */
  instruction code[MOST_INSTRUCTIONS];
  bw_tensor views[MOST_VIEWS];
};

/* Until `finish`, an instruction's operands and filter are the numbers of instructions. */
class program_builder {
public:
  /* `given` is null unless a compiled program is to be translated. */
  explicit program_builder(const bw_tensor *outline, const bw_program *given = nullptr);

  /* Each of these gives the number of the instruction that has its result. */
  int load(const bw_tensor *t, bw_dtype as);
  int map(bw_operation operation, int a, int b);
  int choose(int mask, int a, int b);
  /* The entry of a contiguous table for each offset, of which the first entry's is `least`. */
  int take(const bw_tensor *table, int offsets, int least, int filter);
  void store(const bw_tensor *t, int x);

  void translate_all();
  struct column {
    int values, filter;
  };
  /* Adds what a column of the compiled program needs, and has not been added. It may be BW_NONE. */
  column translate_column(int wanted);
  /* Keeps a result in its register until all the instructions so far have run. */
  void keep(int number);

  /* Gives out the registers. `fits` is then false if the program is past a limit. */
  bw_status finish();
  uint8_t register_of(int number) const;
  /* After the kernel. It waits if a row can fail. */
  bw_status check_rows(bool *have_results) const;

  program made = {};
  bool fits = true;

private:
  int append(instruction next, int operand_count, int filter = BW_NONE);
  int convert(int x, bw_dtype dtype, bool can_fail = false, int filter = BW_NONE);
  instruction access(bw_step_kind kind, const bw_tensor *t);
  int translate(const bw_instruction &given);
  void mark_needed(int number);
  void translate_needed();
  int translation_of(int number) const;

  static constexpr int MOST_COMPILED = 1024;
  const bw_program *compiled;
  int device, view_count = 0, last_uses[MOST_INSTRUCTIONS] = {};
  /* These are by the instructions of the compiled program. */
  bool is_needed[MOST_COMPILED] = {}, is_translated[MOST_COMPILED] = {};
  uint8_t translations[MOST_COMPILED] = {};
  scratch for_failure;
};

} // namespace binwise
