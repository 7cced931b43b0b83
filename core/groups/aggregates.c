#include "groups/aggregates.h"

#include "base/memory.h"
#include "cell/moments_arithmetic.h"
#include "groups/numbering.h"
#include "tensor/sum.h"

bw_status bw_reserve_states(bw_states *states, int64_t groups) {
  if (groups < states->room) return BW_OK;
  size_t bytes = (size_t)states->kind->words * sizeof(bw_wide);
  int64_t room = bw_max(2 * states->room, groups + 1);
  void *words;
  BW_TRY(bw_allocate(&words, (size_t)room * bytes, false));
  if (states->words) memcpy(words, states->words, (size_t)states->count * bytes);
  bw_free(states->words);
  states->words = words, states->room = room;
  return BW_OK;
}

bw_status bw_extend_states(bw_states *states, int64_t groups) {
  BW_TRY(bw_reserve_states(states, groups));
  const bw_aggregate_kind kind = *states->kind;
  for (int64_t group = states->count; group <= groups; group++)
    for (int k = 0; k < kind.words; k++) states->words[group * kind.words + k] = kind.empty[k];
  states->count = bw_max(states->count, groups + 1);
  return BW_OK;
}

/* ---- Counts ---- */

static void count_rows(void *states, bw_grouped_rows rows) {
#pragma GCC unroll 4
  for (int i = 0; i < rows.count; i++) ((int64_t *)states)[rows.groups[i]]++;
}

static void merge_counts(void *into, const void *from) {
  *(int64_t *)into += *(const int64_t *)from;
}

/* ---- Sums of integers, which count how often they have wrapped ---- */

typedef struct {
  int64_t count, sum, wraps;
} integer_sum;

BW_INLINE void add_integer(integer_sum *state, int64_t x) {
  int64_t sum;
  if (__builtin_expect(__builtin_add_overflow(state->sum, x, &sum), 0))
    state->wraps += x < 0 ? -1 : 1;
  state->sum = sum;
}

static void add_integers(void *states, bw_grouped_rows rows) {
#pragma GCC unroll 2
  for (int i = 0; i < rows.count; i++) {
    integer_sum *state = (integer_sum *)states + rows.groups[i];
    state->count++;
    add_integer(state, rows.x[i].integer);
  }
}

static void merge_integer_sums(void *into, const void *from) {
  integer_sum *a = into;
  const integer_sum *b = from;
  a->count += b->count, a->wraps += b->wraps;
  add_integer(a, b->sum);
}

static bool read_integer_sum(bw_wide *out, const void *state, bw_statistic statistic) {
  const integer_sum *own = state;
  if (statistic == BW_STATISTIC_SUM) {
    out->integer = own->sum;
    return own->wraps == 0;
  }
  int64_t low = own->sum & UINT32_MAX; /* so that float64 holds both parts */
  bw_sum sum = bw_add_term((bw_sum){(double)own->wraps * 0x1p64, 0}, (double)(own->sum - low));
  out->real = bw_divide_sum(bw_add_term(sum, (double)low), (double)own->count);
  return true;
}

/* ---- Sums of reals. From a huge value on they are scaled down, so none that is finite overflows.
 */

typedef struct {
  int64_t count;
  bw_sum sum;
  double scale;
} real_sum;

static const double LEAST_HUGE = 0x1p900, SMALL_SCALE = 0x1p-128;

static void scale_down(real_sum *state) {
  double factor = SMALL_SCALE / state->scale;
  *state =
      (real_sum){state->count, {state->sum.value * factor, state->sum.error * factor}, SMALL_SCALE};
}

static void add_reals(void *states, bw_grouped_rows rows) {
  for (int i = 0; i < rows.count; i++) {
    real_sum *state = (real_sum *)states + rows.groups[i];
    double x = rows.x[i].real;
    if (__builtin_expect(!(fabs(x) < LEAST_HUGE), 0)) {
      if (isnan(x)) continue;
      scale_down(state);
    }
    state->count++, state->sum = bw_add_term(state->sum, x * state->scale);
  }
}

static void merge_real_sums(void *into, const void *from) {
  real_sum *a = into, b = *(const real_sum *)from;
  if (a->scale != b.scale) scale_down(a), scale_down(&b);
  a->count += b.count, a->sum = bw_add_sums(a->sum, b.sum);
}

static bool read_real_sum(bw_wide *out, const void *state, bw_statistic statistic) {
  const real_sum *own = state;
  double divisor = statistic == BW_STATISTIC_SUM ? 1 : (double)own->count;
  out->real = bw_divide_sum(own->sum, divisor) / own->scale;
  return true;
}

/* ---- Extremes ---- */

typedef struct {
  int64_t count;
  bw_wide least, greatest;
} extremes;

BW_INLINE void widen_integers(extremes *state, extremes more) {
  state->count += more.count;
  state->least.integer = bw_min(state->least.integer, more.least.integer);
  state->greatest.integer = bw_max(state->greatest.integer, more.greatest.integer);
}

/* A NaN compares false, and so changes neither. */
BW_INLINE void widen_reals(extremes *state, extremes more) {
  state->count += more.count;
  state->least.real = more.least.real < state->least.real ? more.least.real : state->least.real;
  state->greatest.real =
      more.greatest.real > state->greatest.real ? more.greatest.real : state->greatest.real;
}

static void add_integer_extremes(void *states, bw_grouped_rows rows) {
  for (int i = 0; i < rows.count; i++)
    widen_integers((extremes *)states + rows.groups[i], (extremes){1, rows.x[i], rows.x[i]});
}

static void add_real_extremes(void *states, bw_grouped_rows rows) {
  for (int i = 0; i < rows.count; i++)
    widen_reals((extremes *)states + rows.groups[i],
                (extremes){!isnan(rows.x[i].real), rows.x[i], rows.x[i]});
}

static void merge_integer_extremes(void *into, const void *from) {
  widen_integers(into, *(const extremes *)from);
}

static void merge_real_extremes(void *into, const void *from) {
  widen_reals(into, *(const extremes *)from);
}

static bool read_integer_extreme(bw_wide *out, const void *state, bw_statistic statistic) {
  const extremes *own = state;
  *out = own->count == 0                 ? (bw_wide){0}
         : statistic == BW_STATISTIC_MIN ? own->least
                                         : own->greatest;
  return true;
}

static bool read_real_extreme(bw_wide *out, const void *state, bw_statistic statistic) {
  read_integer_extreme(out, state, statistic);
  if (((const extremes *)state)->count == 0) out->real = NAN;
  return true;
}

/* ---- Moments, which are a profile's cell with its fields side by side ---- */

enum { MOMENT_WORDS = BW_MISSING_FIELD + 1 };

static bw_cells as_cell(const void *state) { return (bw_cells){(bw_wide *)state, 1}; }

static void add_moments(void *states, bw_grouped_rows rows) {
  uint32_t offsets[BW_NUMBERING_BLOCK];
  for (int i = 0; i < rows.count; i++) offsets[i] = rows.groups[i] * MOMENT_WORDS;
  bw_moments_cell.update(as_cell(states),
                         &(bw_points){rows.count, offsets, .samples = &rows.x->real});
}

static void merge_moments(void *into, const void *from) {
  bw_merge_moments(as_cell(into), as_cell(from), false);
}

static bool read_moments(bw_wide *out, const void *state, bw_statistic statistic) {
  out->real = bw_cell_statistic(as_cell(state), false, statistic, 1);
  return true;
}

/* ---- Correlations, by Chan's updates of the means and the sums of products about them. Values
 * count from a group's first, so that a large offset costs no digits. ---- */

typedef struct {
  int64_t count;
  double first_x, first_y, mean_x, mean_y, xx, yy, xy;
} co_moments;

BW_INLINE void join_co_moments(co_moments *a, co_moments b) {
  if (a->count == 0) *a = (co_moments){.first_x = b.first_x, .first_y = b.first_y};
  double dx = b.first_x - a->first_x + b.mean_x - a->mean_x;
  double dy = b.first_y - a->first_y + b.mean_y - a->mean_y;
  double share = (double)b.count / (double)(a->count + b.count), weight = (double)a->count * share;
  a->count += b.count;
  a->mean_x += dx * share, a->mean_y += dy * share;
  a->xx += b.xx + dx * dx * weight, a->yy += b.yy + dy * dy * weight;
  a->xy += b.xy + dx * dy * weight;
}

static void add_pairs(void *states, bw_grouped_rows rows) {
  for (int i = 0; i < rows.count; i++)
    if (!isunordered(rows.x[i].real, rows.y[i].real))
      join_co_moments((co_moments *)states + rows.groups[i],
                      (co_moments){1, .first_x = rows.x[i].real, .first_y = rows.y[i].real});
}

static void merge_co_moments(void *into, const void *from) {
  if (((const co_moments *)from)->count > 0) join_co_moments(into, *(const co_moments *)from);
}

static bool read_correlation(bw_wide *out, const void *state, bw_statistic statistic) {
  const co_moments *own = state;
  double product = own->xx * own->yy;
  double spread = isnormal(product) ? sqrt(product) : sqrt(own->xx) * sqrt(own->yy);
  double correlation = own->xy / spread;
  out->real = fabs(correlation) > 1 ? copysign(1, correlation) : correlation;
  return true;
}

#define WORDS(state) (sizeof(state) / sizeof(bw_wide))

const bw_aggregate_kind bw_aggregate_kinds[] = {
    [BW_ROW_COUNT] = {1, 0, BW_INT64, .add = count_rows, merge_counts, NULL},
    [BW_INTEGER_SUM] = {WORDS(integer_sum), 1, BW_INT64, .add = add_integers, merge_integer_sums,
                        read_integer_sum},
    [BW_INTEGER_EXTREMES] = {WORDS(extremes), 1, BW_INT64,
                             .empty = {[1].integer = INT64_MAX, [2].integer = INT64_MIN},
                             add_integer_extremes, merge_integer_extremes, read_integer_extreme},
    [BW_REAL_SUM] = {WORDS(real_sum), 1, BW_FLOAT64, .empty = {[3].real = 1}, add_reals,
                     merge_real_sums, read_real_sum},
    [BW_REAL_EXTREMES] = {WORDS(extremes), 1, BW_FLOAT64,
                          .empty = {[1].real = INFINITY, [2].real = -INFINITY}, add_real_extremes,
                          merge_real_extremes, read_real_extreme},
    [BW_MOMENTS] = {MOMENT_WORDS, 1, BW_FLOAT64,
                    .empty = {[BW_MIN_FIELD].real = INFINITY, [BW_MAX_FIELD].real = -INFINITY},
                    add_moments, merge_moments, read_moments},
    [BW_CO_MOMENTS] = {WORDS(co_moments), 2, BW_FLOAT64, .add = add_pairs, merge_co_moments,
                       read_correlation},
};
