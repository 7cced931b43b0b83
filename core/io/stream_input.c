#include "io/stream_input.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { BUFFER_BYTES = 1 << 16 };
/* The 16 is how zlib is told to expect gzip's header and trailer. */
enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS };

struct bw_stream_input {
  FILE *file;
  size_t head_length;
  bool is_gzip, is_between_members;
  z_stream gzip;
  Bytef read[BUFFER_BYTES], inflated[BUFFER_BYTES];
};

bw_stream_input *bw_new_stream_input(FILE *file, const char *head, size_t head_length) {
  bw_stream_input *input = calloc(1, sizeof *input);
  if (!input) return NULL;
  input->file = file;
  input->head_length = head_length;
  memcpy(input->read, head, head_length);
  input->is_gzip = head_length >= 2 && memcmp(head, "\x1f\x8b", 2) == 0;
  if (!input->is_gzip || inflateInit2(&input->gzip, GZIP_WINDOW_BITS) == Z_OK) return input;
  free(input);
  return NULL;
}

void bw_free_stream_input(bw_stream_input *input) {
  if (input && input->is_gzip) inflateEnd(&input->gzip);
  free(input);
}

static la_ssize_t fail_with(struct archive *archive, const char *problem) {
  archive_set_error(archive, EIO, "%s", problem);
  return -1;
}

static la_ssize_t read_file(struct archive *archive, bw_stream_input *input, const void **bytes) {
  size_t length = input->head_length;
  input->head_length = 0;
  length += fread(input->read + length, 1, BUFFER_BYTES - length, input->file);
  *bytes = input->read;
  return ferror(input->file) ? fail_with(archive, strerror(errno)) : (la_ssize_t)length;
}

/* libarchive does not test gzip's checksum, and most damage still inflates, to other digits. */
static la_ssize_t read_gzip(struct archive *archive, bw_stream_input *input, const void **bytes) {
  z_stream *gzip = &input->gzip;
  *bytes = gzip->next_out = input->inflated;
  gzip->avail_out = BUFFER_BYTES;
  while (gzip->avail_out > 0) {
    if (gzip->avail_in == 0) {
      const void *read;
      la_ssize_t length = read_file(archive, input, &read);
      if (length < 0) return -1;
      if (length == 0 && input->is_between_members) break;
      if (length == 0) return fail_with(archive, "it ends too soon");
      gzip->next_in = (Bytef *)read;
      gzip->avail_in = (uInt)length;
    }
    if (input->is_between_members && *gzip->next_in == 0) { /* padding, which gzip allows */
      gzip->next_in++;
      gzip->avail_in--;
      continue;
    }
    int status = inflate(gzip, Z_NO_FLUSH);
    input->is_between_members = status == Z_STREAM_END;
    if (input->is_between_members) status = inflateReset(gzip);
    if (status != Z_OK) return fail_with(archive, gzip->msg ? gzip->msg : zError(status));
  }
  return BUFFER_BYTES - gzip->avail_out;
}

la_ssize_t bw_read_stream_input(struct archive *archive, void *context, const void **bytes) {
  bw_stream_input *input = context;
  return input->is_gzip ? read_gzip(archive, input, bytes) : read_file(archive, input, bytes);
}
