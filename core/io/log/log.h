/* A web server's log, as a splitter for io/rows/. */
#pragma once

#include "io/rows/rows.h"

#pragma GCC visibility push(default)

/* One variable of nginx's log_format, and the text that follows it there. */
typedef struct {
  bw_value after;
  bool is_request; /* it gives three fields: the method, the path and the protocol */
} bw_log_variable;

/* A row's fields are those of the variables, and then the extras. */
typedef struct {
  bw_value start; /* the text before the first variable */
  const bw_log_variable *variables;
  int32_t variable_count;
  /* Words may follow the variables. One such as rt=0.04 is the extra that has its key as its text,
   * and the nth of the others is the one that has n as its integer. */
  const bw_value *extras;
  int32_t extra_count;
  bool
      ends_in_word; /* otherwise a last variable with nothing after it takes the rest of the line */
} bw_log_layout;

/* Its layout is a bw_log_layout. */
const void *bw_log_splitter(void);

/* Says whether the line fits the layout. If so it writes the key of each word after the variables,
 * which may be empty, and a line feed; that takes at most `length` bytes, which go in `size`. */
bool bw_log_extras(char *keys, int64_t *size, const char *line, int64_t length,
                   const bw_log_layout *layout);

#pragma GCC visibility pop
