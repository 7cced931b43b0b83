#include "groups/tuples.h"

#include "base/memory.h"

enum {
  BLOCK = BW_NUMBERING_BLOCK,
  WORD_BITS = 63, /* so that words sort as int64 */
  MOST_DIRECT_BITS = 18,
  MOST_GROUPS = 1 << 28,
};

bw_status bw_start_tuples(bw_tuples *tuples, const bw_key_type *types, int key_count) {
  *tuples = (bw_tuples){0};
  BW_TRY(bw_allocate((void **)&tuples->keys, (size_t)key_count * sizeof(bw_key), true));
  BW_TRY(bw_allocate((void **)&tuples->fields, (size_t)key_count * sizeof(bw_bit_field), true));
  tuples->key_count = key_count;
  for (int k = 0; k < key_count; k++) BW_TRY(bw_start_key(&tuples->keys[k], types[k]));
  BW_TRY(bw_start_numbering(&tuples->numbering, 1, 1));
  /* With no keys there is one group, even if there are no rows. */
  if (key_count == 0) return bw_add_numbers(&(uint32_t){0}, &tuples->numbering, &(uint64_t){0}, 1);
  return bw_fit_codes(tuples);
}

void bw_free_tuples(bw_tuples *tuples) {
  for (int k = 0; k < tuples->key_count; k++) bw_free_key(&tuples->keys[k]);
  bw_free(tuples->keys);
  bw_free(tuples->fields);
  bw_free_numbering(&tuples->numbering);
}

/* ---- Packing ---- */

static bw_status allocate_block(void **block, const bw_tuples *tuples) {
  return bw_allocate(block, (size_t)(tuples->key_count + 1) * BLOCK * sizeof(uint64_t), false);
}

/* `codes` has a block for each key. */
static void pack(uint64_t *restrict packed, const bw_tuples *tuples, const uint32_t *codes, int n) {
  int64_t width = tuples->numbering.width;
  memset(packed, 0, (size_t)(n * width) * sizeof *packed);
  for (int k = 0; k < tuples->key_count; k++, codes += BLOCK) {
    bw_bit_field field = tuples->fields[k];
    if (width == 1) /* which the compiler can do in vectors */
      for (int i = 0; i < n; i++) packed[i] |= (uint64_t)codes[i] << field.shift;
    else
      for (int i = 0; i < n; i++)
        packed[i * width + field.word] |= (uint64_t)codes[i] << field.shift;
  }
}

static int bits_for(const bw_key *key) {
  return 64 - __builtin_clzll((uint64_t)bw_code_count(key) - 1);
}

/* Gives the tuples fields for the present codes, and an empty numbering. */
static bw_status lay_out(bw_tuples *tuples) {
  int word = 0, used = 0;
  for (int k = 0; k < tuples->key_count; k++) {
    int bits = bits_for(&tuples->keys[k]);
    if (used + bits > WORD_BITS) word++, used = 0;
    for (int j = 0; j < k; j++)
      tuples->fields[j].shift += tuples->fields[j].word == word ? bits : 0;
    tuples->fields[k] = (bw_bit_field){word, 0, bits};
    used += bits;
  }
  bool is_direct = word == 0 && (used <= MOST_DIRECT_BITS || tuples->key_count == 1);
  return bw_start_numbering(&tuples->numbering, word + 1, is_direct ? (uint64_t)1 << used : 0);
}

/* Adding the groups again in order gives each the number that it had. */
static bw_status repack(bw_tuples *tuples, const bw_numbering *old,
                        const bw_bit_field *old_fields) {
  BW_SCRATCH(codes);
  BW_SCRATCH(packed);
  BW_TRY(allocate_block(&codes, tuples));
  BW_TRY(allocate_block(&packed, tuples));
  for (int64_t first = 1; first <= old->count; first += BLOCK) {
    int n = (int)bw_min(BLOCK, old->count + 1 - first);
    for (int k = 0; k < tuples->key_count; k++)
      for (int i = 0; i < n; i++)
        ((uint32_t *)codes)[k * BLOCK + i] =
            bw_code_in(bw_entry(old, first + i)[old_fields[k].word], old_fields[k]);
    pack(packed, tuples, codes, n);
    BW_TRY(bw_add_numbers(codes, &tuples->numbering, packed, n));
  }
  return BW_OK;
}

/* A key's field grows only when its codes have doubled, so this takes linear time in all. */
bw_status bw_fit_codes(bw_tuples *tuples) {
  bool fits = true;
  for (int k = 0; k < tuples->key_count; k++)
    fits &= bits_for(&tuples->keys[k]) <= tuples->fields[k].bits;
  if (fits) return BW_OK;

  BW_SCRATCH(old_fields);
  size_t bytes = (size_t)tuples->key_count * sizeof(bw_bit_field);
  BW_TRY(bw_allocate(&old_fields, bytes, false));
  memcpy(old_fields, tuples->fields, bytes);
  __attribute__((cleanup(bw_free_numbering))) bw_numbering old = tuples->numbering;
  BW_TRY(lay_out(tuples));
  return repack(tuples, &old, old_fields);
}

/* ---- Finding and adding ---- */

/* Tuples that need no hash fit 32 bits, so they are packed in place, twice as many at a time. */
static void find_directly(uint32_t *restrict groups, const bw_tuples *tuples, uint32_t *codes,
                          int n) {
  for (int64_t k = 1; k < tuples->key_count; k++) {
    const uint32_t *restrict next = codes + k * BLOCK;
    int bits = tuples->fields[k].bits;
    for (int i = 0; i < n; i++) codes[i] = codes[i] << bits | next[i];
  }
  const uint32_t *direct = tuples->numbering.direct;
#pragma GCC unroll 4
  for (int i = 0; i < n; i++) groups[i] = direct[codes[i]];
}

/* No group has the code BW_UNKNOWN, so a row with a new value is in no known group. */
bw_status bw_find_groups(uint32_t *groups, bool *has_unknown, const bw_tuples *tuples,
                         const bw_key_values *values, int64_t rows) {
  BW_SCRATCH(codes);
  BW_SCRATCH(packed);
  BW_TRY(allocate_block(&codes, tuples));
  BW_TRY(allocate_block(&packed, tuples));
  int unknown = 0;
  for (int64_t start = 0; start < rows; start += BLOCK) {
    int n = (int)bw_min(BLOCK, rows - start);
    for (int64_t k = 0; k < tuples->key_count; k++)
      bw_find_codes((uint32_t *)codes + k * BLOCK, &tuples->keys[k], values[k], start, n);
    if (tuples->key_count > 0 && tuples->numbering.direct_size > 0) {
      find_directly(groups + start, tuples, codes, n);
    } else {
      pack(packed, tuples, codes, n);
      bw_find_numbers(groups + start, &tuples->numbering, packed, n);
    }
    for (int i = 0; i < n; i++) unknown |= groups[start + i] == BW_UNKNOWN;
  }
  *has_unknown = unknown;
  return BW_OK;
}

static bw_status check_limit(const bw_tuples *tuples) {
  int64_t limit = bw_min(bw_max_bins(), MOST_GROUPS);
  BW_REQUIRE(tuples->numbering.count <= limit,
             "there are more than %s groups, which is the limit%s", bw_show_integer(limit).text,
             limit < MOST_GROUPS ? " that bw_set_max_bins sets" : "");
  return BW_OK;
}

bw_status bw_add_groups(uint32_t *groups, bw_tuples *tuples, const bw_key_values *values,
                        int64_t rows) {
  BW_SCRATCH(codes);
  BW_SCRATCH(packed);
  BW_TRY(allocate_block(&codes, tuples));
  BW_TRY(allocate_block(&packed, tuples));
  for (int32_t row = 0; row < rows;) {
    int32_t unknown[BLOCK];
    int n = 0;
    for (; row < rows && n < BLOCK; row++) unknown[n] = row, n += groups[row] == BW_UNKNOWN;
    for (int64_t k = 0; k < tuples->key_count; k++)
      BW_TRY(bw_add_codes((uint32_t *)codes + k * BLOCK, &tuples->keys[k], values[k], unknown, n));
    BW_TRY(bw_fit_codes(tuples));
    pack(packed, tuples, codes, n);
    uint32_t numbers[BLOCK];
    BW_TRY(bw_add_numbers(numbers, &tuples->numbering, packed, n));
    BW_TRY(check_limit(tuples));
    for (int i = 0; i < n; i++) groups[unknown[i]] = numbers[i];
  }
  return BW_OK;
}
