/* One key of a grouping, which gives each of its values a small code. */
#pragma once

#include "groups/groups.h"
#include "groups/numbering.h"
#include "tensor/tensor.h"

/* The code BW_UNKNOWN comes before these. */
enum { BW_MISSING_CODE = 1, BW_FIRST_CODE = 2 };

typedef struct {
  bw_key_type type;
  bw_numbering numbers; /* of the bits of integers or reals */
  bool lacks_integers;  /* one has been missing */
  const bw_axis *texts;
  /* NULL, or the dictionary of the rows if that is not `texts`. `recoded` then has the code for
   * each of its bins that has occurred, after one for a missing value. */
  const bw_axis *dictionary;
  uint32_t *recoded;
} bw_key;

/* The values of a key in some rows. */
typedef struct {
  const void *x;
  const bool *missing; /* or NULL */
} bw_key_values;

/* Even after a failure, it is the caller's to free. */
bw_status bw_start_key(bw_key *key, bw_key_type type);
void bw_free_key(bw_key *key);

/* One more than the greatest code. */
int64_t bw_code_count(const bw_key *key);
/* Says what the int32 values of a text key stand for from now on. */
bw_status bw_use_dictionary(bw_key *key, const bw_axis *dictionary);

/* The codes of up to a block of rows from `start`. Threads can share this. */
void bw_find_codes(uint32_t *codes, const bw_key *key, bw_key_values values, int64_t start, int n);
/* Those of up to a block of the listed rows, whose values may be new. */
bw_status bw_add_codes(uint32_t *codes, bw_key *key, bw_key_values values, const int32_t *rows,
                       int n);

/* For each code as int64, a smaller one for a value that sorts earlier. */
bw_status bw_rank_codes(bw_tensor *ranks, const bw_key *key);

static inline bw_dtype bw_key_dtype(const bw_key *key) {
  return key->type == BW_BY_TEXT ? BW_INT32 : key->type == BW_BY_REALS ? BW_FLOAT64 : BW_INT64;
}

/* Writes the values of some codes, in that dtype. A missing integer is 0. */
void bw_decode(void *values, const bw_key *key, const uint32_t *codes, int n);
