/* One loop for every format, so that one rule holds for all: the input must be whole frames, one
 * after another, up to its last byte. */
#include "io/unpack/stream.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUFFER_BYTES = 1 << 16, PROBLEM_BYTES = 200 };

static const bw_decoder *const DECODERS[] = {[BW_GZIP] = &bw_gzip_decoder,
                                             [BW_BZIP2] = &bw_bzip2_decoder,
                                             [BW_XZ] = &bw_xz_decoder,
                                             [BW_ZSTD] = &bw_zstd_decoder};

struct bw_stream {
  const bw_decoder *decoder;
  void *context; /* the decoder's */
  bw_supplier supplier;
  bool has_input_ended, is_between_frames, is_in_padding;
  size_t next, end;            /* of the bytes in the buffer that are still to be decoded */
  char problem[PROBLEM_BYTES]; /* empty until a read fails */
  char buffer[BUFFER_BYTES];
};

static void fail(bw_stream *stream, const char *problem) {
  snprintf(stream->problem, PROBLEM_BYTES, "%s", problem);
}

static void fail_as_damaged(bw_stream *stream, const char *damage) {
  snprintf(stream->problem, PROBLEM_BYTES, "it is compressed, and truncated or damaged: %s",
           damage);
}

static void refill(bw_stream *stream) {
  const char *problem = NULL;
  int64_t got =
      stream->supplier.read(stream->supplier.context, stream->buffer, BUFFER_BYTES, &problem);
  if (got < 0) fail(stream, problem);
  stream->next = 0;
  stream->end = got < 0 ? 0 : (size_t)got;
  stream->has_input_ended = got <= 0;
}

static bool is_at_padding(const bw_stream *stream) {
  return stream->is_between_frames && stream->decoder->allows_padding &&
         (stream->is_in_padding || stream->buffer[stream->next] == 0);
}

/* Zeros with more data after them are not padding, but a hole where a frame was. */
static void skip_padding(bw_stream *stream) {
  stream->is_in_padding = true;
  while (stream->next < stream->end && stream->buffer[stream->next] == 0) stream->next++;
  if (stream->next < stream->end) fail_as_damaged(stream, "it has zeros in place of a header");
}

/* Returns how many bytes it has unpacked. */
static int64_t decode(bw_stream *stream, char *into, int64_t length) {
  bw_decoder_step step = {.input = stream->buffer + stream->next,
                          .input_length = stream->end - stream->next,
                          .is_last_input = stream->has_input_ended,
                          .output = into,
                          .output_length = length < INT_MAX ? (size_t)length : INT_MAX};
  bw_decoder_state state = stream->decoder->decode(stream->context, &step);
  bool has_just_ended = state == BW_FRAME_ENDED && !stream->is_between_frames;
  if (state == BW_DAMAGED)
    fail_as_damaged(stream, step.damage);
  else if (state == BW_WINDOW_TOO_LARGE)
    fail(stream, "it is compressed with a window past the limit of 2 GiB");
  else if (state == BW_DECODER_OUT_OF_MEMORY)
    fail(stream, "out of memory to unpack it");
  else if (step.input_used == 0 && step.output_used == 0 && !has_just_ended)
    fail_as_damaged(stream, step.is_last_input ? "it ends too soon" : "bytes follow its end");
  stream->next += step.input_used;
  stream->is_between_frames = state == BW_FRAME_ENDED;
  return (int64_t)step.output_used;
}

int64_t bw_stream_read(bw_stream *stream, char *into, int64_t length) {
  int64_t done = 0;
  while (done < length && !stream->problem[0]) {
    bool is_buffer_empty = stream->next == stream->end;
    if (is_buffer_empty && !stream->has_input_ended)
      refill(stream);
    else if (is_buffer_empty && stream->is_between_frames)
      break;
    else if (is_at_padding(stream))
      skip_padding(stream);
    else
      done += decode(stream, into + done, length - done);
  }
  return stream->problem[0] ? -1 : done;
}

const char *bw_stream_problem(const bw_stream *stream) { return stream->problem; }

bw_stream *bw_new_stream(const bw_decoder *decoder, bw_supplier supplier, const char *head,
                         int64_t head_length) {
  bw_stream *stream = calloc(1, sizeof *stream);
  if (!stream) return NULL;
  stream->decoder = decoder;
  stream->supplier = supplier;
  stream->end = (size_t)head_length;
  memcpy(stream->buffer, head, stream->end);
  stream->context = decoder->open();
  if (stream->context) return stream;
  free(stream);
  return NULL;
}

void bw_stream_close(bw_stream *stream) {
  stream->decoder->close(stream->context);
  free(stream);
}

static int64_t read_file(void *file, char *into, int64_t length, const char **problem) {
  size_t got = fread(into, 1, (size_t)length, file);
  if (!ferror(file)) return (int64_t)got;
  *problem = strerror(errno);
  return -1;
}

bw_stream *bw_stream_of_file(bw_compression compression, void *file, const char *head,
                             int64_t head_length) {
  return bw_new_stream(DECODERS[compression], (bw_supplier){read_file, file}, head, head_length);
}

static int64_t read_stream(void *stream, char *into, int64_t length, const char **problem) {
  *problem = bw_stream_problem(stream);
  return bw_stream_read(stream, into, length);
}

bw_stream *bw_stream_of_stream(bw_compression compression, bw_stream *packed, const char *head,
                               int64_t head_length) {
  return bw_new_stream(DECODERS[compression], (bw_supplier){read_stream, packed}, head,
                       head_length);
}
