#include "groups/key.h"

#include <math.h>

#include "axis/category.h"
#include "base/memory.h"

/* Ids and status codes are below this, and are found without hashing. */
enum { SMALL_INTEGERS = 1 << 17 };

bw_status bw_start_key(bw_key *key, bw_key_type type) {
  *key = (bw_key){.type = type};
  if (type == BW_BY_TEXT) return bw_category_axis(&key->texts, NULL, 0, true);
  return bw_start_numbering(&key->numbers, 1, type == BW_BY_INTEGERS ? SMALL_INTEGERS : 0);
}

void bw_free_key(bw_key *key) {
  bw_free_numbering(&key->numbers);
  bw_axis_release(key->texts);
  bw_axis_release(key->dictionary);
  bw_free(key->recoded);
}

int64_t bw_code_count(const bw_key *key) {
  return BW_FIRST_CODE + (key->type == BW_BY_TEXT ? key->texts->bins : key->numbers.count);
}

/* ---- Text. The first dictionary becomes the key's own, and so does one that has grown from that.
 * Of any other, only the values that occur are kept. ---- */

bw_status bw_use_dictionary(bw_key *key, const bw_axis *dictionary) {
  BW_REQUIRE(dictionary && dictionary->kind->is_unordered, "a key of text needs a dictionary");
  BW_TRY(bw_check_category_type(dictionary, true));
  uint32_t *recoded = NULL;
  if (bw_is_category_prefix(key->texts, dictionary)) {
    bw_replace_axis(&key->texts, bw_axis_share(dictionary));
  } else {
    BW_TRY(bw_allocate((void **)&recoded, (size_t)(dictionary->bins + 1) * sizeof *recoded, true));
    if (key->dictionary && bw_is_category_prefix(key->dictionary, dictionary))
      memcpy(recoded, key->recoded, (size_t)(key->dictionary->bins + 1) * sizeof *recoded);
    recoded[0] = BW_MISSING_CODE;
  }
  bw_replace_axis(&key->dictionary, recoded ? bw_axis_share(dictionary) : NULL);
  bw_free(key->recoded);
  key->recoded = recoded;
  return BW_OK;
}

static uint32_t dictionary_size(const bw_key *key) {
  return (uint32_t)(key->dictionary ? key->dictionary : key->texts)->bins;
}

/* A bin that the dictionary lacks is unknown, so that adding it can refuse it. */
static void find_texts(uint32_t *restrict codes, const bw_key *key, const int32_t *bins, int n) {
  uint32_t size = dictionary_size(key);
  for (int i = 0; i < n; i++)
    codes[i] = (uint32_t)bins[i] + 1 <= size ? (uint32_t)bins[i] + BW_FIRST_CODE : BW_UNKNOWN;
  for (int i = 0; key->recoded && i < n; i++)
    if (codes[i] != BW_UNKNOWN) codes[i] = key->recoded[codes[i] - 1];
}

static bw_status recode(bw_key *key, const int32_t *bins, int n) {
  bw_category_key texts[BW_NUMBERING_BLOCK];
  int32_t unknown[BW_NUMBERING_BLOCK];
  int count = 0;
  for (int i = 0; i < n; i++) {
    if (key->recoded[bins[i] + 1]) continue;
    bw_value text = bw_category_at(key->dictionary, bins[i]);
    texts[count] = bw_key_of(&text), unknown[count++] = bins[i];
  }
  if (count == 0) return BW_OK;
  const bw_axis *grown;
  uint32_t slots[BW_NUMBERING_BLOCK];
  BW_TRY(bw_append_keys(&grown, slots, key->texts, texts, count));
  bw_replace_axis(&key->texts, grown);
  for (int i = 0; i < count; i++) key->recoded[unknown[i] + 1] = slots[i] - 1 + BW_FIRST_CODE;
  return BW_OK;
}

static bw_status add_texts(uint32_t *codes, bw_key *key, const int32_t *x, const int32_t *rows,
                           int n) {
  int32_t bins[BW_NUMBERING_BLOCK];
  for (int i = 0; i < n; i++) {
    bins[i] = x[rows[i]];
    BW_REQUIRE((uint32_t)bins[i] + 1 <= dictionary_size(key),
               "codes must be -1 or below the %u values, got %d", dictionary_size(key), bins[i]);
  }
  if (key->recoded) BW_TRY(recode(key, bins, n));
  find_texts(codes, key, bins, n);
  return BW_OK;
}

/* ---- Numbers ---- */

/* All NaNs are one value, and so are both zeros. */
static uint64_t bits_of(double real) {
  return (uint64_t)(bw_wide){.real = isnan(real) ? NAN : real + 0.0}.integer;
}

static void find_reals(uint32_t *numbers, const bw_key *key, const double *reals, int n) {
  if (n < 1) return;
  uint64_t bits[BW_NUMBERING_BLOCK];
  for (int i = 0; i < n; i++) bits[i] = bits_of(reals[i]);
  bw_find_numbers(numbers, &key->numbers, bits, n);
}

static void code_numbers(uint32_t *numbers, int n) {
  for (int i = 0; i < n; i++) numbers[i] += numbers[i] != BW_UNKNOWN;
}

void bw_find_codes(uint32_t *codes, const bw_key *key, bw_key_values values, int64_t start, int n) {
  if (key->type == BW_BY_TEXT) {
    find_texts(codes, key, (const int32_t *)values.x + start, n);
    return;
  }
  if (key->type == BW_BY_REALS)
    find_reals(codes, key, (const double *)values.x + start, n);
  else
    bw_find_numbers(codes, &key->numbers, (const uint64_t *)values.x + start, n);
  code_numbers(codes, n);
  for (int i = 0; values.missing && i < n; i++)
    codes[i] = values.missing[start + i] ? BW_MISSING_CODE : codes[i];
}

bw_status bw_add_codes(uint32_t *codes, bw_key *key, bw_key_values values, const int32_t *rows,
                       int n) {
  if (n < 1) return BW_OK;
  if (key->type == BW_BY_TEXT) return add_texts(codes, key, values.x, rows, n);
  uint64_t bits[BW_NUMBERING_BLOCK];
  for (int i = 0; i < n; i++)
    bits[i] = key->type == BW_BY_REALS ? bits_of(((const double *)values.x)[rows[i]])
                                       : ((const uint64_t *)values.x)[rows[i]];
  BW_TRY(bw_add_numbers(codes, &key->numbers, bits, n));
  code_numbers(codes, n);
  for (int i = 0; values.missing && i < n; i++)
    if (values.missing[rows[i]]) codes[i] = BW_MISSING_CODE, key->lacks_integers = true;
  return BW_OK;
}

/* ---- Reading ---- */

void bw_decode(void *restrict values, const bw_key *key, const uint32_t *codes, int n) {
  const uint64_t *bits = key->numbers.entries;
  if (key->type == BW_BY_TEXT)
    for (int i = 0; i < n; i++) ((int32_t *)values)[i] = (int32_t)codes[i] - BW_FIRST_CODE;
  else
    for (int i = 0; i < n; i++)
      ((uint64_t *)values)[i] = codes[i] == BW_MISSING_CODE ? 0 : bits[codes[i] - 1];
}

bw_status bw_rank_codes(bw_tensor *ranks, const bw_key *key) {
  BW_LOCAL(order);
  if (key->type == BW_BY_TEXT) {
    BW_TRY(bw_text_order(&order, key->texts));
  } else {
    bw_tensor values =
        bw_host_view((void *)bw_entry(&key->numbers, 1), bw_key_dtype(key), key->numbers.count);
    BW_TRY(bw_argsort(&order, &values, 0, false));
  }
  BW_TRY(bw_zeros(ranks, 1, &(int64_t){bw_code_count(key)}, BW_INT64, BW_CPU));
  int64_t *rank_of = ranks->data;
  for (int64_t rank = 0; rank < order.shape[0]; rank++)
    rank_of[BW_FIRST_CODE + ((const int64_t *)order.data)[rank]] = rank;
  rank_of[BW_MISSING_CODE] = order.shape[0];
  return BW_OK;
}
