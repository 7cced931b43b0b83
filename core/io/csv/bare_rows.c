/* Most files have no quotes or blanks around their fields, and as many fields in every row. The
 * offsets of a column are then evenly spaced in the index, and no field needs a look. */
#include "base/inline.h"
#include "io/csv/indexed.h"
#include "io/csv/parse.h"

enum { MOST_ROWS = 256 };

/* Counts the rows that have `per_row` delimiters and something else, and moves the cursor past
 * them. `before` gets the offset of the byte before each, which is how a delimiter marks a field.
 */
static int find_rows(int32_t *restrict before, int32_t *restrict ends, int most, int64_t bytes,
                     int64_t per_row, bw_csv_indexed *indexed) {
  const bw_csv_index index = indexed->index;
  const char *text = indexed->text;
  const int32_t *delimiters = index.delimiters + indexed->cursor.delimiter;
  int64_t start = indexed->cursor.start, line = indexed->cursor.line, count = 0;
  for (int64_t limit = start + bytes; count < most && line < index.lines && start < limit;
       count++) {
    int32_t end = index.line_ends[line];
    bool has_too_few = per_row > 0 && delimiters[per_row - 1] > end;
    if (has_too_few || delimiters[per_row] < end || end - start == per_row) break;
    before[count] = (int32_t)start - 1, ends[count] = end;
    int line_end_bytes = bw_csv_line_end_bytes(text + end, indexed->length - end);
    start = end + line_end_bytes, line += line_end_bytes, delimiters += per_row;
  }
  indexed->cursor =
      (bw_csv_cursor){(int32_t)start, (int32_t)line, (int32_t)(delimiters - index.delimiters)};
  return (int)count;
}

/* An offset for each row. */
typedef struct {
  const int32_t *first;
  int64_t stride;
} offsets;

static void write_fields(bw_field *fields, int64_t width, int count, const char *text,
                         offsets before, offsets ends) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++) {
    int64_t start = (int64_t)before.first[i * before.stride] + 1;
    fields[i * width] = (bw_field){text + start, (size_t)(ends.first[i * ends.stride] - start)};
  }
}

int bw_csv_take_bare_rows(const bw_rows *rows, bw_csv_indexed *indexed, const bw_reading *reading) {
  const bw_csv_layout *layout = reading->layout;
  int32_t per_row = layout->fields - 1, most = (int32_t)bw_min(rows->room, MOST_ROWS);
  int32_t delimiters_left = indexed->index.delimiter_count - indexed->cursor.delimiter;
  if (per_row > 0) most = (int32_t)bw_min(most, delimiters_left / per_row);

  const int32_t *delimiters = indexed->index.delimiters + indexed->cursor.delimiter;
  int32_t before[MOST_ROWS], ends[MOST_ROWS];
  int count = find_rows(before, ends, most, bw_min(rows->limit, indexed->length), per_row, indexed);
  for (int k = 0; count > 0 && k < reading->column_count; k++) {
    int32_t field = reading->columns[k].field;
    write_fields(rows->fields + k, reading->column_count, count, indexed->text,
                 field > 0 ? (offsets){delimiters + field - 1, per_row} : (offsets){before, 1},
                 field < per_row ? (offsets){delimiters + field, per_row} : (offsets){ends, 1});
  }
  return count;
}
