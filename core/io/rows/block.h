/* Rows while they are converted, column by column. */
#pragma once

#include "io/rows/convert.h"

/* A field and its slot have the same place, which is below `end`. */
typedef struct {
  const bw_reading *reading;
  const bw_field *fields;
  bw_slot *slots;
  bool *missing;
  size_t width, end;
  bw_problem *problem;
} bw_row_block;

/* Returns the fault, and gives the block's problem the field at that place. */
static inline bw_fault bw_fault_at(bw_fault fault, const bw_row_block *rows, size_t at) {
  bw_field field = rows->fields[at];
  *rows->problem = (bw_problem){.fault = fault, .column = (int32_t)(at % rows->width)};
  snprintf(rows->problem->text, sizeof rows->problem->text, "%.*s", (int)field.length, field.text);
  return fault;
}
