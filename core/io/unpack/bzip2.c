/* bzip2, through libbz2. */
#include <bzlib.h>
#include <stdlib.h>

#include "io/unpack/decoder.h"

static bool start(bz_stream *bzip2) { return BZ2_bzDecompressInit(bzip2, 0, false) == BZ_OK; }

static void *open_bzip2(void) {
  bz_stream *bzip2 = calloc(1, sizeof *bzip2);
  if (bzip2 && start(bzip2)) return bzip2;
  free(bzip2);
  return NULL;
}

static bw_decoder_state decode_bzip2(void *context, bw_decoder_step *step) {
  bz_stream *bzip2 = context;
  bzip2->next_in = step->input;
  bzip2->avail_in = (unsigned)step->input_length;
  bzip2->next_out = step->output;
  bzip2->avail_out = (unsigned)step->output_length;
  int status = BZ2_bzDecompress(bzip2);
  step->input_used = step->input_length - bzip2->avail_in;
  step->output_used = step->output_length - bzip2->avail_out;
  switch (status) {
  case BZ_OK: return BW_DECODING;
  case BZ_STREAM_END:
    BZ2_bzDecompressEnd(bzip2); /* libbz2 has no call that resets a decoder */
    return start(bzip2) ? BW_FRAME_ENDED : BW_DECODER_OUT_OF_MEMORY;
  case BZ_MEM_ERROR: return BW_DECODER_OUT_OF_MEMORY;
  case BZ_DATA_ERROR_MAGIC: return bw_damaged(step, "a stream does not start as bzip2's do");
  default: return bw_damaged(step, "a block is corrupt, or fails its checksum");
  }
}

static void close_bzip2(void *context) {
  BZ2_bzDecompressEnd(context);
  free(context);
}

const bw_decoder bw_bzip2_decoder = {open_bzip2, decode_bzip2, close_bzip2, .allows_padding = true};
