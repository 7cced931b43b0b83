/* The fields of row after row: from the scan's index where that is sure, and else from libcsv. */
#include "base/inline.h"
#include "io/csv/parse.h"
#include "io/csv/scan.h"

typedef struct {
  const bw_reading *reading;
  const bw_csv_layout *layout;
  const char *next, *end; /* of the text that is left */
  bool is_last;
  bw_csv_parser parser;
  bw_csv_index index;
  const char *indexed; /* where the index's offsets count from */
  int32_t next_row;    /* of the index's */
  bw_buffer unquoted;  /* the fields of these rows that had doubled quotes */
} splitter;

static void close_splitter(void *state) {
  splitter *own = state;
  bw_csv_free_parser(&own->parser);
  free(own->index.ends);
  free(own->index.row_ends);
  free(own->unquoted.bytes);
  free(own);
}

static void *open_splitter(const bw_reading *reading) {
  splitter *own = calloc(1, sizeof *own);
  if (!own) return NULL;
  own->reading = reading, own->layout = reading->layout;
  size_t room = BW_CSV_WINDOW + 2 * BW_CSV_BLOCK;
  own->index.ends = malloc((room + (size_t)own->layout->fields) * sizeof(int32_t));
  own->index.row_ends = malloc(room * sizeof(int32_t));
  if (bw_csv_start_parser(&own->parser, own->layout, ' ') && own->index.ends && own->index.row_ends)
    return own;
  close_splitter(own);
  return NULL;
}

/* Only whole lines are read. A last carriage return may have its line feed still to come. */
static void start(void *state, const char *text, int64_t length, bool is_last) {
  splitter *own = state;
  if (!is_last && length > 0 && text[length - 1] == '\r') length--;
  while (!is_last && length > 0 && text[length - 1] != '\n' && text[length - 1] != '\r') length--;
  own->next = text, own->end = text + length, own->is_last = is_last;
  own->index.rows = own->next_row = 0;
}

/* ---- By the index ---- */

/* Whether a row has a filled field. The rules for one that may not are libcsv's to apply. */
static inline bool is_surely_filled(const char *text, const char *end, char delimiter) {
  while (text < end && (*text == delimiter || *text == '"' || bw_is_blank(*text))) text++;
  return text < end;
}

/* False if that is for libcsv to do. */
static bool take_off_quotes(splitter *own, bw_field *field) {
  const char *inner = field->text + 1, *last = field->text + field->length - 1;
  if (own->layout->joins_blanks && memchr(inner, '\t', field->length - 1)) return false;
  if (inner <= last && *last == '"' && !memchr(inner, '"', (size_t)(last - inner))) {
    *field = bw_trimmed(inner, last);
    return true;
  }
  /* Room for all that is indexed is made at the first field, so that none of them moves. */
  size_t room = (size_t)own->index.ends[own->index.row_ends[own->index.rows - 1]];
  if (own->unquoted.size == 0 && !bw_reserve(&own->unquoted, room + BW_FIELD_PADDING)) return false;
  if (own->unquoted.size + field->length + BW_FIELD_PADDING > own->unquoted.room) return false;
  char *into = own->unquoted.bytes + own->unquoted.size;
  size_t length = bw_csv_unquote(into, *field);
  own->unquoted.size += length;
  *field = bw_trimmed(into, into + length);
  return true;
}

/* libcsv's words of a tail are joined by single spaces, and have lost their quotes. */
static bool is_plain_tail(bw_field tail) {
  for (size_t i = 0; i < tail.length; i++)
    if (tail.text[i] == '"' || tail.text[i] == '\t' ||
        (tail.text[i] == ' ' && tail.text[i + 1] == ' '))
      return false;
  return true;
}

static inline bool is_tail(const bw_column *column, const bw_csv_layout *layout) {
  return layout->has_tail && column->field == layout->fields - 1 && column->type == BW_TEXTS;
}

/* A row as the index has it. */
typedef struct {
  const char *text, *start; /* its offsets count from the first */
  const int32_t *ends;      /* of its fields */
  int count;
} indexed_row;

/* Says whether it is sure of the row. */
static inline bool find_fields(splitter *own, bw_field *fields, indexed_row row,
                               const bw_csv_layout *layout, const bw_reading *reading) {
  const char *row_end = row.text + row.ends[row.count - 1];
  if (!is_surely_filled(row.start, row_end, layout->delimiter)) return false;
  if (layout->joins_blanks && bw_is_blank(row_end[-1])) row.count--;
  int more = row.count - layout->fields;
  if (more != 0) {
    bool are_empty = more > 0 && row.ends[row.count - 1] - row.ends[layout->fields - 1] == more;
    if (more < 0 || !(are_empty || layout->has_tail)) return false;
  }
  for (int k = 0; k < reading->column_count; k++) {
    const bw_column *column = &reading->columns[k];
    const char *first = column->field > 0 ? row.text + row.ends[column->field - 1] + 1 : row.start;
    if (more > 0 && is_tail(column, layout)) {
      fields[k] = bw_trimmed(first, row_end);
      if (!is_plain_tail(fields[k])) return false;
      continue;
    }
    fields[k] = bw_trimmed(first, row.text + row.ends[column->field]);
    bool is_quoted =
        fields[k].length > 0 && *fields[k].text == '"' && layout->quoting != BW_CSV_NO_QUOTES;
    if (is_quoted && !take_off_quotes(own, &fields[k])) return false;
  }
  return true;
}

/* Takes rows for as long as it is sure of them. If that is none, the index's next row is dropped.
 */
static void take_indexed_rows(splitter *own, bw_rows *rows) {
  /* These are copies, so that the compiler knows that writing a field does not change them. */
  const bw_csv_layout layout = *own->layout;
  const bw_reading reading = *own->reading;
  const bw_csv_index index = own->index;
  indexed_row row = {.text = own->indexed, .start = own->next};
  const char *limit = own->next + bw_min(rows->limit, own->end - own->next);
  int32_t count = 0, next = own->next_row, room = rows->room;
  own->unquoted.size = 0;
  for (bw_field *fields = rows->fields; count < room && next < index.rows && row.start < limit;
       fields += reading.column_count) {
    int32_t first = next > 0 ? index.row_ends[next - 1] + 1 : 0, last = index.row_ends[next];
    row.ends = index.ends + first, row.count = last - first + 1;
    const char *line_end = row.text + index.ends[last];
    int line_end_bytes = bw_csv_line_end_bytes(line_end, own->end - line_end);
    if (!find_fields(own, fields, row, &layout, &reading)) {
      if (count == 0) next += line_end_bytes;
      break;
    }
    row.start = line_end + line_end_bytes;
    next += line_end_bytes, count++;
  }
  own->next_row = next;
  rows->count = count, rows->lines = count, rows->bytes = row.start - own->next;
}

/* ---- By libcsv ---- */

static bw_fault parse_row(splitter *own, bw_rows *row, bw_problem *problem) {
  const bw_csv_layout *layout = own->layout;
  bw_csv_parser *parser = &own->parser;
  bw_fault fault =
      bw_csv_parse_row(row, parser, own->next, own->end - own->next, own->is_last, problem);
  if (fault || row->bytes == 0 || row->count == 0) return fault;
  problem->fields = parser->count;
  if (parser->count < layout->least_fields ||
      (parser->filled > layout->fields && !layout->has_tail))
    return BW_WRONG_FIELD_COUNT;
  for (int k = 0; k < own->reading->column_count; k++) {
    const bw_column *column = &own->reading->columns[k];
    row->fields[k] = (bw_field){0};
    if (column->field >= parser->count) continue;
    size_t end = is_tail(column, layout) ? parser->text.size : parser->starts[column->field + 1];
    row->fields[k] = bw_trimmed(parser->text.bytes + parser->starts[column->field],
                                parser->text.bytes + end - 1);
  }
  return BW_NO_FAULT;
}

static bw_fault next_rows(void *state, bw_rows *rows, bw_problem *problem) {
  splitter *own = state;
  if (own->next_row >= own->index.rows && !own->layout->avoids_scan) {
    bw_csv_scan(&own->index, own->next, own->end - own->next, own->layout);
    own->indexed = own->next, own->next_row = 0;
  }
  take_indexed_rows(own, rows);
  bw_fault fault = rows->count > 0 ? BW_NO_FAULT : parse_row(own, rows, problem);
  own->next += rows->bytes;
  return fault;
}

const void *bw_csv_splitter(void) {
  static const bw_splitter csv = {open_splitter, close_splitter, start, next_rows};
  return &csv;
}
