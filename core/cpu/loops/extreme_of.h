/* One extreme of a short line, and its position, found in the elements' own C type. short_lines.h
 * includes this once for each, with NAME, TYPE and DTYPE defined. */
#ifdef NAME

/* Clang starts an OpenMP minimum or maximum from a finite float, and so would miss an infinity. */
BW_INLINE bw_partial NAME(extreme)(bw_reduction reduction, const TYPE *x, int n) {
  TYPE best = x[0];
  int has_nan = 0;
  if (bw_reducing_op(reduction) == BW_MINIMUM) {
#ifndef __clang__
#pragma omp simd reduction(min : best) reduction(| : has_nan)
#endif
    for (int i = 0; i < n; i++) best = x[i] < best ? x[i] : best, has_nan |= isnan((double)x[i]);
  } else {
#ifndef __clang__
#pragma omp simd reduction(max : best) reduction(| : has_nan)
#endif
    for (int i = 0; i < n; i++) best = x[i] > best ? x[i] : best, has_nan |= isnan((double)x[i]);
  }
  int first = 0;
  if (has_nan) {
    while (!isnan((double)x[first])) first++;
    best = x[first];
  } else if (bw_finds_position(reduction)) {
    first = n;
    for (int i = 0; i < n; i++) {
      int position = x[i] == best ? i : n;
      first = position < first ? position : first;
    }
  }
  return (bw_partial){bw_load(DTYPE, &best, 0), {first}};
}

#undef NAME
#undef TYPE
#undef DTYPE
#endif
