/* Random tensors. Each value is a hash of the seed and its number, so threads cannot change it. */
#include <math.h>

#include "base/threads.h"
#include "ops/ops.h"

enum { VALUES_PER_TASK = 1 << 15 };

typedef struct job {
  const bw_tensor *t;
  uint64_t key, first;
  void (*draw)(const struct job *, int64_t i, uint64_t bits);
  double a, b;
  uint64_t low, span;
} job;

/* SplitMix64. */
static uint64_t hash(uint64_t key, uint64_t number) {
  uint64_t z = key + (number + 1) * 0x9e3779b97f4a7c15u;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
  z = (z ^ z >> 27) * 0x94d049bb133111ebu;
  return z ^ z >> 31;
}

static double below_one(uint64_t bits) { return (double)(int64_t)(bits >> 11) * 0x1p-53; }

/* Rounding to the dtype can leave [a, b), so such a value is drawn again. */
static void draw_uniform(const job *work, int64_t i, uint64_t bits) {
  double value = work->a;
  for (uint64_t attempt = 0; attempt < 64; bits = hash(bits, attempt++)) {
    double u = below_one(bits);
    value = bw_round_to(work->t->dtype, work->a * (1 - u) + work->b * u);
    if (value >= work->a && value < work->b) break;
    value = work->a;
  }
  bw_store_real(work->t->dtype, work->t->data, i, value);
}

/* Box and Muller's method. */
static void draw_normal(const job *work, int64_t i, uint64_t bits) {
  double radius = sqrt(-2 * log(1 - below_one(bits)));
  double angle = 2 * M_PI * below_one(hash(bits, 0));
  bw_store_real(work->t->dtype, work->t->data, i, work->a + work->b * radius * cos(angle));
}

/* Draws again from the last, partial multiple of the span, which would favour low values. */
static void draw_integer(const job *work, int64_t i, uint64_t bits) {
  for (uint64_t attempt = 0; bits - bits % work->span > -work->span;) bits = hash(bits, attempt++);
  bw_store_integer(work->t->dtype, work->t->data, i, (int64_t)(work->low + bits % work->span));
}

static void draw_piece(const void *context, int64_t start, int64_t end, int worker) {
  const job *work = context;
  for (int64_t i = start; i < end; i++)
    work->draw(work, i, hash(work->key, work->first + (uint64_t)i));
}

static bw_status draw_all(bw_random *random, job work) {
  BW_REQUIRE(work.t->device == BW_CPU && bw_is_contiguous(work.t),
             "the tensor must be contiguous and on the CPU");
  int64_t count = bw_numel(work.t);
  work.key = hash(random->seed, 0);
  work.first = random->drawn;
  bw_parallel(bw_workers_for(4 * count), count, VALUES_PER_TASK, draw_piece, &work);
  random->drawn += (uint64_t)count;
  return BW_OK;
}

static bw_status check_float(const bw_tensor *t) {
  BW_REQUIRE(bw_is_float(t->dtype), "dtype must be a float dtype, got %s", bw_dtype_name(t->dtype));
  return BW_OK;
}

bw_status bw_random_uniform(bw_random *random, const bw_tensor *t, double lo, double hi) {
  BW_TRY(check_float(t));
  BW_REQUIRE(isfinite(bw_round_to(t->dtype, lo)) && isfinite(bw_round_to(t->dtype, hi)) && lo <= hi,
             "lo and hi must be in order and finite in %s, got %s and %s", bw_dtype_name(t->dtype),
             bw_show_real(lo).text, bw_show_real(hi).text);
  return draw_all(random, (job){.t = t, .draw = draw_uniform, .a = lo, .b = hi});
}

bw_status bw_random_normal(bw_random *random, const bw_tensor *t, double mean, double sd) {
  BW_TRY(check_float(t));
  BW_REQUIRE(isfinite(mean), "mean must be finite, got %s", bw_show_real(mean).text);
  BW_REQUIRE(isfinite(sd) && sd >= 0, "sd must be finite and not negative, got %s",
             bw_show_real(sd).text);
  return draw_all(random, (job){.t = t, .draw = draw_normal, .a = mean, .b = sd});
}

bw_status bw_random_integers(bw_random *random, const bw_tensor *t, int64_t low, int64_t high) {
  BW_REQUIRE(low < high, "high must be above low, got %s and %s", bw_show_integer(high).text,
             bw_show_integer(low).text);
  bw_scalar least = bw_integer(low), greatest = bw_integer(high - 1);
  bool fits = t->dtype == BW_BOOL ? low >= 0 && high <= 2
                                  : bw_fits(&least, t->dtype) && bw_fits(&greatest, t->dtype);
  BW_REQUIRE(fits, "%s cannot hold every value from low %s up to high %s", bw_dtype_name(t->dtype),
             bw_show_integer(low).text, bw_show_integer(high).text);
  uint64_t span = (uint64_t)high - (uint64_t)low;
  return draw_all(random, (job){.t = t, .draw = draw_integer, .low = (uint64_t)low, .span = span});
}
