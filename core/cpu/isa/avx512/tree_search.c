/* Slots among up to 257 thresholds, by a branchless binary search of their 16-bit keys. The tree is
 * in breadth-first order (Eytzinger's layout) and fits in registers, which is faster than one
 * look-up in memory for each value. The few values whose key ties with a node are left to the
 * look-up table. */
#include "cpu/isa/avx2/avx2.h"
#include "cpu/isa/avx512/avx512.h"

/* Several searches go down together, since each step waits long for the one before. */
enum { SEARCHES = 8, KEYS = 32, POINTS = SEARCHES * KEYS, MOST_TIES = POINTS / 8 };
_Static_assert(BW_LONGEST_BLOCK / KEYS <= 64, "a word has a bit for each search of a block");

/* ---- Keys. They must equal bw_short_key's, so each step here rounds as that does. ---- */

BW_INLINE __m512 distances(const bw_lookup_table *axis, bw_dtype type, sixteen x) {
  if (type == BW_FLOAT32) return (x.narrow - (float)axis->origin) * (float)axis->prescale;
  return join_floats(_mm512_cvtpd_ps((x.low - axis->origin) * axis->prescale),
                     _mm512_cvtpd_ps((x.high - axis->origin) * axis->prescale));
}

BW_INLINE __m512 rough_log(__m512 distance) {
  __m512i bits = _mm512_sub_epi32(_mm512_castps_si512(_mm512_abs_ps(distance) + 1),
                                  _mm512_castps_si512(_mm512_set1_ps(1)));
  __mmask16 numbers = _mm512_cmp_ps_mask(distance, distance, _CMP_ORD_Q);
  __m512 signs = _mm512_and_ps(_mm512_set1_ps(-0.0f), distance);
  return _mm512_mask_or_ps(distance, numbers, _mm512_cvtepi32_ps(bits), signs);
}

/* Negative where the key is 0. NaN is too, because min returns its second operand then. */
BW_INLINE __m512i wide_keys(const bw_lookup_table *axis, bw_dtype type, bool logarithmic,
                            const char *x) {
  __m512 distance = distances(axis, type, load_sixteen(type, x));
  __m512 key =
      (logarithmic ? rough_log(distance) : distance) * axis->short_scale + axis->short_offset;
  return _mm512_cvttps_epi32(_mm512_min_ps(_mm512_set1_ps(BW_LAST_SHORT_KEY), key));
}

/* Packing takes four values from each sixteen in turn. */
BW_INLINE __m512i keys_of(const bw_lookup_table *axis, bw_dtype type, bool logarithmic,
                          const char *x) {
  prefetch_ahead(x, KEYS * bw_size_of(type));
  return _mm512_packus_epi32(wide_keys(axis, type, logarithmic, x),
                             wide_keys(axis, type, logarithmic, x + 16 * bw_size_of(type)));
}

BW_INLINE int value_in_lane(int lane) { return lane / 4 % 2 * 16 + lane / 8 * 4 + lane % 4; }

/* ---- Searching ---- */

typedef struct {
  __m512i keys;
  __m512i path;   /* bit k says whether it went right at level k */
  __m512i passed; /* the last node at or below the key, or else the first threshold's */
} search;

BW_INLINE __m512i spread(int number) { return _mm512_set1_epi16((int16_t)number); }

BW_INLINE __m512i one_of_64(const uint16_t *nodes, __m512i path) {
  return _mm512_permutex2var_epi16(_mm512_loadu_si512(nodes), path, _mm512_loadu_si512(nodes + 32));
}

BW_INLINE __m512i nodes_reached(const uint16_t *tree, int level, __m512i path) {
  const uint16_t *nodes = tree + (1 << level);
  if (level == 0) return spread(*nodes);
  if (level < 6) return _mm512_permutexvar_epi16(path, _mm512_loadu_si512(nodes));
  if (level == 6) return one_of_64(nodes, path);
  return _mm512_mask_blend_epi16(_mm512_test_epi16_mask(path, spread(64)), one_of_64(nodes, path),
                                 one_of_64(nodes + 64, path));
}

BW_INLINE __mmask32 pass(search *at, __m512i nodes) {
  __mmask32 reached = _mm512_cmpge_epu16_mask(at->keys, nodes);
  at->passed = _mm512_mask_mov_epi16(at->passed, reached, nodes);
  return reached;
}

BW_INLINE void descend(const uint16_t *tree, int level, search *at) {
  __mmask32 right = pass(at, nodes_reached(tree, level, at->path));
  at->path = _mm512_mask_add_epi16(at->path, right, at->path, spread(1 << level));
}

/* A path read backwards is the number of nodes at or below the key. Returns the lanes that tie. */
BW_INLINE uint32_t finish(const uint16_t *tree, search *at, uint32_t *slots) {
  __m512i reversal = _mm512_set1_epi64((int64_t)0x8040201008040201);
  __m512i found = _mm512_gf2p8affine_epi64_epi8(at->path, reversal, 0);
  __mmask32 past_first = _mm512_cmpge_epu16_mask(at->keys, spread(tree[0]));
  found = _mm512_mask_add_epi16(found, past_first, found, spread(1));
  found = _mm512_mask_add_epi16(found, pass(at, spread(tree[BW_TREE_BINS])), found, spread(1));
  _mm512_storeu_si512(slots, _mm512_unpacklo_epi16(found, _mm512_setzero_si512()));
  _mm512_storeu_si512(slots + 16, _mm512_unpackhi_epi16(found, _mm512_setzero_si512()));
  return _mm512_cmpeq_epi16_mask(at->keys, at->passed);
}

BW_INLINE void search_together(const bw_lookup_table *axis, bw_dtype type, bool logarithmic,
                               const char *x, uint32_t *slots, uint32_t *ties) {
  search all[SEARCHES];
#pragma GCC unroll 8
  for (int k = 0; k < SEARCHES; k++, x += KEYS * bw_size_of(type))
    all[k] = (search){keys_of(axis, type, logarithmic, x), spread(0), spread(axis->tree[0])};
#pragma GCC unroll 8
  for (int level = 0; level < BW_TREE_LEVELS; level++) {
#pragma GCC unroll 8
    for (int k = 0; k < SEARCHES; k++) descend(axis->tree, level, &all[k]);
  }
#pragma GCC unroll 8
  for (int k = 0; k < SEARCHES; k++, slots += KEYS) ties[k] = finish(axis->tree, &all[k], slots);
}

/* ---- Ties ---- */

BW_INLINE int count_ties(const uint32_t ties[SEARCHES]) {
  int count = 0;
  for (int k = 0; k < SEARCHES; k++) count += __builtin_popcount(ties[k]);
  return count;
}

/* `ties` has a word for each search, and `searches_tied` a bit for each word that is not 0. */
BW_INLINE void settle_ties(const bw_lookup_table *axis, bw_dtype type, const void *x,
                           uint32_t *ties, uint64_t searches_tied, uint32_t *slots) {
  while (searches_tied) {
    int k = __builtin_ctzll(searches_tied), i = KEYS * k + value_in_lane(__builtin_ctz(ties[k]));
    slots[i] = bw_lookup_slot(axis, type, bw_load(type, x, i));
    ties[k] &= ties[k] - 1;
    searches_tied ^= (uint64_t)(ties[k] == 0) << k;
  }
}

/* Returns how many slots it wrote. It stops where ties are many, as they are in rounded data. */
BW_INLINE int search_tree(bw_lookup_table axis, bw_dtype type, bool logarithmic, const char *x,
                          int n, uint32_t *slots) {
  uint32_t ties[BW_LONGEST_BLOCK / KEYS];
  uint64_t searches_tied = 0;
  int i = 0;
  for (; i + POINTS <= n; i += POINTS) {
    uint32_t *own = ties + i / KEYS;
    search_together(&axis, type, logarithmic, x + i * bw_size_of(type), slots + i, own);
    if (count_ties(own) > MOST_TIES) break;
    for (int k = 0; k < SEARCHES; k++) searches_tied |= (uint64_t)(own[k] != 0) << (i / KEYS + k);
  }
  settle_ties(&axis, type, x, ties, searches_tied, slots);
  return i;
}

static int tree_slots(const bw_prepared_axis *axis, const void *x, int n, uint32_t *slots) {
  const bw_lookup_table *table = &axis->lookup;
  if (axis->type == BW_FLOAT32)
    return table->logarithmic ? search_tree(*table, BW_FLOAT32, true, x, n, slots)
                              : search_tree(*table, BW_FLOAT32, false, x, n, slots);
  return table->logarithmic ? search_tree(*table, BW_FLOAT64, true, x, n, slots)
                            : search_tree(*table, BW_FLOAT64, false, x, n, slots);
}

void bw_avx512_lookup_slots(const bw_prepared_axis *axis, const void *x, int n, uint32_t *slots) {
  int i = axis->lookup.tree && n >= POINTS ? tree_slots(axis, x, n, slots) : 0;
  bw_avx2_any_lookup_slots(axis, (const char *)x + i * bw_size_of(axis->type), n - i, slots + i);
}
