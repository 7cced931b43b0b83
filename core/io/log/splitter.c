#include <stdlib.h>

#include "io/log/log.h"
#include "io/rows/splitter.h"

typedef struct {
  const bw_reading *reading;
  const bw_log_layout *layout;
  const char *next, *end; /* of the text that is left */
  bool is_last;
  int variable_fields;
  bw_field fields[]; /* all that a row has */
} splitter;

/* ---- The variables ---- */

static inline bool starts_with(const char *text, const char *end, const bw_value *mark) {
  if ((size_t)(end - text) < mark->length) return false;
  for (size_t i = 0; i < mark->length; i++)
    if (text[i] != mark->text[i]) return false;
  return true;
}

/* Apache writes a quote inside a field as \", and a backslash as \\. */
static bool is_escaped(const char *start, const char *quote) {
  const char *first = quote;
  while (first > start && first[-1] == '\\') first--;
  return (quote - first) % 2 == 1;
}

/* Where the mark next stands, or NULL. */
static inline const char *find(const char *text, const char *end, const bw_value *mark) {
  for (const char *at = text; (at = memchr(at, *mark->text, (size_t)(end - at))); at++)
    if (starts_with(at, end, mark) && !(*at == '"' && is_escaped(text, at))) return at;
  return NULL;
}

/* A server writes - for a value that it does not have. */
static inline bw_field field_of(const char *start, const char *end) {
  return (bw_field){start, end - start == 1 && *start == '-' ? 0 : (size_t)(end - start)};
}

/* What a client sends need not be a request. Then all of it is the path. */
static void split_request(bw_field *fields, const char *start, const char *end) {
  const char *path = memchr(start, ' ', (size_t)(end - start)), *protocol = end;
  while (path && protocol > path + 1 && protocol[-1] != ' ') protocol--;
  bool has_protocol =
      path && protocol > path + 1 && end - protocol > 5 && !memcmp(protocol, "HTTP/", 5);
  fields[0] = field_of(start, path ? path : start);
  fields[1] = field_of(path ? path + 1 : start, has_protocol ? protocol - 1 : end);
  fields[2] = field_of(has_protocol ? protocol : end, end);
}

/* Returns the rest of the line, or NULL if it does not fit. `fields` may be NULL. */
static const char *split_variables(bw_field *fields, const char *text, const char *end,
                                   const bw_log_layout *layout) {
  if (!starts_with(text, end, &layout->start)) return NULL;
  text += layout->start.length;
  for (int k = 0; k < layout->variable_count; k++) {
    const bw_log_variable *variable = &layout->variables[k];
    const char *stop = variable->after.length > 0 ? find(text, end, &variable->after)
                       : layout->ends_in_word     ? memchr(text, ' ', (size_t)(end - text))
                                                  : NULL;
    if (!stop && variable->after.length > 0) return NULL;
    if (!stop) stop = end;
    if (fields && variable->is_request) split_request(fields, text, stop);
    if (fields && !variable->is_request) *fields = field_of(text, stop);
    if (fields) fields += variable->is_request ? 3 : 1;
    text = stop + variable->after.length;
  }
  return text;
}

/* ---- The extras ---- */

static const char *skip_blanks(const char *text, const char *end) {
  while (text < end && bw_is_blank(*text)) text++;
  return text;
}

/* Reads key=value or a bare value, either of which may be quoted. Returns the rest of the line, or
 * NULL if a quote does not close. */
static const char *next_word(bw_field *key, bw_field *value, const char *text, const char *end) {
  const char *start = text;
  while (text < end && *text != '=' && *text != ' ' && *text != '"') text++;
  *key = (bw_field){start, text < end && *text == '=' ? (size_t)(text - start) : 0};
  start += key->length + (key->length > 0);
  bool is_quoted = start < end && *start == '"';
  const char *stop =
      find(start + is_quoted, end, &(bw_value){.text = is_quoted ? "\"" : " ", .length = 1});
  if (!stop && is_quoted) return NULL;
  *value = field_of(start + is_quoted, stop ? stop : end);
  return skip_blanks(stop ? stop + is_quoted : end, end);
}

static bool split_extras(bw_field *fields, const char *text, const char *end,
                         const bw_log_layout *layout) {
  memset(fields, 0, (size_t)layout->extra_count * sizeof *fields);
  int64_t bare_words = 0;
  for (text = skip_blanks(text, end); text < end;) {
    bw_field key, value;
    text = next_word(&key, &value, text, end);
    if (!text) return false;
    bare_words += key.length == 0;
    for (int k = 0; k < layout->extra_count; k++) {
      const bw_value *extra = &layout->extras[k];
      bool is_it = extra->text
                       ? extra->length == key.length && !memcmp(extra->text, key.text, key.length)
                       : key.length == 0 && extra->number.integer == bare_words;
      if (is_it) fields[k] = value;
    }
  }
  return true;
}

bool bw_log_extras(char *keys, int64_t *size, const char *line, int64_t length,
                   const bw_log_layout *layout) {
  const char *end = line + length, *text = split_variables(NULL, line, end, layout);
  if (text) text = skip_blanks(text, end);
  for (*size = 0; text && text < end;) {
    bw_field key, value;
    text = next_word(&key, &value, text, end);
    memcpy(keys + *size, key.text, key.length);
    *size += (int64_t)key.length;
    keys[(*size)++] = '\n';
  }
  return text;
}

/* ---- The splitter ---- */

static void *open_splitter(const bw_reading *reading) {
  const bw_log_layout *layout = reading->layout;
  int count = 0;
  for (int k = 0; k < layout->variable_count; k++) count += layout->variables[k].is_request ? 3 : 1;
  splitter *own = calloc(1, sizeof *own + (size_t)(count + layout->extra_count) * sizeof(bw_field));
  if (own) own->reading = reading, own->layout = layout, own->variable_fields = count;
  return own;
}

static void start(void *state, const char *text, int64_t length, bool is_last) {
  splitter *own = state;
  own->next = text, own->end = text + length, own->is_last = is_last;
}

static bw_fault next_row(void *state, bw_rows *row, bw_problem *problem) {
  splitter *own = state;
  bw_field line = bw_take_line(row, own->next, own->end - own->next, own->is_last);
  own->next += row->bytes;
  if (row->count == 0) return BW_NO_FAULT;
  const char *end = line.text + line.length;
  const char *rest = split_variables(own->fields, line.text, end, own->layout);
  if (!rest || !split_extras(own->fields + own->variable_fields, rest, end, own->layout))
    return bw_fault_because(problem, BW_MALFORMED_ROW,
                            "is cut short, or is not in the log's format");
  for (int k = 0; k < own->reading->column_count; k++)
    row->fields[k] = own->fields[own->reading->columns[k].field];
  return BW_NO_FAULT;
}

const void *bw_log_splitter(void) {
  static const bw_splitter log = {open_splitter, free, start, next_row};
  return &log;
}
