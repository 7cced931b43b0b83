/* Reading a piece of text in parts, on several threads. Each part guesses that a row starts after
 * its first line feed. A guess holds if the part before ends there; otherwise it is read again. */
#include <errno.h>
#include <unistd.h>

#include "base/threads.h"
#include "io/rows/codes.h"

enum {
  PARTS = 32,
  PART_BYTES = BW_PIECE_BYTES / PARTS,
  USUAL_OVERLAP = 4096, /* bytes that are read past a part, for the end of its last row */
  NO_GUESS = -1,
};

typedef struct {
  const bw_splitter *splitter;
  void *splitter_state;
  bw_rows rows;
  bw_buffer text; /* of a file */
} worker;

/* The rows that start from `start` up to `limit`. Offsets count from the start of the piece. */
typedef struct {
  int64_t start, limit;
  int64_t rows_before; /* in the piece, once the part is kept */
  bw_values values;
  bw_piece_result result;
} part;

struct bw_reader {
  const bw_reading *reading;
  worker workers[PARTS];
  part parts[PARTS];
  int kept_parts;

  /* The piece is `text`, or else lies at `offset` in a file. */
  const char *text;
  int descriptor;
  int64_t offset, length;
  bool is_last;
};

bw_reader *bw_reader_new(const bw_reading *reading) {
  bw_reader *reader = calloc(1, sizeof *reader);
  if (reader) reader->reading = reading;
  return reader;
}

void bw_reader_free(bw_reader *reader) {
  for (int k = 0; k < PARTS; k++) {
    worker *own = &reader->workers[k];
    bw_values *values = &reader->parts[k].values;
    if (own->splitter_state) own->splitter->close(own->splitter_state);
    free(own->rows.fields);
    free(own->text.bytes);
    free(values->slots.bytes);
    free(values->missing.bytes);
    free(values->unknown.bytes);
    free(values->unknown_text.bytes);
  }
  free(reader);
}

/* ---- One part ---- */

static bool prepare(worker *own, const bw_reading *reading) {
  own->splitter = reading->splitter;
  if (!own->rows.fields) own->rows = bw_new_rows(reading);
  if (own->rows.fields && !own->splitter_state) own->splitter_state = own->splitter->open(reading);
  return own->splitter_state;
}

/* The bytes of the piece from `first` up to `end`, or NULL with a problem. */
static const char *load(const bw_reader *reader, worker *own, int64_t first, int64_t end,
                        bw_problem *problem) {
  bool has_room = reader->text || bw_reserve(&own->text, (size_t)(end - first) + BW_TEXT_PADDING);
  if (!has_room || !prepare(own, reader->reading)) {
    problem->fault = bw_no_memory_to_read(problem);
    return NULL;
  }
  if (reader->text) return reader->text + first;
  for (int64_t at = first; at < end;) {
    ssize_t got = pread(reader->descriptor, own->text.bytes + (at - first), (size_t)(end - at),
                        reader->offset + at);
    if (got > 0) at += got;
    if (got > 0 || (got < 0 && errno == EINTR)) continue;
    const char *reason = got == 0 ? "the file has become shorter" : strerror(errno);
    problem->fault = bw_fault_because(problem, BW_UNREADABLE, reason);
    return NULL;
  }
  memset(own->text.bytes + (end - first), 0, BW_TEXT_PADDING);
  return own->text.bytes;
}

static void deal_with(bw_fault fault, bw_problem *problem, int64_t line, bw_piece_result *result,
                      const bw_reading *reading) {
  problem->fault = fault;
  problem->line = line;
  if (!reading->skips_bad_rows || fault >= BW_AMBIGUOUS_NUMBER)
    result->problem = *problem;
  else if (result->skipped_rows++ == 0)
    result->first_skipped = *problem;
}

static void convert_row(part *own, const bw_field *fields, int64_t line,
                        const bw_reading *reading) {
  bw_piece_result *result = &own->result;
  bw_problem problem = {0};
  bw_fault fault = bw_convert_rows(&own->values, fields, 1, reading, false, &problem);
  if (fault == BW_ROUNDED_INTEGER) {
    problem.line = line;
    bw_problem rounded = problem;
    fault = bw_convert_rows(&own->values, fields, 1, reading, true, &problem);
    if (!fault && !result->first_rounded.fault) result->first_rounded = rounded;
  }
  if (fault) deal_with(fault, &problem, line, result, reading);
  result->rows += !fault;
}

/* If any of the rows has a fault, they are converted again one by one, to find which. */
static void convert_rows(part *own, const bw_rows *rows, const bw_reading *reading) {
  bw_piece_result *result = &own->result;
  bw_problem ignored;
  bool may_round = result->first_rounded.fault;
  if (!bw_convert_rows(&own->values, rows->fields, rows->count, reading, may_round, &ignored)) {
    result->rows += rows->count;
    return;
  }
  for (int64_t i = 0; i < rows->count && !result->problem.fault; i++)
    convert_row(own, rows->fields + i * reading->column_count, result->lines + i, reading);
}

static bool is_unfinished(const part *own) {
  return !own->result.problem.fault && own->start + own->result.bytes < own->limit;
}

/* Reads on from where the part has got to, which is where the text starts, and up to `end`. */
static void read_rows(part *shared, const worker *own, const bw_reader *reader, const char *text,
                      int64_t end) {
  part copy = *shared; /* which shares no cache line with its neighbours */
  bw_piece_result *result = &copy.result;
  bw_rows rows = own->rows;
  bw_problem problem = {0};
  own->splitter->start(own->splitter_state, text, end - copy.start - result->bytes,
                       reader->is_last && end == reader->length);
  while (is_unfinished(&copy)) {
    rows.limit = copy.limit - copy.start - result->bytes;
    bw_fault fault = own->splitter->next_rows(own->splitter_state, &rows, &problem);
    if (!fault && rows.bytes == 0) break;
    if (rows.bytes > BW_LONGEST_ROW) fault = BW_ROW_TOO_LONG;
    if (fault)
      deal_with(fault, &problem, result->lines, result, reader->reading);
    else
      convert_rows(&copy, &rows, reader->reading);
    result->bytes += rows.bytes;
    result->lines += rows.lines;
  }
  *shared = copy;
}

static void empty(part *own, int64_t start) {
  own->start = start;
  own->result = (bw_piece_result){0};
  bw_empty_values(&own->values);
}

/* The items are the parts after those that have been kept. */
static void read_by_guess(const void *context, int64_t item, int64_t next, int worker_number) {
  bw_reader *reader = (bw_reader *)context;
  int64_t number = reader->kept_parts + item;
  worker *own = &reader->workers[worker_number];
  part *guessed = &reader->parts[number];
  int64_t first = bw_max(number * PART_BYTES - 1, 0);
  guessed->limit = bw_min((number + 1) * PART_BYTES, reader->length);
  empty(guessed, NO_GUESS);

  int64_t end = bw_min(guessed->limit + USUAL_OVERLAP, reader->length);
  const char *text = load(reader, own, first, end, &guessed->result.problem), *start = text;
  if (text && number > 0) start = memchr(text, '\n', (size_t)(guessed->limit - first));
  if (!start) return;
  start += number > 0;
  guessed->start = first + (start - text);
  read_rows(guessed, own, reader, start, end);
}

/* Takes in more and more text until the last row ends, or the piece does. */
static void finish(bw_reader *reader, part *own) {
  int64_t end = 0;
  for (int64_t overlap = USUAL_OVERLAP; is_unfinished(own) && end < reader->length; overlap *= 8) {
    int64_t first = own->start + own->result.bytes;
    end = bw_min(bw_min(own->limit + overlap, first + BW_LONGEST_ROW + 2), reader->length);
    const char *text = load(reader, &reader->workers[0], first, end, &own->result.problem);
    if (text) read_rows(own, &reader->workers[0], reader, text, end);
    if (is_unfinished(own) && end - own->start - own->result.bytes > BW_LONGEST_ROW)
      own->result.problem = (bw_problem){.fault = BW_ROW_TOO_LONG, .line = own->result.lines};
  }
}

/* ---- All the parts ---- */

static void keep_first(bw_problem *first, const bw_problem *later, int64_t lines_before) {
  if (first->fault || !later->fault) return;
  *first = *later;
  first->line += lines_before;
}

static void append(bw_piece_result *all, part *own, const bw_reading *reading) {
  bw_piece_result *result = &own->result;
  if (bw_add_unknown(&own->values, reading) != BW_OK)
    result->problem.fault = bw_no_memory_to_read(&result->problem);
  keep_first(&all->problem, &result->problem, all->lines);
  keep_first(&all->first_skipped, &result->first_skipped, all->lines);
  keep_first(&all->first_rounded, &result->first_rounded, all->lines);
  own->rows_before = all->rows;
  all->bytes += result->bytes;
  all->lines += result->lines;
  all->rows += result->rows;
  all->skipped_rows += result->skipped_rows;
}

static int worker_count(void) { return (int)bw_min(bw_threads(), PARTS); }

/* Reads the parts that are left before `end`. Says whether a part after those could be kept. */
static bool read_parts(bw_piece_result *all, bw_reader *reader, int end) {
  bw_parallel(worker_count(), end - reader->kept_parts, 1, read_by_guess, reader);
  while (reader->kept_parts < end) {
    part *own = &reader->parts[reader->kept_parts++];
    if (own->start != all->bytes) empty(own, all->bytes);
    finish(reader, own);
    append(all, own, reader->reading);
    if (all->problem.fault || is_unfinished(own)) return false;
  }
  return true;
}

static bool has_empty_dictionary(const bw_reading *reading) {
  for (int k = 0; k < reading->column_count; k++) {
    const bw_dictionary *dictionary = reading->columns[k].dictionary;
    if (dictionary && bw_axis_bins(dictionary->axis) == 0) return true;
  }
  return false;
}

/* Every value that an empty dictionary is asked for would wait for the one thread that adds them.
 * So the first part then goes ahead, and gives it the common ones. */
static void read_piece(bw_piece_result *all, bw_reader *reader) {
  int count = (int)bw_min((reader->length + PART_BYTES - 1) / PART_BYTES, PARTS);
  *all = (bw_piece_result){0};
  reader->kept_parts = 0;
  if (count > 1 && has_empty_dictionary(reader->reading) && !read_parts(all, reader, 1)) return;
  read_parts(all, reader, count);
}

void bw_read_text(bw_piece_result *result, bw_reader *reader, const char *text, int64_t length,
                  bool is_last) {
  reader->text = text, reader->length = length, reader->is_last = is_last;
  read_piece(result, reader);
}

void bw_read_file(bw_piece_result *result, bw_reader *reader, int descriptor, int64_t offset,
                  int64_t stop) {
  reader->text = NULL, reader->length = stop - offset, reader->is_last = true;
  reader->descriptor = descriptor, reader->offset = offset;
  read_piece(result, reader);
}

/* ---- From the rows of the parts to whole columns ---- */

static void take_column(const bw_taken_column *into, const part *own, const bw_reading *reading,
                        int64_t column) {
  int64_t width = reading->column_count, count = own->result.rows;
  const bw_slot *slots = (const bw_slot *)own->values.slots.bytes + column;
  if (reading->columns[column].dictionary) {
    int32_t *codes = (int32_t *)into->values + own->rows_before;
    for (int64_t i = 0; i < count; i++) codes[i] = (int32_t)slots[i * width].integer;
  } else {
    bw_slot *values = (bw_slot *)into->values + own->rows_before;
    for (int64_t i = 0; i < count; i++) values[i] = slots[i * width];
  }
  for (int64_t i = 0; into->missing && i < count; i++)
    into->missing[own->rows_before + i] = own->values.missing.bytes[i * width + column];
}

typedef struct {
  const bw_taken_column *columns;
  const bw_reader *reader;
} taking;

static void take_part(const void *context, int64_t number, int64_t next, int worker_number) {
  const taking *job = context;
  const bw_reading *reading = job->reader->reading;
  const part *own = &job->reader->parts[number];
  for (int k = 0; own->result.rows > 0 && k < reading->column_count; k++)
    take_column(&job->columns[k], own, reading, k);
}

void bw_take_columns(const bw_taken_column *columns, const bw_reader *reader) {
  bw_parallel(worker_count(), reader->kept_parts, 1, take_part, &(taking){columns, reader});
}
