/* The steps of softmax in one float type. softmax.h includes this once for each, with NAME, TYPE,
 * BITS and the constants defined. */
#ifdef NAME

/* e^x * 2^HEADROOM, for x <= 0. It is 2^n * e^r, with r within ln(2)/2 of 0, by Taylor's series.
 * The factor keeps the smallest results normal, and cancels when softmax divides by their sum. */
BW_INLINE TYPE NAME(scaled_exp)(TYPE x) {
  TYPE rounded = x * (TYPE)M_LOG2E + (ROUNDER + BIAS + HEADROOM);
  TYPE n = rounded - (ROUNDER + BIAS + HEADROOM);
  TYPE r = x - n * (TYPE)LN2_HIGH - n * (TYPE)LN2_LOW;
  TYPE series = (TYPE)INVERSE_FACTORIALS[DEGREE];
#pragma GCC unroll 16
  for (int k = DEGREE - 1; k >= 0; k--) series = series * r + (TYPE)INVERSE_FACTORIALS[k];
  union {
    TYPE real;
    BITS bits;
  } power = {rounded};
  power.bits <<= FRACTION_BITS;
  return x < UNDERFLOW ? 0 : series * power.real;
}

BW_INLINE TYPE NAME(greatest)(const TYPE *x, int n) {
  TYPE greatest = x[0];
#pragma omp simd reduction(max : greatest)
  for (int i = 0; i < n; i++) greatest = x[i] > greatest ? x[i] : greatest;
  return greatest;
}

BW_INLINE double NAME(exponentials)(TYPE *restrict out, const TYPE *x, int n, TYPE greatest) {
#pragma omp simd
  for (int i = 0; i < n; i++) out[i] = NAME(scaled_exp)(x[i] - greatest);

  enum { LANES = 8 };
  TYPE sums[LANES] = {0};
  int whole = n - n % LANES;
  for (int i = 0; i < whole; i += LANES) {
#pragma omp simd
    for (int j = 0; j < LANES; j++) sums[j] += out[i + j];
  }
  double sum =
      ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
  for (int i = whole; i < n; i++) sum += out[i];
  return sum;
}

BW_INLINE void NAME(softmax)(TYPE *restrict out, const TYPE *x, int n) {
  TYPE factor = (TYPE)(1 / NAME(exponentials)(out, x, n, NAME(greatest)(x, n)));
#pragma omp simd
  for (int i = 0; i < n; i++) out[i] *= factor;
}

#undef NAME
#undef TYPE
#undef BITS
#undef FRACTION_BITS
#undef BIAS
#undef ROUNDER
#undef DEGREE
#undef UNDERFLOW
#undef LN2_HIGH
#undef LN2_LOW
#endif
