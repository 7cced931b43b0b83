/* xz, and the older LZMA format that zip archives use, through liblzma. */
#include <lzma.h>
#include <stdlib.h>

#include "io/unpack/decoder.h"

static const uint64_t MEMORY_LIMIT = (uint64_t)1 << BW_WINDOW_LIMIT_BITS;

/* liblzma itself goes from one stream to the next, since xz has its own rules for padding. */
static void *open_xz(void) {
  lzma_stream *lzma = calloc(1, sizeof *lzma);
  uint32_t flags = LZMA_CONCATENATED | LZMA_TELL_UNSUPPORTED_CHECK;
  if (lzma && lzma_stream_decoder(lzma, MEMORY_LIMIT, flags) == LZMA_OK) return lzma;
  free(lzma);
  return NULL;
}

static void *open_lzma(void) {
  lzma_stream *lzma = calloc(1, sizeof *lzma);
  if (lzma && lzma_alone_decoder(lzma, MEMORY_LIMIT) == LZMA_OK) return lzma;
  free(lzma);
  return NULL;
}

static bw_decoder_state decode_lzma(void *context, bw_decoder_step *step) {
  lzma_stream *lzma = context;
  lzma->next_in = (const uint8_t *)step->input;
  lzma->avail_in = step->input_length;
  lzma->next_out = (uint8_t *)step->output;
  lzma->avail_out = step->output_length;
  lzma_ret status = lzma_code(lzma, step->is_last_input ? LZMA_FINISH : LZMA_RUN);
  step->input_used = step->input_length - lzma->avail_in;
  step->output_used = step->output_length - lzma->avail_out;
  switch (status) {
  case LZMA_OK:
  case LZMA_BUF_ERROR: return BW_DECODING;
  case LZMA_STREAM_END: return BW_FRAME_ENDED;
  case LZMA_MEM_ERROR: return BW_DECODER_OUT_OF_MEMORY;
  case LZMA_MEMLIMIT_ERROR: return BW_WINDOW_TOO_LARGE;
  case LZMA_UNSUPPORTED_CHECK: return bw_damaged(step, "its kind of checksum is unknown");
  case LZMA_OPTIONS_ERROR: return bw_damaged(step, "it names a filter or option that is unknown");
  default: return bw_damaged(step, "a block is corrupt, or fails its checksum");
  }
}

static void close_lzma(void *context) {
  lzma_end(context);
  free(context);
}

const bw_decoder bw_xz_decoder = {open_xz, decode_lzma, close_lzma, .allows_padding = false};
const bw_decoder bw_lzma_decoder = {open_lzma, decode_lzma, close_lzma, .allows_padding = false};
