/* Typed columns from text that has rows. A format supplies a splitter, which finds the fields of a
 * row, and all else is shared. This is a library of its own, called from lua/binwise/sources/. */
#pragma once

#include "binwise.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* ---- Dictionaries ---- */

/* The distinct values of a column. A value's code is its bin on the axis. */
typedef struct {
  const bw_axis *axis;
  int64_t most_values;
  bool is_full; /* it has turned a value away */
} bw_dictionary;

/* NULL if memory ran out. */
bw_dictionary *bw_dictionary_new(int64_t most_values);
void bw_dictionary_free(bw_dictionary *dictionary);
/* Adds the value if it is new. One that is turned away gets the code after the last. */
bw_status bw_dictionary_add(int64_t *code, bw_dictionary *dictionary, const bw_value *value);

/* ---- One field, which has no blanks around it. It is read the same in any locale. ---- */

/* lua/binwise/sources/text/problems.lua words these, in the same order. */
typedef enum {
  BW_NO_FAULT,
  BW_NOT_A_NUMBER,
  BW_NUMBER_TOO_LARGE,
  BW_NOT_AN_INTEGER,
  BW_NOT_A_BOOL,
  BW_NOT_A_TIME,
  BW_WRONG_FIELD_COUNT,
  BW_MALFORMED_ROW,
  /* The rest are not the fault of the row, so it is never skipped for them. */
  BW_AMBIGUOUS_NUMBER,
  BW_AMBIGUOUS_DATE,
  BW_ROUNDED_INTEGER,
  BW_ROW_TOO_LONG,
  BW_UNREADABLE,
} bw_fault;

/* A `decimal` of 0 is either mark, and then a number such as 1,234 is ambiguous. */
typedef struct {
  char decimal, thousands;
} bw_number_style;

/* It may be written as a spreadsheet shows it. "nan" is not a number here. */
bw_fault bw_parse_number(double *value, const char *text, size_t length, bw_number_style style);
/* It may also be written as 5.0 or 1e3. */
bw_fault bw_parse_integer(int64_t *value, const char *text, size_t length, bw_number_style style);

/* Of dates such as 01/02/2015. */
typedef enum { BW_UNKNOWN_ORDER, BW_DAY_FIRST, BW_MONTH_FIRST } bw_date_order;

/* Seconds since 1970, UTC. `format` may be NULL. */
bw_fault bw_parse_time(double *seconds, const char *text, size_t length, const char *format,
                       bw_date_order order);

/* Whether the field is empty, or is a word such as NA that stands for no number. */
bool bw_is_missing_word(const char *text, size_t length);

/* ---- What to read ---- */

typedef enum { BW_NUMBERS, BW_INTEGERS, BW_BOOLS, BW_TIMES, BW_TEXTS } bw_column_type;

typedef struct {
  int32_t field; /* counted from 0 */
  bw_column_type type;
  bw_number_style style;
  bool may_round; /* an integer that float64 cannot hold is noted, and is no fault */
  bw_date_order date_order;
  bw_dictionary *dictionary; /* text has one, and integers may; no two columns share one */
} bw_column;

typedef struct {
  const void *splitter, *layout; /* a format's bw_splitter, and what that needs to know */
  const bw_column *columns;
  int32_t column_count;
  const bw_value *missing; /* further words for it: text, with its number or NaN */
  int32_t missing_count;
  const char *time_format;
  bool skips_bad_rows;
} bw_reading;

/* ---- What comes of it ---- */

typedef struct {
  bw_fault fault;
  int64_t line;   /* how many lines of the piece come before its row */
  int32_t column; /* of the reading's, from 0 */
  int64_t fields; /* that the row has */
  char text[128]; /* the field; or for a malformed or unreadable row, the reason */
} bw_problem;

typedef struct {
  int64_t bytes, lines; /* dealt with; the next piece starts after them */
  int64_t rows, skipped_rows;
  bw_problem problem; /* that stopped it */
  bw_problem first_skipped, first_rounded;
} bw_piece_result;

/* How the fields of one column could be read. */
typedef struct {
  int64_t filled, values;                  /* the second leaves out words such as NA */
  int64_t numbers, with_point, with_comma; /* by either decimal mark, and by each */
  int64_t ambiguous_commas;                /* such as 1,234 */
  int64_t integers, huge_integers, past_int64, codes, bools;
  int64_t times, ambiguous_dates;
  bw_date_order date_order; /* of the first date that shows one */
  int64_t first_word_line;  /* of the first value that is no number */
} bw_evidence;

/* ---- Reading. A piece starts where a row does, and `is_last` if the rows end with it. ---- */

enum {
  BW_PIECE_BYTES = 1 << 22,
  BW_LONGEST_ROW = 1 << 26,
  BW_TEXT_PADDING = 64, /* so many bytes after any text must be readable */
};

typedef struct bw_reader bw_reader;

/* The reading must outlive it, and only its dictionaries may change. NULL if memory ran out. */
bw_reader *bw_reader_new(const bw_reading *reading);
void bw_reader_free(bw_reader *reader);

/* Reads the rows that start in the first BW_PIECE_BYTES, on all threads. */
void bw_read_text(bw_piece_result *result, bw_reader *reader, const char *text, int64_t length,
                  bool is_last);
/* The same for a file whose rows lie from `offset` up to `stop`. Each thread reads its own bytes.
 */
void bw_read_file(bw_piece_result *result, bw_reader *reader, int descriptor, int64_t offset,
                  int64_t stop);

/* With a dictionary the values are int32 codes, and -1 is missing. Integers are int64, with
 * `missing` beside them. The rest are float64, and NaN is. */
typedef struct {
  void *values;
  bool *missing;
} bw_taken_column;

/* Writes each column of the piece that was read last, on all threads. */
void bw_take_columns(const bw_taken_column *columns, const bw_reader *reader);

/* Adds to the evidence for each column, whatever its type, and passes over bad rows. Returns how
 * many rows it has looked at, or -1 if memory ran out. */
int64_t bw_survey(bw_evidence *evidence, const bw_reading *reading, const char *text,
                  int64_t length, bool is_last);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
