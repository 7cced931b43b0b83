/* The loops of sorting_network.h for keys of one width. That includes this once for each, with
 * NAME, TYPE and FLOAT_DTYPE defined. */
#ifdef NAME

/* This is bw_key_of_bits, and the next is bw_bits_of_key, in lanes of the keys' own width. */
static bool NAME(encode)(TYPE *restrict keys, const TYPE *x, int64_t n, bool is_float, TYPE flip) {
  const TYPE mask = (TYPE)bw_magnitude_mask(FLOAT_DTYPE), nan = (TYPE)bw_nan_key(FLOAT_DTYPE);
  TYPE has_negative_zero = 0;
  for (int64_t i = 0; !is_float && i < n; i++) keys[i] = x[i] ^ flip;
  for (int64_t i = 0; is_float && i < n; i++) {
    TYPE magnitude = x[i] & mask, key = x[i] < 0 ? -magnitude : magnitude;
    keys[i] = (magnitude > (TYPE)bw_infinity_key(FLOAT_DTYPE) ? nan : key) ^ flip;
    has_negative_zero |= x[i] == ~mask ? -1 : 0;
  }
  return has_negative_zero;
}

static void NAME(decode)(TYPE *keys, int64_t n, bool is_float, TYPE flip) {
  const TYPE sign = (TYPE)~bw_magnitude_mask(FLOAT_DTYPE);
  for (int64_t i = 0; !is_float && i < n; i++) keys[i] ^= flip;
  for (int64_t i = 0; is_float && i < n; i++) {
    TYPE key = keys[i] ^ flip;
    keys[i] = key < 0 ? -key | sign : key;
  }
}

/* Batcher's merge exchange, which is algorithm 5.2.2 M in Knuth's third volume, with his letters.
 * It compares the same places whatever the keys are, so each lane of a vector can take a line. */
static void NAME(sort_by_network)(TYPE *keys, int lines, int length) {
  enum { LANES = BW_NETWORK_BYTES / sizeof(TYPE) };
  _Alignas(BW_NETWORK_BYTES) TYPE places[BW_BLOCK][LANES];
  int64_t starts[LANES]; /* spare lanes repeat the last line */
  for (int lane = 0; lane < LANES; lane++) starts[lane] = bw_min(lane, lines - 1) * length;
  for (int i = 0; i < length; i++)
#pragma GCC unroll 16
    for (int lane = 0; lane < LANES; lane++) places[i][lane] = keys[starts[lane] + i];

  int64_t top = 1;
  while (2 * top < length) top *= 2;
  for (int64_t p = top; p > 0; p /= 2)
    for (int64_t q = top, r = 0, d = p; d > 0; d = q - p, q /= 2, r = p)
      /* i is the k'th place whose bit p is r. */
      for (int64_t k = 0, i = r; i + d < length; k++, i = k + (k & -p) + r) {
        TYPE *low = places[i], *high = places[i + d];
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
          TYPE a = low[lane], b = high[lane];
          low[lane] = a < b ? a : b;
          high[lane] = a < b ? b : a;
        }
      }

  for (int lane = 0; lane < lines; lane++)
#pragma GCC unroll 4
    for (int i = 0; i < length; i++) keys[lane * length + i] = places[i][lane];
}

#undef NAME
#undef TYPE
#undef FLOAT_DTYPE
#endif
