/* Bytes that grow. Zeros make an empty buffer, and its owner frees `bytes`. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  char *bytes;
  size_t size, room;
} bw_buffer;

/* Makes room for so many bytes after its size. This and the next are false if memory ran out. */
static inline bool bw_reserve(bw_buffer *buffer, size_t more) {
  if (buffer->bytes && buffer->size + more <= buffer->room) return true;
  size_t room = 2 * buffer->size + more + 1;
  char *grown = (char *)realloc(buffer->bytes, room);
  if (!grown) return false;
  buffer->bytes = grown;
  buffer->room = room;
  return true;
}

static inline bool bw_append(bw_buffer *buffer, const void *bytes, size_t size) {
  if (!bw_reserve(buffer, size)) return false;
  if (size > 0) memcpy(buffer->bytes + buffer->size, bytes, size);
  buffer->size += size;
  return true;
}
