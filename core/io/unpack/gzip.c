/* gzip, through zlib. */
#include <stdlib.h>
#include <zlib.h>

#include "io/unpack/decoder.h"

/* The 16 is how zlib is told to expect gzip's header and trailer. */
enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS };

static void *open_gzip(void) {
  z_stream *gzip = calloc(1, sizeof *gzip);
  if (gzip && inflateInit2(gzip, GZIP_WINDOW_BITS) == Z_OK) return gzip;
  free(gzip);
  return NULL;
}

static bw_decoder_state decode_gzip(void *context, bw_decoder_step *step) {
  z_stream *gzip = context;
  gzip->next_in = (Bytef *)step->input;
  gzip->avail_in = (uInt)step->input_length;
  gzip->next_out = (Bytef *)step->output;
  gzip->avail_out = (uInt)step->output_length;
  int status = inflate(gzip, Z_NO_FLUSH);
  step->input_used = step->input_length - gzip->avail_in;
  step->output_used = step->output_length - gzip->avail_out;
  switch (status) {
  case Z_OK:
  case Z_BUF_ERROR: return BW_DECODING;
  case Z_STREAM_END: inflateReset(gzip); return BW_FRAME_ENDED;
  case Z_MEM_ERROR: return BW_DECODER_OUT_OF_MEMORY;
  default: return bw_damaged(step, gzip->msg ? gzip->msg : zError(status));
  }
}

static void close_gzip(void *context) {
  inflateEnd(context);
  free(context);
}

const bw_decoder bw_gzip_decoder = {open_gzip, decode_gzip, close_gzip, .allows_padding = true};
