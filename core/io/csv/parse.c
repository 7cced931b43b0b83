/* One row, by libcsv. It is fed a line at a time, so that it stops where the row does. */
#include <string.h>

#include "io/csv/row.h"

enum { BUFFER_STEP = 1 << 16, LAX = CSV_REPALL_NL | CSV_EMPTY_IS_NULL };
enum { STRICT = LAX | CSV_STRICT | CSV_STRICT_FINI };

bool bw_csv_append(bw_csv_buffer *buffer, const void *bytes, size_t size) {
  if (!bytes || size == 0) return true;
  if (buffer->size + size > buffer->room) {
    size_t room = 2 * (buffer->size + size);
    char *grown = realloc(buffer->bytes, room);
    if (!grown) return false;
    buffer->bytes = grown;
    buffer->room = room;
  }
  memcpy(buffer->bytes + buffer->size, bytes, size);
  buffer->size += size;
  return true;
}

/* ---- What libcsv calls ---- */

static void *grow_field(void *field, size_t bytes) {
  return bytes > BW_CSV_LONGEST_FIELD + BUFFER_STEP ? NULL : realloc(field, bytes);
}

/* `text` is NULL for an empty cell without quotes. */
static void take_cell(void *text, size_t length, void *context) {
  bw_csv_parser *parser = context;
  const bw_csv_format *format = parser->format;
  bw_csv_row *row = parser->row;
  if (!text && format->joins_blanks) return;
  if (length > BW_CSV_LONGEST_FIELD) parser->fault = BW_CSV_FIELD_TOO_LONG;
  if (!bw_csv_append(&parser->cells, text, length) ||
      !bw_csv_append(&parser->cells, &parser->separator, 1))
    parser->fault = BW_CSV_OUT_OF_MEMORY;
  if (++row->cells <= format->cells) row->starts[row->cells] = (int64_t)parser->cells.size;
  /* A lone "" is how a missing value is written in a file of one column. */
  if (length > 0 || (text && format->cells == 1)) row->filled = row->cells;
}

static void end_row(int terminator, void *context) { ((bw_csv_parser *)context)->has_ended = true; }

/* ---- Feeding it ---- */

static void start_libcsv(bw_csv_parser *parser) {
  csv_init(&parser->libcsv, STRICT);
  csv_set_delim(&parser->libcsv, (unsigned char)parser->format->delimiter);
  csv_set_realloc_func(&parser->libcsv, grow_field);
  csv_set_blk_size(&parser->libcsv, BUFFER_STEP);
}

void bw_csv_start_parser(bw_csv_parser *parser, const bw_csv_format *format, char separator) {
  *parser = (bw_csv_parser){.format = format, .separator = separator};
  start_libcsv(parser);
}

void bw_csv_free_parser(bw_csv_parser *parser) {
  csv_free(&parser->libcsv);
  free(parser->cells.bytes);
}

/* Only a quote inside an unquoted cell, as in 27" screen, is read laxly. Read so, a stray quote in
 * a quoted cell would swallow the rows after it. */
static void feed(bw_csv_parser *parser, const char *text, size_t length) {
  struct csv_parser *libcsv = &parser->libcsv;
  for (size_t done = 0; !parser->fault;) {
    done += csv_parse(libcsv, text + done, length - done, take_cell, end_row, parser);
    if (done == length) return;
    if (csv_error(libcsv) != CSV_EPARSE) {
      bool is_full = csv_get_buffer_size(libcsv) > BW_CSV_LONGEST_FIELD;
      parser->fault = is_full ? BW_CSV_FIELD_TOO_LONG : BW_CSV_OUT_OF_MEMORY;
    } else if (libcsv->quoted) {
      parser->fault = BW_CSV_STRAY_QUOTE;
    } else {
      csv_set_opts(libcsv, LAX);
      done += csv_parse(libcsv, text + done, 1, take_cell, end_row, parser);
      csv_set_opts(libcsv, STRICT);
    }
  }
}

/* Returns the line's bytes. libcsv has one delimiter, so among blanks it gets spaces for tabs. */
static int64_t feed_line(bw_csv_parser *parser, const char *text, int64_t length) {
  int64_t start = 0, end = 0;
  for (; end < length && text[end] != '\n' && text[end] != '\r'; end++) {
    if (text[end] != '\t' || !parser->format->joins_blanks) continue;
    feed(parser, text + start, (size_t)(end - start));
    feed(parser, " ", 1);
    start = end + 1;
  }
  if (end < length) end += bw_csv_line_end_bytes(text + end, length - end);
  feed(parser, text + start, (size_t)(end - start));
  return end;
}

bw_csv_fault bw_csv_parse_row(bw_csv_row *row, bw_csv_parser *parser, const char *text,
                              int64_t length, bool is_last) {
  *row = (bw_csv_row){.starts = row->starts};
  parser->row = row;
  parser->cells.size = 0;
  parser->has_ended = false;
  parser->fault = BW_CSV_FINE;

  int64_t first_line_bytes = 0;
  while (row->bytes < length && !parser->has_ended && !parser->fault) {
    row->bytes += feed_line(parser, text + row->bytes, length - row->bytes);
    if (++row->lines == 1) first_line_bytes = row->bytes;
  }
  if (is_last && !parser->has_ended && !parser->fault) {
    if (csv_fini(&parser->libcsv, take_cell, end_row, parser)) parser->fault = BW_CSV_OPEN_QUOTE;
    parser->has_ended = true;
  }
  row->text = parser->cells.bytes;
  if (parser->has_ended && !parser->fault) return BW_CSV_FINE;

  csv_free(&parser->libcsv);
  start_libcsv(parser);
  row->lines = parser->fault ? 1 : 0;
  row->bytes = parser->fault ? first_line_bytes : 0;
  return parser->fault;
}

int64_t bw_csv_split(bw_csv_result *result, char *cells, const char *text, int64_t length,
                     bool is_last, const bw_csv_format *format) {
  bw_csv_parser parser;
  bw_csv_format any_cells = {.delimiter = format->delimiter, .joins_blanks = format->joins_blanks};
  bw_csv_start_parser(&parser, &any_cells, '\0');
  bw_csv_row row = {0};
  bw_csv_fault fault = bw_csv_parse_row(&row, &parser, text, length, is_last);
  *result = (bw_csv_result){.bytes = row.bytes, .lines = row.lines, .problem.fault = fault};
  size_t size = !fault && row.bytes > 0 && row.filled > 0 ? parser.cells.size : 0;
  if (size > 0) memcpy(cells, row.text, size);
  bw_csv_free_parser(&parser);
  return (int64_t)size;
}
