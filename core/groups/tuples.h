/* From the keys of rows to the numbers of their groups, which count from 1 here.
 *
 * Each key gives its value a code. The codes are packed into as few words as hold them, which is
 * the row's tuple, and the tuples are numbered. So memory grows with the groups that occur. */
#pragma once

#include "groups/key.h"

/* Where a key's code lies in a tuple. Earlier keys take the earlier words and the higher bits. */
typedef struct {
  int word, shift, bits;
} bw_bit_field;

typedef struct {
  int key_count;
  bw_key *keys;
  bw_bit_field *fields;
  bw_numbering numbering;
} bw_tuples;

/* Even after a failure, they are the caller's to free. */
bw_status bw_start_tuples(bw_tuples *tuples, const bw_key_type *types, int key_count);
void bw_free_tuples(bw_tuples *tuples);

static inline uint32_t bw_code_in(uint64_t word, bw_bit_field field) {
  return (uint32_t)(word >> field.shift & (((uint64_t)1 << field.bits) - 1));
}

/* Makes room in the tuples for every code that the keys have. */
bw_status bw_fit_codes(bw_tuples *tuples);

/* `values` has one for each key. The first call gives BW_UNKNOWN for a row whose group is new, and
 * threads can share it. The second adds the groups of those rows. */
bw_status bw_find_groups(uint32_t *groups, bool *has_unknown, const bw_tuples *tuples,
                         const bw_key_values *values, int64_t rows);
bw_status bw_add_groups(uint32_t *groups, bw_tuples *tuples, const bw_key_values *values,
                        int64_t rows);
