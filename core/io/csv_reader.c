#include "io/csv_reader.h"

#include <csv.h>
#include <string.h>

#include "base/inline.h"
#include "base/threads.h"
#include "io/csv_number.h"

enum { LONGEST_FIELD = 1 << 20, BUFFER_STEP = 1 << 16, SPLIT_PIECE = 4096 };
enum { MOST_PARTS = 32, LEAST_PART = 1 << 15 };

struct bw_csv_reader {
  struct csv_parser parser;
  bw_csv_layout layout;
  bw_csv_problem problem;
  locale_t c_locale;

  int64_t line, row_line;
  int64_t row_ends; /* blank rows' too */
  bool after_carriage_return;
  bool has_quotes;                  /* so far, without which no cell can hold a line end */
  int64_t cells_seen, cells_filled; /* in this row; the second ends at its last non-empty cell */
  bw_csv_problem bad_cell;          /* held back, since a wrong cell count explains more */
  int64_t rows;

  char *text, *row_text; /* while splitting */
  int most_rows;

  double *values, *row; /* while reading numbers */
  int32_t *places;
};

static void report(bw_csv_problem *problem, bw_csv_fault fault, int64_t line, int64_t cell) {
  if (!problem->fault) *problem = (bw_csv_problem){(int)fault, line, cell, ""};
}

/* ---- Rows and lines ---- */

/* `text` is NULL for an empty cell without quotes. */
static void note_cell(bw_csv_reader *reader, const char *text, size_t length) {
  if (length > LONGEST_FIELD) report(&reader->problem, BW_CSV_FIELD_TOO_LONG, reader->row_line, 0);
  reader->cells_seen++;
  /* A lone "" is how a missing value is written in a file of one column. */
  if (length > 0 || (text && reader->layout.cells == 1)) reader->cells_filled = reader->cells_seen;
  for (size_t i = 0; reader->has_quotes && i < length; i++)
    reader->line += text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n');
}

static void start_next_row(bw_csv_reader *reader, int terminator) {
  bool ends_crlf = terminator == '\n' && reader->after_carriage_return && reader->cells_seen == 0;
  reader->after_carriage_return = terminator == '\r';
  reader->row_ends++;
  reader->line += !ends_crlf;
  reader->row_line = reader->line;
  reader->cells_seen = reader->cells_filled = 0;
  reader->bad_cell.fault = BW_CSV_FINE;
}

static void *grow_field(void *field, size_t bytes) {
  return bytes > LONGEST_FIELD + BUFFER_STEP ? NULL : realloc(field, bytes);
}

static void start_parser(bw_csv_reader *reader, const bw_csv_layout *layout) {
  csv_init(&reader->parser,
           CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL | CSV_APPEND_NULL | CSV_EMPTY_IS_NULL);
  csv_set_delim(&reader->parser, (unsigned char)layout->delimiter);
  csv_set_realloc_func(&reader->parser, grow_field);
  csv_set_blk_size(&reader->parser, BUFFER_STEP);
  reader->layout = *layout;
  reader->line = reader->row_line = layout->first_line;
}

static void parse(bw_csv_reader *reader, const char *text, int64_t length,
                  void (*on_cell)(void *, size_t, void *), void (*on_row)(int, void *)) {
  struct csv_parser *parser = &reader->parser;
  bw_csv_fault fault = BW_CSV_FINE;
  reader->has_quotes = reader->has_quotes || memchr(text, '"', (size_t)length);
  if (length == 0) {
    if (csv_fini(parser, on_cell, on_row, reader) != 0) fault = BW_CSV_OPEN_QUOTE;
  } else if (csv_parse(parser, text, (size_t)length, on_cell, on_row, reader) < (size_t)length) {
    bool full = csv_get_buffer_size(parser) > LONGEST_FIELD;
    fault = full ? BW_CSV_FIELD_TOO_LONG : BW_CSV_OUT_OF_MEMORY;
    if (csv_error(parser) == CSV_EPARSE) fault = BW_CSV_STRAY_QUOTE;
  }
  if (fault) report(&reader->problem, fault, reader->row_line, reader->cells_seen + 1);
}

/* ---- The first rows, as text ---- */

static void split_cell(void *text, size_t length, void *context) {
  bw_csv_reader *reader = context;
  note_cell(reader, text, length);
  if (reader->rows == reader->most_rows) return;
  *reader->row_text++ = 'c';
  reader->row_text = mempcpy(reader->row_text, text ? text : "", length + 1);
}

static void split_row(int terminator, void *context) {
  bw_csv_reader *reader = context;
  if (reader->cells_filled > 0 && reader->rows < reader->most_rows && !reader->problem.fault) {
    int written = snprintf(reader->row_text, 24, "r%lld", (long long)reader->row_line);
    reader->text = reader->row_text + written + 1;
    reader->rows++;
  }
  reader->row_text = reader->text;
  start_next_row(reader, terminator);
}

int64_t bw_csv_split(char *out, const char *text, int64_t length, bool is_whole_file,
                     const bw_csv_layout *layout, int most_rows, bw_csv_problem *problem) {
  bw_csv_reader reader = {.most_rows = most_rows};
  reader.text = reader.row_text = out;
  start_parser(&reader, layout);
  for (int64_t done = 0, piece = 1; piece > 0 && reader.rows < most_rows && !reader.problem.fault;
       done += piece) {
    piece = length - done < SPLIT_PIECE ? length - done : SPLIT_PIECE;
    if (piece > 0 || is_whole_file) parse(&reader, text + done, piece, split_cell, split_row);
  }
  csv_free(&reader.parser);
  *problem = reader.problem;
  return reader.text - out;
}

/* ---- Numbers ---- */

static void read_cell(void *text, size_t length, void *context) {
  bw_csv_reader *reader = context;
  int64_t cell = reader->cells_seen;
  note_cell(reader, text, length);
  if (cell >= reader->layout.cells || reader->places[cell] < 0 || reader->bad_cell.fault) return;
  bw_csv_fault fault = bw_csv_number(&reader->row[reader->places[cell]], text, length,
                                     reader->layout.decimal, reader->c_locale);
  if (!fault) return;
  report(&reader->bad_cell, fault, reader->row_line, cell + 1);
  snprintf(reader->bad_cell.text, sizeof reader->bad_cell.text, "%s", (const char *)text);
}

static void keep_row(bw_csv_reader *reader) {
  const bw_csv_layout *layout = &reader->layout;
  if (reader->cells_seen < layout->least_cells || reader->cells_filled > layout->cells) {
    report(&reader->problem, BW_CSV_WRONG_CELL_COUNT, reader->row_line, reader->cells_seen);
  } else if (reader->bad_cell.fault) {
    reader->problem = reader->bad_cell;
  } else {
    double *into = reader->values + reader->rows++ * layout->wanted;
    for (int32_t k = 0; k < layout->wanted; k++) into[k] = reader->row[k];
  }
}

static void read_row(int terminator, void *context) {
  bw_csv_reader *reader = context;
  if (reader->cells_filled > 0 && !reader->problem.fault) {
    if (!reader->layout.has_header) keep_row(reader);
    reader->layout.has_header = false;
  }
  start_next_row(reader, terminator);
}

bw_csv_reader *bw_csv_open(const bw_csv_layout *layout, const int32_t *places) {
  size_t row_bytes = (size_t)layout->wanted * sizeof(double);
  size_t place_bytes = (size_t)layout->cells * sizeof *places;

  bw_csv_reader *reader = calloc(1, sizeof *reader + row_bytes + place_bytes);
  if (!reader) return NULL;
  start_parser(reader, layout);
  reader->row = (double *)(reader + 1);
  reader->places = memcpy(reader->row + layout->wanted, places, place_bytes);
  reader->c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (reader->c_locale) return reader;
  free(reader);
  return NULL;
}

/* ---- Several threads ---- */

/* Whole lines, read by a reader of their own on the guess that they start a row. */
typedef struct {
  bw_csv_reader *reader;
  const char *text;
  int64_t length;
  bool ends_a_row;
} part;

/* Reads text that ends in a line feed, and says whether that ended a row or was inside quotes. */
static bool read_lines(bw_csv_reader *reader, const char *text, int64_t length) {
  if (length > 1) parse(reader, text, length - 1, read_cell, read_row);
  int64_t row_ends = reader->row_ends;
  parse(reader, text + length - 1, 1, read_cell, read_row);
  return reader->row_ends > row_ends && !reader->problem.fault;
}

static void read_part(const void *parts, int64_t number, int64_t next, int worker) {
  part *own = (part *)parts + number;
  own->ends_a_row = own->reader && read_lines(own->reader, own->text, own->length);
}

/* Reads whole lines from the start of a row, and returns the bytes that it has dealt with. It stops
 * at a part with a fault or a wrong guess, which the caller then reads in the ordinary way. */
static int64_t read_in_parts(bw_csv_reader *reader, const char *text, int64_t length, int threads) {
  const bw_csv_layout *layout = &reader->layout;
  part parts[MOST_PARTS] = {0};
  int64_t count = bw_clamp(length / LEAST_PART, 1, MOST_PARTS), made = 0;
  for (int64_t start = 0; start < length && made < count; made++) {
    int64_t aim = start + (length - 1 - start) / (count - made);
    int64_t end = (const char *)memchr(text + aim, '\n', (size_t)(length - aim)) + 1 - text;
    part *own = &parts[made];
    *own = (part){bw_csv_open(layout, reader->places), text + start, end - start, false};
    if (own->reader) /* past all the rows that the text before it can hold */
      own->reader->values =
          reader->values + (reader->rows + start / layout->least_cells) * layout->wanted;

    start = end;
  }
  bw_parallel(threads, made, 1, read_part, parts);

  int64_t done = 0;
  for (int k = 0; k < made && parts[k].ends_a_row; k++) {
    const bw_csv_reader *own = parts[k].reader;
    memmove(reader->values + reader->rows * layout->wanted, own->values,
            (size_t)(own->rows * layout->wanted) * sizeof(double));
    reader->rows += own->rows;
    reader->line = reader->row_line = reader->line + own->line - layout->first_line;
    done += parts[k].length;
  }
  for (int k = 0; k < made; k++)
    if (parts[k].reader) bw_csv_close(parts[k].reader);
  return done;
}

int64_t bw_csv_feed(bw_csv_reader *reader, const char *text, int64_t length, double *values,
                    int threads, bw_csv_problem *problem) {
  reader->values = values;
  reader->rows = 0;
  int64_t done = 0;
  const char *first_end =
      threads > 1 && length > LEAST_PART ? memchr(text, '\n', (size_t)length) : NULL;
  if (first_end) {
    done = first_end + 1 - text;
    int64_t whole_lines = (const char *)memrchr(text, '\n', (size_t)length) + 1 - text;
    if (read_lines(reader, text, done) && !reader->layout.has_header)
      done += read_in_parts(reader, text + done, whole_lines - done, threads);
  }
  if (!reader->problem.fault && (done < length || length == 0))
    parse(reader, text + done, length - done, read_cell, read_row);
  *problem = reader->problem;
  return reader->rows;
}

void bw_csv_close(bw_csv_reader *reader) {
  csv_free(&reader->parser);
  freelocale(reader->c_locale);
  free(reader);
}
