/* The steps of softmax in one float type. softmax.h includes this once for each, with NAME, TYPE,
 * BITS, FMA and the constants defined. */
#ifdef NAME

/* e^x * 2^HEADROOM, for x <= 0. It is 2^n * e^r, with r within ln(2)/2 of 0, by Taylor's series.
 * The factor keeps the smallest results normal, and cancels when softmax divides by their sum.
 * Adding ROUNDER leaves the exponent of 2^n in the lowest bits, and a shift puts it in its place.
 */
BW_INLINE TYPE NAME(scaled_exp)(TYPE x) {
  TYPE rounded = FMA(x, (TYPE)M_LOG2E, ROUNDER + BIAS + HEADROOM);
  TYPE n = rounded - (ROUNDER + BIAS + HEADROOM);
  TYPE r = FMA(n, -LN2_LOW, FMA(n, -LN2_HIGH, x));
  TYPE series = (TYPE)INVERSE_FACTORIALS[DEGREE];
#pragma GCC unroll 16
  for (int k = DEGREE - 1; k >= 0; k--) series = FMA(series, r, (TYPE)INVERSE_FACTORIALS[k]);
  union {
    TYPE real;
    BITS bits;
  } power = {rounded};
  power.bits <<= FRACTION_BITS;
  return x < UNDERFLOW ? 0 : series * power.real;
}

/* In place. Meanwhile it prefetches the block that follows x, and its place in the result. */
BW_INLINE void NAME(exponentiate)(TYPE *values, const TYPE *x, int n) {
  enum { TILE = 128 / sizeof(TYPE) };
  int i = 0;
  for (; i + TILE <= n; i += TILE) {
    for (int byte = 0; byte < 128; byte += 64) {
      bw_prefetch_byte(x + i, n * (int64_t)sizeof(TYPE) + byte);
      bw_prefetch_byte(values + i, n * (int64_t)sizeof(TYPE) + byte);
    }
#pragma omp simd
    for (int j = 0; j < TILE; j++) values[i + j] = NAME(scaled_exp)(values[i + j]);
  }
#pragma omp simd
  for (int j = i; j < n; j++) values[j] = NAME(scaled_exp)(values[j]);
}

BW_INLINE void NAME(subtract)(TYPE *restrict out, const TYPE *x, int n, TYPE greatest) {
#pragma omp simd
  for (int i = 0; i < n; i++) out[i] = x[i] - greatest;
}

BW_INLINE TYPE NAME(greatest)(const TYPE *x, int n) {
  TYPE greatest = x[0];
#pragma omp simd reduction(max : greatest)
  for (int i = 0; i < n; i++) greatest = x[i] > greatest ? x[i] : greatest;
  return greatest;
}

/* In a fixed order, whatever the width of a vector. */
BW_INLINE TYPE NAME(sum)(const TYPE *values, int n) {
  enum { LANES = 8 };
  TYPE sums[LANES] = {0};
  int i = 0;
  for (; i + LANES <= n; i += LANES) {
#pragma omp simd
    for (int j = 0; j < LANES; j++) sums[j] += values[i + j];
  }
  TYPE sum =
      ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
  for (; i < n; i++) sum += values[i];
  return sum;
}

static double NAME(exponentials)(TYPE *out, const TYPE *x, int n, TYPE greatest) {
  NAME(subtract)(out, x, n, greatest);
  NAME(exponentiate)(out, x, n);
  return NAME(sum)(out, n);
}

/* Each step is taken for all the lines, so that one line's waits overlap with the next's. */
static void NAME(softmax)(TYPE *out, const TYPE *x, int n, int length) {
  for (int start = 0; start < n; start += length)
    NAME(subtract)(out + start, x + start, length, NAME(greatest)(x + start, length));
  NAME(exponentiate)(out, x, n);
  TYPE factors[BW_BLOCK];
  for (int start = 0; start < n; start += length)
    factors[start] = 1 / NAME(sum)(out + start, length);
  for (int start = 0; start < n; start += length) {
#pragma omp simd
    for (int i = start; i < start + length; i++) out[i] *= factors[start];
  }
}

static void NAME(softmax_across)(TYPE *restrict out, const TYPE *x, int64_t rows, int columns,
                                 int64_t gap) {
  TYPE greatest[BW_BLOCK], factors[BW_BLOCK];
  double sums[BW_BLOCK];
  for (int j = 0; j < columns; j++) greatest[j] = x[j], sums[j] = 0;
  for (int64_t start = 0; start < rows * gap; start += gap) {
#pragma omp simd
    for (int j = 0; j < columns; j++)
      greatest[j] = x[start + j] > greatest[j] ? x[start + j] : greatest[j];
  }
  for (int64_t start = 0; start < rows * gap; start += gap) {
#pragma omp simd
    for (int j = 0; j < columns; j++)
      sums[j] += out[start + j] = NAME(scaled_exp)(x[start + j] - greatest[j]);
  }
  for (int j = 0; j < columns; j++) factors[j] = (TYPE)(1 / sums[j]);
  for (int64_t start = 0; start < rows * gap; start += gap) {
#pragma omp simd
    for (int j = 0; j < columns; j++) out[start + j] *= factors[j];
  }
}

#undef NAME
#undef TYPE
#undef BITS
#undef FMA
#undef FRACTION_BITS
#undef BIAS
#undef ROUNDER
#undef DEGREE
#undef UNDERFLOW
#undef LN2_HIGH
#undef LN2_LOW
#endif
