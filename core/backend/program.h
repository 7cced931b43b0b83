/* A compiled expression, or several: a flat list of instructions, which is run on some rows at a
 * time. A row is one position in the shape to which all the tensors have been broadcast. */
#pragma once

#include "tensor/arithmetic.h"
#include "tensor/tensor.h"

typedef enum {
  /* The next three have no operands, and give a value for every row. */
  BW_LOAD,      /* the elements of `tensor` */
  BW_CONSTANT,  /* `constant`, whose first bytes hold a value of `dtype` */
  BW_POSITIONS, /* the numbers of the rows, as float64 */

  BW_CONVERT, /* casts its operand to `dtype` */
  BW_MAP,     /* `operation`, on operands of its type */
  BW_CHOOSE,  /* the second operand where the first is true, and elsewhere the third */
  BW_TAKE,    /* the entries of the contiguous `tensor` at int64 offsets */

  /* The next three are in no expression. Only compiling makes them. */
  BW_FILTER, /* chooses the rows where its operand is true */
  BW_PACK,   /* its first operand, at the rows that the second has chosen */
  BW_STORE,  /* writes its operand to `tensor` */
} bw_step_kind;

/* What one node of an expression does. An instruction does the same. */
typedef struct {
  bw_step_kind kind;
  bw_dtype dtype; /* of the result */
  int operand_count;
  bool can_fail;
  bw_operation operation;
  bw_wide constant;
  const bw_tensor *tensor;
} bw_step;

enum { BW_MOST_OPERANDS = 3, BW_NONE = -1 };

/* Instructions refer to one another by number, and only to earlier ones. */
typedef struct {
  bw_step step;
  int operands[BW_MOST_OPERANDS]; /* the places of operands that it lacks have 0 */
  int filter;                     /* the BW_FILTER that chooses its rows, or BW_NONE for all rows */
  /* The result is appended to `column` of the batch. If that is BW_NONE, it goes to a register
   * instead, which no operand is in. */
  int column, register_number;
  bool keeps_register; /* no other instruction writes to its register */
} bw_instruction;

typedef struct {
  bw_instruction *instructions;
  int length, register_count, column_count;
  bw_tensor *tensors; /* the views that the instructions load and store */
} bw_program;

/* What a program has given for some rows. Its memory serves again for the next rows. */
typedef struct {
  bw_tensor *columns; /* 1-D; each has a value for every row that its filter has chosen */
  void *scratch;      /* the back end's, which the holder frees with bw_free */
} bw_batch;

/* Fails unless offsets with these extremes all lie in a line of that length. */
static inline bw_status bw_check_offsets_fit(const char *name, const bw_extremes *offsets,
                                             int64_t length) {
  int64_t least = offsets->least.integer, greatest = offsets->greatest.integer;
  BW_REQUIRE(least >= 0 && greatest < length,
             "%s must be at least 0 and below the length %s, got %s", name,
             bw_show_integer(length).text, bw_show_integer(least < 0 ? least : greatest).text);
  return BW_OK;
}
