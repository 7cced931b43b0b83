/* The extremes of a span, compared in the elements' own C type. reduce.h includes this once for
 * each, with NAME, TYPE and DTYPE defined. */
#ifdef NAME

static bw_extremes NAME(const TYPE *x, int64_t n) {
  enum { LANES = 64 / sizeof(TYPE) };
  bw_extremes found = bw_no_extremes(DTYPE);
  if (n < LANES) {
    for (int i = 0; i < n; i++)
      bw_widen_extremes(&found, DTYPE, bw_extremes_of(DTYPE, bw_load(DTYPE, x, i)));
    return found;
  }

  TYPE least[LANES], greatest[LANES], nans[LANES];
  for (int j = 0; j < LANES; j++) {
    least[j] = _Generic(x[0], float : HUGE_VALF, double : HUGE_VAL, default : x[0]);
    greatest[j] = _Generic(x[0], float : -HUGE_VALF, double : -HUGE_VAL, default : x[0]);
    nans[j] = 0;
  }
  /* The parts overlap where that saves a remainder. */
  int64_t part = bw_divide_up(n, (int64_t)BW_PARTS * LANES) * LANES;
  for (int64_t i = 0; i < part; i += LANES) {
#pragma GCC unroll 4
    for (int64_t k = 0; k < BW_PARTS; k++) {
#pragma omp simd
      for (int j = 0; j < LANES; j++) {
        TYPE value = x[bw_min(k * part, n - part) + i + j];
        least[j] = (TYPE)(value < least[j] ? value : least[j]);
        greatest[j] = (TYPE)(value > greatest[j] ? value : greatest[j]);
        if (bw_is_float(DTYPE)) nans[j] = (TYPE)(isnan((double)value) ? value : nans[j]);
      }
    }
  }

  for (int j = 0; j < LANES; j++)
    bw_widen_extremes(
        &found, DTYPE,
        (bw_extremes){bw_load(DTYPE, least, j), bw_load(DTYPE, greatest, j), nans[j] != 0});
  return found;
}

#undef NAME
#undef TYPE
#undef DTYPE
#endif
