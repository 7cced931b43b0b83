/* zstd, through libzstd. */
#include <zstd.h>
#include <zstd_errors.h>

#include "io/unpack/decoder.h"

/* By default libzstd refuses a window of more than 128 MiB. */
static void *open_zstd(void) {
  ZSTD_DCtx *zstd = ZSTD_createDCtx();
  if (zstd) ZSTD_DCtx_setParameter(zstd, ZSTD_d_windowLogMax, BW_WINDOW_LIMIT_BITS);
  return zstd;
}

static bw_decoder_state decode_zstd(void *context, bw_decoder_step *step) {
  ZSTD_inBuffer input = {step->input, step->input_length, 0};
  ZSTD_outBuffer output = {step->output, step->output_length, 0};
  size_t result = ZSTD_decompressStream(context, &output, &input);
  step->input_used = input.pos;
  step->output_used = output.pos;
  switch (ZSTD_getErrorCode(result)) {
  case ZSTD_error_no_error: return result == 0 ? BW_FRAME_ENDED : BW_DECODING;
  case ZSTD_error_memory_allocation: return BW_DECODER_OUT_OF_MEMORY;
  case ZSTD_error_frameParameter_windowTooLarge: return BW_WINDOW_TOO_LARGE;
  case ZSTD_error_dictionary_wrong: return bw_damaged(step, "it asks for a separate dictionary");
  default: return bw_damaged(step, ZSTD_getErrorName(result));
  }
}

static void close_zstd(void *context) { ZSTD_freeDCtx(context); }

const bw_decoder bw_zstd_decoder = {open_zstd, decode_zstd, close_zstd, .allows_padding = false};
