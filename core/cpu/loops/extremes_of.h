/* The extremes of a run, compared in the elements' own C type. reduce.h includes this once for
 * each, with NAME, TYPE and DTYPE defined. */
#ifdef NAME

static bw_extremes NAME(const TYPE *x, int64_t n) {
  enum { LANES = 64 / sizeof(TYPE) };
  TYPE least[LANES], greatest[LANES], nans[LANES];
  for (int j = 0; j < LANES; j++) {
    least[j] = _Generic(x[0], float : HUGE_VALF, double : HUGE_VAL, default : x[0]);
    greatest[j] = _Generic(x[0], float : -HUGE_VALF, double : -HUGE_VAL, default : x[0]);
    nans[j] = 0;
  }
  int64_t i = 0;
  for (; i + LANES <= n; i += LANES) {
#pragma omp simd
    for (int j = 0; j < LANES; j++) {
      TYPE value = x[i + j];
      least[j] = (TYPE)(value < least[j] ? value : least[j]);
      greatest[j] = (TYPE)(value > greatest[j] ? value : greatest[j]);
      if (bw_is_float(DTYPE)) nans[j] = (TYPE)(isnan((double)value) ? value : nans[j]);
    }
  }

  bw_extremes found = bw_no_extremes(DTYPE);
  for (int j = 0; j < LANES && i > 0; j++)
    bw_widen_extremes(
        &found, DTYPE,
        (bw_extremes){bw_load(DTYPE, least, j), bw_load(DTYPE, greatest, j), nans[j] != 0});
  for (; i < n; i++) bw_widen_extremes(&found, DTYPE, bw_extremes_of(DTYPE, bw_load(DTYPE, x, i)));
  return found;
}

#undef NAME
#undef TYPE
#undef DTYPE
#endif
