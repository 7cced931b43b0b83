/* libcsv is fed a line at a time, so that it stops where the row does. */
#include "io/csv/parse.h"

enum { BUFFER_STEP = 1 << 16, LAX = CSV_REPALL_NL | CSV_EMPTY_IS_NULL };
enum { STRICT = LAX | CSV_STRICT | CSV_STRICT_FINI };

static const char STRAY_QUOTE[] =
    "has a stray quote; inside a quoted field, quotes must be doubled";
static const char OPEN_QUOTE[] = "opens a quote that never closes; the file may be truncated";
static const char TOO_LONG[] = "has a field past the limit of 1 MiB, or a quote that never closes";

static void refuse(bw_csv_parser *parser, const char *reason) {
  parser->fault = bw_fault_because(parser->problem, BW_MALFORMED_ROW, reason);
}

size_t bw_csv_unquote(char *into, bw_field field) {
  const char *end = field.text + field.length - 1;
  bool is_quoted = field.length >= 2 && *field.text == '"' && *end == '"';
  size_t length = 0;
  for (const char *c = field.text + 1; is_quoted && c < end; c++) {
    into[length++] = *c;
    if (*c == '"') is_quoted = ++c < end && *c == '"';
  }
  if (is_quoted) return length;
  memcpy(into, field.text, field.length);
  return field.length;
}

/* ---- What libcsv calls ---- */

static void *grow_field(void *field, size_t bytes) {
  return bytes > BW_CSV_LONGEST_FIELD + BUFFER_STEP ? NULL : realloc(field, bytes);
}

/* `text` is NULL for an empty field without quotes. */
static void take_field(void *text, size_t length, void *context) {
  bw_csv_parser *parser = context;
  const bw_csv_layout *layout = parser->layout;
  if (!text && layout->joins_blanks) return;
  if (length > BW_CSV_LONGEST_FIELD) refuse(parser, TOO_LONG);
  if (!bw_reserve(&parser->text, length + 1 + BW_FIELD_PADDING)) {
    parser->fault = bw_no_memory_to_read(parser->problem);
    return;
  }
  char *into = parser->text.bytes + parser->text.size;
  if (text && layout->quoting == BW_CSV_PLAIN_QUOTES)
    length = bw_csv_unquote(into, (bw_field){text, length});
  else if (text)
    memcpy(into, text, length);
  into[length] = parser->separator;
  parser->text.size += length + 1;
  if (++parser->count <= layout->fields) parser->starts[parser->count] = parser->text.size;
  /* A lone "" is how a missing value is written in a file of one column. */
  if (length > 0 || (text && layout->fields == 1)) parser->filled = parser->count;
}

static void end_row(int terminator, void *context) { ((bw_csv_parser *)context)->has_ended = true; }

/* ---- Feeding it ---- */

static void start_libcsv(bw_csv_parser *parser) {
  csv_init(&parser->libcsv, STRICT);
  csv_set_delim(&parser->libcsv, (unsigned char)parser->layout->delimiter);
  /* Text holds no NUL, so libcsv then meets no quote. */
  if (parser->layout->quoting != BW_CSV_QUOTES) csv_set_quote(&parser->libcsv, '\0');
  csv_set_realloc_func(&parser->libcsv, grow_field);
  csv_set_blk_size(&parser->libcsv, BUFFER_STEP);
}

bool bw_csv_start_parser(bw_csv_parser *parser, const bw_csv_layout *layout, char separator) {
  *parser = (bw_csv_parser){.layout = layout, .separator = separator};
  start_libcsv(parser);
  parser->starts = calloc((size_t)layout->fields + 1, sizeof *parser->starts);
  return parser->starts;
}

void bw_csv_free_parser(bw_csv_parser *parser) {
  csv_free(&parser->libcsv);
  free(parser->text.bytes);
  free(parser->starts);
}

/* Only a quote inside an unquoted field, as in 27" screen, is read laxly. Read so, a stray quote in
 * a quoted field would swallow the rows after it. */
static void feed(bw_csv_parser *parser, const char *text, size_t length) {
  struct csv_parser *libcsv = &parser->libcsv;
  for (size_t done = 0; !parser->fault;) {
    done += csv_parse(libcsv, text + done, length - done, take_field, end_row, parser);
    if (done == length) return;
    if (csv_error(libcsv) != CSV_EPARSE) {
      parser->fault = bw_no_memory_to_read(parser->problem);
      if (csv_get_buffer_size(libcsv) > BW_CSV_LONGEST_FIELD) refuse(parser, TOO_LONG);
    } else if (libcsv->quoted) {
      refuse(parser, STRAY_QUOTE);
    } else {
      csv_set_opts(libcsv, LAX);
      done += csv_parse(libcsv, text + done, 1, take_field, end_row, parser);
      csv_set_opts(libcsv, STRICT);
    }
  }
}

/* Returns the line's bytes. libcsv has one delimiter, so among blanks it gets spaces for tabs. */
static int64_t feed_line(bw_csv_parser *parser, const char *text, int64_t length) {
  int64_t start = 0, end = 0;
  for (; end < length && text[end] != '\n' && text[end] != '\r'; end++) {
    if (text[end] == '\0') refuse(parser, "has a NUL byte, so the file is damaged or is not text");
    if (text[end] != '\t' || !parser->layout->joins_blanks) continue;
    feed(parser, text + start, (size_t)(end - start));
    feed(parser, " ", 1);
    start = end + 1;
  }
  if (end < length) end += bw_csv_line_end_bytes(text + end, length - end);
  feed(parser, text + start, (size_t)(end - start));
  return end;
}

bw_fault bw_csv_parse_row(bw_rows *row, bw_csv_parser *parser, const char *text, int64_t length,
                          bool is_last, bw_problem *problem) {
  row->bytes = row->lines = 0;
  parser->count = parser->filled = 0;
  parser->text.size = 0;
  parser->has_ended = false;
  parser->fault = BW_NO_FAULT;
  parser->problem = problem;

  int64_t first_line_bytes = 0;
  while (row->bytes < length && !parser->has_ended && !parser->fault) {
    row->bytes += feed_line(parser, text + row->bytes, length - row->bytes);
    if (++row->lines == 1) first_line_bytes = row->bytes;
  }
  if (is_last && !parser->has_ended && !parser->fault) {
    if (csv_fini(&parser->libcsv, take_field, end_row, parser)) refuse(parser, OPEN_QUOTE);
    parser->has_ended = true;
  }
  row->count = parser->filled > 0;
  if (parser->has_ended && !parser->fault) return BW_NO_FAULT;

  csv_free(&parser->libcsv);
  start_libcsv(parser);
  row->lines = parser->fault ? 1 : 0;
  row->bytes = parser->fault ? first_line_bytes : 0;
  return parser->fault;
}

int64_t bw_csv_split(bw_piece_result *result, char *fields, const char *text, int64_t length,
                     bool is_last, const bw_csv_layout *layout) {
  bw_csv_layout any_count = *layout;
  any_count.fields = 0;
  bw_csv_parser parser;
  bw_rows row = {0};
  *result = (bw_piece_result){0};
  bw_problem *problem = &result->problem;
  problem->fault = bw_csv_start_parser(&parser, &any_count, '\0')
                       ? bw_csv_parse_row(&row, &parser, text, length, is_last, problem)
                       : bw_no_memory_to_read(problem);
  result->bytes = row.bytes, result->lines = row.lines;
  size_t size = !problem->fault && row.bytes > 0 && row.count > 0 ? parser.text.size : 0;
  if (size > 0) memcpy(fields, parser.text.bytes, size);
  bw_csv_free_parser(&parser);
  return (int64_t)size;
}
