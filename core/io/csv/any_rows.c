/* Indexed rows one by one, with whatever quotes, blanks and further fields they have. */
#include "base/inline.h"
#include "io/csv/indexed.h"
#include "io/csv/parse.h"

/* Whether a row has a filled field. The rules for one that may not are libcsv's to apply. */
static inline bool is_surely_filled(const char *text, const char *end, char delimiter) {
  while (text < end && (*text == delimiter || *text == '"' || bw_is_blank(*text))) text++;
  return text < end;
}

/* False if that is for libcsv to do. */
static bool take_off_quotes(bw_field *field, bw_csv_indexed *indexed, bool joins_blanks) {
  const char *inner = field->text + 1, *last = field->text + field->length - 1;
  if (joins_blanks && memchr(inner, '\t', field->length - 1)) return false;
  if (inner <= last && *last == '"' && !memchr(inner, '"', (size_t)(last - inner))) {
    *field = bw_trimmed(inner, last);
    return true;
  }
  /* Room for all that is indexed is made at the first field, so that none of them moves. */
  bw_buffer *unquoted = &indexed->unquoted;
  size_t room = (size_t)indexed->index.line_ends[indexed->index.lines - 1];
  if (unquoted->size == 0 && !bw_reserve(unquoted, room + BW_FIELD_PADDING)) return false;
  if (unquoted->size + field->length + BW_FIELD_PADDING > unquoted->room) return false;
  char *into = unquoted->bytes + unquoted->size;
  size_t length = bw_csv_unquote(into, *field);
  unquoted->size += length;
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

/* A row as the index has it. */
typedef struct {
  const char *text; /* its offsets count from here */
  int32_t start, end;
  const int32_t *delimiters;
  int32_t delimiter_count;
} indexed_row;

/* It nearly always has the usual number of delimiters, and they then need no counting. */
static inline indexed_row row_at(bw_csv_cursor cursor, const char *text, const bw_csv_index *index,
                                 int32_t usual) {
  indexed_row row = {text, cursor.start, index->line_ends[cursor.line],
                     index->delimiters + cursor.delimiter, 0};
  bool may_be_usual = usual > 0 && usual <= index->delimiter_count - cursor.delimiter;
  if (may_be_usual && row.delimiters[usual - 1] < row.end) row.delimiter_count = usual;
  while (row.delimiters[row.delimiter_count] < row.end) row.delimiter_count++;
  return row;
}

static inline int32_t end_of_field(indexed_row row, int32_t field) {
  return field < row.delimiter_count ? row.delimiters[field] : row.end;
}

/* Says whether it is sure of the row. */
static inline bool find_fields(bw_field *fields, indexed_row row, bw_csv_indexed *indexed,
                               const bw_csv_layout *layout, const bw_reading *reading) {
  const char *row_end = row.text + row.end;
  if (!is_surely_filled(row.text + row.start, row_end, layout->delimiter)) return false;
  int32_t count = row.delimiter_count + !(layout->joins_blanks && bw_is_blank(row_end[-1]));
  int32_t more = count - layout->fields;
  if (more != 0) {
    bool are_empty =
        more > 0 && end_of_field(row, count - 1) - end_of_field(row, layout->fields - 1) == more;
    if (more < 0 || !(are_empty || layout->has_tail)) return false;
  }
  for (int k = 0; k < reading->column_count; k++) {
    const bw_column *column = &reading->columns[k];
    const char *first =
        row.text + (column->field > 0 ? row.delimiters[column->field - 1] + 1 : row.start);
    if (more > 0 && bw_csv_is_tail(column, layout)) {
      fields[k] = bw_trimmed(first, row_end);
      if (!is_plain_tail(fields[k])) return false;
      continue;
    }
    fields[k] = bw_trimmed(first, row.text + end_of_field(row, column->field));
    bool is_quoted =
        fields[k].length > 0 && *fields[k].text == '"' && layout->quoting != BW_CSV_NO_QUOTES;
    if (is_quoted && !take_off_quotes(&fields[k], indexed, layout->joins_blanks)) return false;
  }
  return true;
}

int bw_csv_take_any_rows(const bw_rows *rows, bw_csv_indexed *indexed, const bw_reading *reading) {
  /* These are copies, so that the compiler knows that writing a field does not change them. */
  const bw_csv_layout layout = *(const bw_csv_layout *)reading->layout;
  const bw_reading wanted = *reading;
  const bw_csv_index index = indexed->index;
  bw_csv_cursor cursor = indexed->cursor;
  int64_t limit = cursor.start + bw_min(rows->limit, indexed->length);
  int count = 0, room = rows->room;
  indexed->unquoted.size = 0;
  for (bw_field *fields = rows->fields;
       count < room && cursor.line < index.lines && cursor.start < limit;
       fields += wanted.column_count, count++) {
    indexed_row row = row_at(cursor, indexed->text, &index, layout.fields - 1);
    int line_end_bytes = bw_csv_line_end_bytes(row.text + row.end, indexed->length - row.end);
    bw_csv_cursor next = {row.end + line_end_bytes, cursor.line + line_end_bytes,
                          cursor.delimiter + row.delimiter_count};
    if (!find_fields(fields, row, indexed, &layout, &wanted)) {
      if (count == 0) cursor = next;
      break;
    }
    cursor = next;
  }
  indexed->cursor = cursor;
  return count;
}
