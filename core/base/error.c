#include "base/error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/thread_data.h"

static bw_thread_data messages;
/* Whether some thread has failed with no room for its message. */
static atomic_bool has_lost_a_message;

__attribute__((constructor)) static void prepare_messages(void) { messages = bw_new_thread_data(); }

const char *bw_error_message(void) {
  const char *message = bw_own_copy(&messages);
  return message ? message : has_lost_a_message ? "out of memory" : "";
}

void bw_set_error(const char *format, ...) {
  char *message = bw_make_own_copy(&messages, BW_MESSAGE_BYTES);
  if (!message) {
    has_lost_a_message = true;
    return;
  }
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, BW_MESSAGE_BYTES, format, arguments);
  va_end(arguments);
}

bw_shown bw_show_integer(int64_t value) {
  bw_shown shown;
  snprintf(shown.text, sizeof shown.text, "%" PRId64, value);
  return shown;
}

bw_shown bw_show_real(double value) {
  bw_shown shown;
  bw_format_real(shown.text, value);
  return shown;
}

bw_shown bw_show_scalar(const bw_scalar *value) {
  return value->is_integer ? bw_show_integer(value->integer) : bw_show_real(value->real);
}

/* Text is cut short, and its control characters are escaped. */
bw_shown bw_show_value(const bw_value *value) {
  enum { MOST_BYTES = 60 };
  if (!value->text) return bw_show_scalar(&value->number);
  bw_shown shown = {"\""};
  int length = 1;
  for (size_t i = 0; i < value->length && i < MOST_BYTES; i++) {
    unsigned char byte = (unsigned char)value->text[i];
    length += snprintf(shown.text + length, 5, byte < ' ' || byte == 127 ? "\\x%02x" : "%c", byte);
  }
  snprintf(shown.text + length, 5, "%s\"", value->length > MOST_BYTES ? "..." : "");
  return shown;
}

bw_shown bw_show_shape(int ndim, const int64_t *shape) {
  bw_shown shown = {"{"};
  size_t used = 1;
  for (int d = 0; d < ndim; d++)
    used += (size_t)snprintf(shown.text + used, sizeof shown.text - used, "%s%" PRId64,
                             d > 0 ? "," : "", shape[d]);
  shown.text[used] = '}';
  return shown;
}

bw_shown bw_show_device(int device) {
  bw_shown shown = {"cpu"};
  if (device != BW_CPU) snprintf(shown.text, sizeof shown.text, "cuda:%d", device);
  return shown;
}
