/* Rows are written in rounds. In each, the threads turn some parts into text, and then the caller
 * writes those out in order. */
#include "io/write/write.h"

#include <math.h>
#include <string.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/threads.h"
#include "io/write/fields.h"
#include "io/write/part.h"

enum { PARTS_PER_ROUND = 32, PART_BYTES = 256 << 10 };
/* Room for the braces, comma and line end around a row, and for the NUL that stpcpy adds. */
enum { ROW_MARK_BYTES = 5 };

/* What comes before a field: a comma unless it is the first, and in JSON its key. */
typedef struct {
  const char *text;
  size_t length;
} lead_in;

typedef struct {
  bw_part rows;
  char *text, *end;
} text_part;

typedef struct {
  const bw_text_writer *writer;
  const bw_export_column *columns;
  int count;
  lead_in *lead_ins;
  int64_t row_bytes; /* the most that a row takes, apart from its text */
  text_part *parts;
} table;

/* ---- One row ---- */

static bool is_json(const bw_text_writer *writer) { return writer->format != BW_AS_CSV; }

static char *put_missing(char *at, const bw_text_writer *writer) {
  return is_json(writer) ? stpcpy(at, "null") : at;
}

static char *put_text(char *at, const bw_text_writer *writer, const char *text, size_t length) {
  return is_json(writer) ? bw_put_json_text(at, text, length)
                         : bw_put_csv_text(at, text, length, writer->is_printable);
}

static char *put_time(char *at, const bw_text_writer *writer, double seconds) {
  if (is_json(writer)) *at++ = '"';
  at = bw_put_time(at, seconds, writer->as_dates);
  if (is_json(writer)) *at++ = '"';
  return at;
}

static char *put_field(char *at, const bw_text_writer *writer, const bw_export_column *column,
                       int64_t row) {
  if (column->type == BW_TEXTS) {
    bw_value value = bw_text_at(column, row);
    return value.text ? put_text(at, writer, value.text, value.length) : put_missing(at, writer);
  }
  if (column->type == BW_INTEGERS) {
    if (column->missing && column->missing[row]) return put_missing(at, writer);
    return bw_put_int64(at, ((const int64_t *)column->values)[row]);
  }
  double value = ((const double *)column->values)[row];
  if (isnan(value)) return put_missing(at, writer);
  if (column->type == BW_BOOLS) return stpcpy(at, value == 1 ? "true" : "false");
  if (column->type == BW_TIMES && bw_has_date(value)) return put_time(at, writer, value);
  if (isinf(value) && is_json(writer)) return stpcpy(at, value > 0 ? "1e999" : "-1e999");
  return bw_put_real(at, value);
}

static char *put_fields(char *at, const table *all, int64_t row) {
  for (int k = 0; k < all->count; k++) {
    at = bw_put_bytes(at, all->lead_ins[k].text, all->lead_ins[k].length);
    at = put_field(at, all->writer, &all->columns[k], row);
  }
  return at;
}

static char *put_row(char *at, const table *all, int64_t row) {
  if (all->writer->format == BW_AS_JSON_ARRAY) {
    if (row > 0 || all->writer->has_rows) *at++ = ',';
    return stpcpy(put_fields(stpcpy(at, "\n{"), all, row), "}");
  }
  if (all->writer->format == BW_AS_JSON_LINES)
    return stpcpy(put_fields(stpcpy(at, "{"), all, row), "}\n");
  char *end = put_fields(at, all, row);
  return stpcpy(end, end == at ? "\"\"\n" : "\n"); /* readers pass over a blank line */
}

/* ---- The names ---- */

static size_t room_for_names(const table *all) {
  size_t room = ROW_MARK_BYTES;
  for (int k = 0; k < all->count; k++)
    room += BW_FIELD_BYTES + BW_BYTES_PER_TEXT_BYTE * strlen(all->columns[k].name);
  return room;
}

static char *put_name(char *at, const table *all, int k) {
  if (k > 0) *at++ = ',';
  return put_text(at, all->writer, all->columns[k].name, strlen(all->columns[k].name));
}

static bw_status write_start(const table *all, char *room) {
  const bw_text_writer *writer = all->writer;
  if (writer->format == BW_AS_JSON_ARRAY) return bw_sink_write(writer->sink, "[", 1);
  if (is_json(writer) || !writer->has_header || all->count == 0) return BW_OK;
  char *at = room;
  for (int k = 0; k < all->count; k++) at = put_name(at, all, k);
  *at++ = '\n';
  return bw_sink_write(writer->sink, room, (size_t)(at - room));
}

static void make_lead_ins(table *all, char *room) {
  all->row_bytes = ROW_MARK_BYTES;
  for (int k = 0; k < all->count; k++) {
    char *end =
        is_json(all->writer) ? stpcpy(put_name(room, all, k), ":") : stpcpy(room, k > 0 ? "," : "");
    all->lead_ins[k] = (lead_in){room, (size_t)(end - room)};
    all->row_bytes += end - room + BW_FIELD_BYTES;
    room = end;
  }
}

/* ---- Rounds ---- */

static size_t room_for(const table *all, bw_part rows) {
  return (size_t)((rows.end - rows.first) * all->row_bytes +
                  BW_BYTES_PER_TEXT_BYTE * rows.text_bytes);
}

static void fill_part(const void *context, int64_t number, int64_t next, int worker) {
  const table *all = context;
  for (text_part *part = all->parts + number; part < all->parts + next; part++) {
    char *at = part->text;
    for (int64_t row = part->rows.first; row < part->rows.end; row++) at = put_row(at, all, row);
    part->end = at;
  }
}

/* Moves `first` past the rows that it has written. */
static bw_status write_round(const table *all, int64_t *first, int64_t rows) {
  text_part *parts = all->parts;
  int count = 0;
  size_t room = 0;
  for (; count < PARTS_PER_ROUND && *first < rows; count++) {
    bw_part *next = &parts[count].rows;
    BW_TRY(bw_cut_part(next, all->columns, all->count, *first, rows, all->row_bytes, PART_BYTES));
    room += room_for(all, *next);
    *first = next->end;
  }
  BW_SCRATCH(text);
  BW_TRY(bw_allocate(&text, room, false));
  for (int k = 0; k < count; k++)
    parts[k].text = k == 0 ? text : parts[k - 1].text + room_for(all, parts[k - 1].rows);
  bw_parallel(bw_threads(), count, 1, fill_part, all);
  for (int k = 0; k < count; k++)
    BW_TRY(bw_sink_write(all->writer->sink, parts[k].text, (size_t)(parts[k].end - parts[k].text)));
  return BW_OK;
}

bw_status bw_write_text(bw_text_writer *writer, const bw_export_column *columns, int count,
                        int64_t rows) {
  text_part parts[PARTS_PER_ROUND];
  table all = {writer, columns, count, .parts = parts};
  BW_SCRATCH(lead_ins);
  BW_SCRATCH(names);
  BW_TRY(bw_allocate(&lead_ins, (size_t)count * sizeof(lead_in), false));
  BW_TRY(bw_allocate(&names, room_for_names(&all), false));
  if (!writer->has_begun) BW_TRY(write_start(&all, names));
  writer->has_begun = true;
  all.lead_ins = lead_ins;
  make_lead_ins(&all, names);
  for (int64_t first = 0; first < rows;) BW_TRY(write_round(&all, &first, rows));
  writer->has_rows |= rows > 0;
  return BW_OK;
}

bw_status bw_end_text(const bw_text_writer *writer) {
  if (writer->format != BW_AS_JSON_ARRAY) return BW_OK;
  const char *end = writer->has_rows ? "\n]\n" : "]\n";
  return bw_sink_write(writer->sink, end, strlen(end));
}
