/* What a format of text gives the reader: a way to find the fields of each row. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/rows/rows.h"

/* An absent field has the length 0. After any other, BW_FIELD_PADDING bytes can be read. */
enum { BW_FIELD_PADDING = 8 };

typedef struct {
  const char *text;
  size_t length;
} bw_field;

/* What a splitter finds in one call: one row, or several that have a line each and no fault. */
typedef struct {
  bw_field
      *fields;   /* row by row, one for each column of the reading; they last until the next call */
  int32_t room;  /* for so many rows */
  int64_t limit; /* each row must start within so many bytes */

  int32_t count;        /* 0 for a blank row, which is passed over */
  int64_t bytes, lines; /* that they take up; none if no row ends in the text */
} bw_rows;

/* It has room for as many rows as stay in the cache. `fields` is NULL if memory ran out. */
static inline bw_rows bw_new_rows(const bw_reading *reading) {
  int32_t width = reading->column_count, room = 512 / (width + 1) + 1;
  bw_field *fields = (bw_field *)calloc((size_t)room * (size_t)width + 1, sizeof(bw_field));
  bw_rows rows = {fields, room, INT64_MAX, 0, 0, 0};
  return rows;
}

/* Each thread has a state of its own. */
typedef struct {
  /* NULL if memory ran out. */
  void *(*open)(const bw_reading *reading);
  void (*close)(void *state);
  /* The text starts where a row does. */
  void (*start)(void *state, const char *text, int64_t length, bool is_last);
  /* A row with a fault is given bytes and lines too, so that it can be skipped. */
  bw_fault (*next_rows)(void *state, bw_rows *rows, bw_problem *problem);
} bw_splitter;

static inline bw_fault bw_fault_because(bw_problem *problem, bw_fault fault, const char *reason) {
  snprintf(problem->text, sizeof problem->text, "%s", reason);
  return fault;
}

static inline bw_fault bw_no_memory_to_read(bw_problem *problem) {
  return bw_fault_because(problem, BW_UNREADABLE, "out of memory");
}

static inline bool bw_is_blank(char c) { return c == ' ' || c == '\t'; }

static inline bw_field bw_trimmed(const char *start, const char *end) {
  while (start < end && bw_is_blank(end[-1])) end--;
  while (start < end && bw_is_blank(*start)) start++;
  bw_field field = {start, (size_t)(end - start)};
  return field;
}

/* For formats with a row on each line: gives the row its size, and returns the line's own text. */
static inline bw_field bw_take_line(bw_rows *row, const char *text, int64_t length, bool is_last) {
  const char *line_feed = (const char *)memchr(text, '\n', (size_t)length);
  const char *end = line_feed ? line_feed : text + (is_last ? length : 0);
  row->bytes = end - text + (line_feed != NULL);
  row->lines = row->bytes > 0;
  bw_field line = bw_trimmed(text, end - (end > text && end[-1] == '\r'));
  row->count = line.length > 0;
  return line;
}
