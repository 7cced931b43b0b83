/* What stream.c needs of a compression library. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A decoder keeps this much of its past output at most. It is what `zstd --long=31` needs, and more
 * than xz can be told to use. */
enum { BW_WINDOW_LIMIT_BITS = 31 };

/* Both lengths fit an unsigned int. */
typedef struct {
  char *input, *output;
  size_t input_length, output_length;
  bool is_last_input;
  size_t input_used, output_used; /* set by the decoder */
  const char *damage;             /* set by the decoder with BW_DAMAGED */
} bw_decoder_step;

typedef enum {
  BW_DECODING,
  BW_FRAME_ENDED, /* and its checksum was right; the decoder is ready for another frame */
  BW_DAMAGED,
  BW_WINDOW_TOO_LARGE,
  BW_DECODER_OUT_OF_MEMORY,
} bw_decoder_state;

typedef struct {
  void *(*open)(void); /* NULL if memory ran out */
  bw_decoder_state (*decode)(void *context, bw_decoder_step *step);
  void (*close)(void *context);
  bool allows_padding; /* zero bytes after the last frame */
} bw_decoder;

extern const bw_decoder bw_gzip_decoder, bw_bzip2_decoder, bw_xz_decoder, bw_lzma_decoder,
    bw_zstd_decoder;

static inline bw_decoder_state bw_damaged(bw_decoder_step *step, const char *damage) {
  step->damage = damage;
  return BW_DAMAGED;
}
