/* The fields of row after row: from the scan's index where that is sure, and else from libcsv. */
#include "io/csv/indexed.h"
#include "io/csv/parse.h"

typedef struct {
  const bw_reading *reading;
  const bw_csv_layout *layout;
  const char *next, *end; /* of the text that is left */
  bool is_last;
  bw_csv_parser parser;
  bw_csv_indexed indexed;
} splitter;

static void close_splitter(void *state) {
  splitter *own = state;
  bw_csv_free_parser(&own->parser);
  free(own->indexed.index.delimiters);
  free(own->indexed.index.line_ends);
  free(own->indexed.unquoted.bytes);
  free(own);
}

static void *open_splitter(const bw_reading *reading) {
  splitter *own = calloc(1, sizeof *own);
  if (!own) return NULL;
  own->reading = reading, own->layout = reading->layout;
  size_t room = BW_CSV_WINDOW + 2 * BW_CSV_BLOCK;
  bw_csv_index *index = &own->indexed.index;
  index->delimiters = malloc((room + (size_t)own->layout->fields) * sizeof(int32_t));
  index->line_ends = malloc(room * sizeof(int32_t));
  if (bw_csv_start_parser(&own->parser, own->layout, ' ') && index->delimiters && index->line_ends)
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
  own->indexed.index.lines = 0;
}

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
    size_t end =
        bw_csv_is_tail(column, layout) ? parser->text.size : parser->starts[column->field + 1];
    row->fields[k] = bw_trimmed(parser->text.bytes + parser->starts[column->field],
                                parser->text.bytes + end - 1);
  }
  return BW_NO_FAULT;
}

static void take_indexed_rows(splitter *own, bw_rows *rows) {
  bw_csv_indexed *indexed = &own->indexed;
  if (indexed->cursor.line >= indexed->index.lines) {
    indexed->text = own->next, indexed->length = own->end - own->next;
    indexed->cursor = (bw_csv_cursor){0};
    bw_csv_scan(&indexed->index, indexed->text, indexed->length, own->layout);
  }
  int32_t start = indexed->cursor.start;
  int count = indexed->index.is_bare ? bw_csv_take_bare_rows(rows, indexed, own->reading) : 0;
  if (count == 0) count = bw_csv_take_any_rows(rows, indexed, own->reading);
  rows->count = count, rows->lines = count, rows->bytes = indexed->cursor.start - start;
}

static bw_fault next_rows(void *state, bw_rows *rows, bw_problem *problem) {
  splitter *own = state;
  rows->count = 0;
  if (!own->layout->avoids_scan) take_indexed_rows(own, rows);
  bw_fault fault = rows->count > 0 ? BW_NO_FAULT : parse_row(own, rows, problem);
  own->next += rows->bytes;
  return fault;
}

const void *bw_csv_splitter(void) {
  static const bw_splitter csv = {open_splitter, close_splitter, start, next_rows};
  return &csv;
}
