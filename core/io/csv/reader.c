/* Reading the rows of a piece of text, in parts on several threads. */
#include "io/csv/reader.h"

#include <string.h>

#include "base/inline.h"
#include "base/threads.h"
#include "io/csv/cells.h"

enum { MOST_PARTS = 32, LEAST_PART_BYTES = 1 << 15 };

/* ---- Row after row ---- */

typedef struct {
  const bw_csv_format *format;
  const char *text;
  int64_t length;
  bool is_last;
  bw_csv_parser parser;
  bw_csv_row row;
} cursor;

static bool open_cursor(cursor *at, const char *text, int64_t length, bool is_last,
                        const bw_csv_format *format) {
  size_t starts = (size_t)format->cells + BW_CSV_SCAN_BLOCK + 2;
  *at = (cursor){format, text, length, is_last, .row.starts = calloc(starts, sizeof(int64_t))};
  if (at->row.starts) bw_csv_start_parser(&at->parser, format, ' ');
  return at->row.starts;
}

static void close_cursor(cursor *at) {
  bw_csv_free_parser(&at->parser);
  free(at->row.starts);
}

static bool scan_row(cursor *at) {
  return !at->format->joins_blanks && !at->format->avoids_scan &&
         bw_csv_scan_row(&at->row, at->text, at->length, at->format);
}

/* A blank row is left with no filled cell, and one that does not end with no bytes either. */
static bw_csv_fault parse_row(cursor *at) {
  const bw_csv_format *format = at->format;
  bw_csv_row *row = &at->row;
  bw_csv_fault fault = bw_csv_parse_row(row, &at->parser, at->text, at->length, at->is_last);
  if (row->bytes == 0) row->filled = 0;
  if (fault || row->filled == 0) return fault;
  row->starts[format->cells + 1] = (int64_t)at->parser.cells.size;
  bool is_too_long = row->filled > format->cells && !format->has_tail;
  return row->cells < format->least_cells || is_too_long ? BW_CSV_WRONG_CELL_COUNT : BW_CSV_FINE;
}

static void pass_row(cursor *at) {
  at->text += at->row.bytes;
  at->length -= at->row.bytes;
}

/* Only whole lines are read. A last carriage return may have its line feed still to come. */
static int64_t whole_lines(const char *text, int64_t length, bool is_last) {
  if (is_last) return length;
  if (length > 0 && text[length - 1] == '\r') length--;
  while (length > 0 && text[length - 1] != '\n' && text[length - 1] != '\r') length--;
  return length;
}

void bw_csv_decide(const char *text, int64_t length, bool is_last, const bw_csv_format *format) {
  cursor at;
  if (!open_cursor(&at, text, whole_lines(text, length, is_last), is_last, format)) return;
  for (; at.length > 0; pass_row(&at)) {
    bool has_cells = scan_row(&at) || (!parse_row(&at) && at.row.filled > 0);
    if (at.row.bytes == 0 || (has_cells && !bw_csv_decide_by_row(&at.row, format))) break;
  }
  close_cursor(&at);
}

/* ---- One part ---- */

/* Whole lines, read on the guess that the first starts a row. */
typedef struct {
  const bw_csv_format *format;
  const char *text;
  int64_t length;
  bool is_last;
  double *values;
  bw_csv_buffer unknown;
  bw_csv_result result;
} part;

/* A row with a fault leaves nothing behind. */
static inline bw_csv_fault keep_row(part *own, const bw_csv_row *row, bw_csv_problem *problem) {
  bw_csv_result *result = &own->result;
  size_t unknown_bytes = own->unknown.size;
  bool had_rounded = result->first_rounded.fault;
  bw_csv_fault fault =
      bw_csv_convert_row(own->values + result->rows * own->format->column_count, row, own->format,
                         &own->unknown, problem, &result->first_rounded);
  if (fault) own->unknown.size = unknown_bytes;
  if (!had_rounded && fault) result->first_rounded.fault = BW_CSV_FINE;
  if (!had_rounded) result->first_rounded.line = result->lines;
  result->rows += !fault;
  return fault;
}

/* Whatever the scan is unsure of, or cannot convert, libcsv reads again. Says whether to go on. */
static bool read_row_by_libcsv(part *own, cursor *at) {
  bw_csv_result *result = &own->result;
  bw_csv_problem problem = {0};
  bw_csv_fault fault = parse_row(at);
  if (!fault && at->row.filled > 0) fault = keep_row(own, &at->row, &problem);
  if (!fault) return at->row.bytes > 0;

  problem.fault = fault;
  problem.line = result->lines;
  problem.cells = at->row.cells;
  if (!own->format->skips_bad_rows || fault >= BW_CSV_AMBIGUOUS_DATE)
    result->problem = problem;
  else if (result->skipped_rows++ == 0)
    result->first_skipped = problem;
  return !result->problem.fault;
}

static void read_part(const void *parts, int64_t number, int64_t next, int worker) {
  part own = ((const part *)parts)[number]; /* a copy shares no cache line with its neighbours */
  cursor at;
  if (open_cursor(&at, own.text, own.length, own.is_last, own.format)) {
    for (bw_csv_problem ignored; at.length > 0; pass_row(&at)) {
      bool is_read = scan_row(&at) && !keep_row(&own, &at.row, &ignored);
      if (!is_read && !read_row_by_libcsv(&own, &at)) break;
      own.result.lines += at.row.lines;
    }
    own.result.bytes = own.length - at.length;
    close_cursor(&at);
  } else {
    own.result.problem.fault = BW_CSV_OUT_OF_MEMORY;
  }
  ((part *)parts)[number] = own;
}

/* ---- All the parts ---- */

static void keep_first(bw_csv_problem *first, const bw_csv_problem *later, int64_t lines_before) {
  if (first->fault || !later->fault) return;
  *first = *later;
  first->line += lines_before;
}

static void append_part(bw_csv_result *all, double *values, part *own) {
  const bw_csv_format *format = own->format;
  bw_csv_result *result = &own->result;
  bw_csv_fault fault = bw_csv_add_unknown(own->values, result->rows, format, &own->unknown);
  if (fault) result->problem.fault = fault;
  memmove(values + all->rows * format->column_count, own->values,
          (size_t)(result->rows * format->column_count) * sizeof(double));
  keep_first(&all->problem, &result->problem, all->lines);
  keep_first(&all->first_skipped, &result->first_skipped, all->lines);
  keep_first(&all->first_rounded, &result->first_rounded, all->lines);
  all->bytes += result->bytes;
  all->lines += result->lines;
  all->rows += result->rows;
  all->skipped_rows += result->skipped_rows;
}

/* Reads on from where `all` has got to. Says whether it stopped at a part that ends inside quotes,
 * which makes the guess of the next one wrong. */
static bool read_in_parts(bw_csv_result *all, double *values, const part *whole, int threads) {
  const bw_csv_format *format = whole->format;
  int64_t most = bw_clamp(whole->length / LEAST_PART_BYTES, 1, threads > 1 ? MOST_PARTS : 1);
  part parts[MOST_PARTS] = {0};
  int count = 0;
  for (int64_t start = all->bytes, end; start < whole->length && count < most;
       start = end, count++) {
    int64_t aim = start + (whole->length - start) / (most - count);
    const char *line_feed = memchr(whole->text + aim, '\n', (size_t)(whole->length - aim));
    end = line_feed ? line_feed + 1 - whole->text : whole->length;
    /* Its values go past all the rows that the text before it can hold. */
    parts[count] =
        (part){format, whole->text + start, end - start, whole->is_last && end == whole->length,
               .values = values + start / format->least_cells * format->column_count};
  }
  bw_parallel(threads, count, 1, read_part, parts);

  int kept = 0;
  for (bool goes_on = true; kept < count && goes_on; kept++) {
    append_part(all, values, &parts[kept]);
    goes_on = !all->problem.fault && parts[kept].result.bytes == parts[kept].length;
  }
  for (int k = 0; k < count; k++) free(parts[k].unknown.bytes);
  return kept < count && !all->problem.fault;
}

void bw_csv_read(bw_csv_result *result, double *values, const char *text, int64_t length,
                 bool is_last, const bw_csv_format *format, int threads) {
  *result = (bw_csv_result){0};
  part whole = {format, text, whole_lines(text, length, is_last), .is_last = is_last};
  if (read_in_parts(result, values, &whole, threads)) read_in_parts(result, values, &whole, 1);
}
