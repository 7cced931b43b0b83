/* The first half of compiling: value numbering. Nodes that must give the same result become one
 * value, and each value is given the filter whose rows it is computed for. */
#pragma once

#include "expr/node.h"
#include "expr/numbers.h"

/* Values refer to one another by number, and only to earlier ones. */
typedef struct {
  bw_step step;
  int operands[BW_MOST_OPERANDS];
  /* The innermost filter that has every row where the value is used, or BW_NONE for all rows. */
  int filter;
} bw_distinct_value;

/* It starts zeroed. */
typedef struct {
  bw_distinct_value *values;
  int count, load_count;
  bw_numbers by_node, by_step, by_address;
} bw_values;

void bw_free_values(bw_values *all);

/* The value that chooses the rows of `where`, or BW_NONE if that is NULL. */
bw_status bw_number_filter(int *filter, bw_values *all, const bw_expr *where);
/* The value of e, which is to be had for the rows of that filter. */
bw_status bw_number_value(int *number, bw_values *all, const bw_expr *e, int filter);
/* The same for a step that is no node's, and has one operand. */
bw_status bw_number_step(int *number, bw_values *all, bw_step step, int operand, int filter);
/* Call this last. It passes each value's need of rows on to its operands. */
void bw_settle_filters(bw_values *all);
