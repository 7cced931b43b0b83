/* Compiling any number of expressions into one program. */
#pragma once

#include "expr/node.h"

/* The values of e at the rows where `where` is true, or at all rows if that is NULL. */
typedef struct {
  const bw_expr *e, *where;
  /* NULL, or a tensor of e's dtype that takes the values of all rows, in place of a column. */
  const bw_tensor *destination;
  int column; /* which compiling sets; equal outputs share one */
} bw_output;

/* The outline has the shape that every output broadcasts to, and their device. Even after a
 * failure, the program is the caller's to free. It borrows from the expressions. */
bw_status bw_compile(bw_program *program, const bw_tensor *outline, bw_output *outputs, int count);
void bw_free_program(bw_program *program);
