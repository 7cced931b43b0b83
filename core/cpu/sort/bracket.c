#include "cpu/sort/bracket.h"

#include <stdatomic.h>

#include "cpu/sort/sort.h"

enum { SHORTEST_LINE = 1 << 14, MOST_SAMPLES = 1 << 15, VALUES_PER_SAMPLE = 32 };
enum { STANDARD_ERRORS = 4, VALUES_PER_KEPT = 4 };

typedef struct {
  bw_tensor x;
  double lo, hi;
  double *inside;
  int64_t capacity;
  atomic_int_least64_t length, below, nans;
} pass;

/* One value from each of `count` equal parts, less any NaN. Its place in the part goes by Fibonacci
 * hashing, so that data with a period is sampled fairly. Returns how many there are. */
static int64_t take_sample(double *sample, int64_t count, bw_line line) {
  int64_t part = line.length / count, taken = 0;
  for (int64_t i = 0; i < count; i++) {
    int64_t place = (int64_t)(((uint64_t)i * 0x9e3779b97f4a7c15 >> 32) * (uint64_t)part >> 32);
    sample[i] = bw_load_real(line.dtype, line.data, i * line.length / count + place);
  }
  for (int64_t i = 0; i < count; i++)
    if (!isnan(sample[i])) sample[taken++] = sample[i];
  return taken;
}

static bool find_ends(pass *work, bw_line line, double q) {
  int64_t count = bw_min(line.length / VALUES_PER_SAMPLE, MOST_SAMPLES);
  BW_SCRATCH(sample);
  sample = bw_try_allocate((size_t)count * sizeof(double), false);
  if (!sample) return false;
  bw_keys keys = {.line = {BW_FLOAT64, sample, take_sample(sample, count, line)}};
  if (keys.line.length == 0) return false;

  double n = (double)keys.line.length, margin = STANDARD_ERRORS * (sqrt(n * q * (1 - q)) + 1);
  int64_t first = (int64_t)floor(n * q - margin), last = (int64_t)ceil(n * q + margin);
  int64_t ends[] = {bw_max(first, 0), bw_min(last, keys.line.length - 1)};
  if (!bw_select_keys(ends, 2, keys.line, bw_range_of_keys(&keys))) return false;
  work->lo = first < 0 ? -INFINITY : bw_real_of_key(BW_FLOAT64, ends[0]);
  work->hi = last >= keys.line.length ? INFINITY : bw_real_of_key(BW_FLOAT64, ends[1]);
  return true;
}

static bool keep(pass *work, const double *values, int count) {
  int64_t place = atomic_fetch_add(&work->length, count);
  if (place + count > work->capacity) return false;
  memcpy(work->inside + place, values, (size_t)count * sizeof *values);
  return true;
}

static bool scan_piece(const void *context, int64_t number) {
  pass *work = (pass *)context;
  int64_t start = number * BW_GRAIN, end = bw_min(start + BW_GRAIN, work->x.shape[0]);
  int64_t below = 0, nans = 0;
  bw_block buffer;
  double kept[2 * BW_BLOCK];
  int count = 0;
  for (; start < end; start += BW_BLOCK) {
    int n = bw_block_length(start, end), i = count;
    const double *values = bw_read(&work->x, start, n, BW_FLOAT64, &buffer);
    int with_nans = count + bw_cpu_kernels()->keep_inside(kept + count, &below, values, n, work->lo,
                                                          work->hi, bw_look_ahead(&work->x, start));
    for (; i < with_nans; i++) {
      kept[count] = kept[i];
      count += !isnan(kept[i]);
    }
    nans += with_nans - count;
    if (count <= BW_BLOCK) continue;
    if (!keep(work, kept, count)) return false;
    count = 0;
  }
  work->below += below;
  work->nans += nans;
  return keep(work, kept, count);
}

bool bw_bracket_quantile(bw_bracket *bracket, bw_line line, double q) {
  if (line.length < SHORTEST_LINE) return false;
  pass work = {.x = bw_view_of(line), .capacity = line.length / VALUES_PER_KEPT};
  if (!find_ends(&work, line, q)) return false;
  work.inside = bw_try_allocate((size_t)work.capacity * sizeof(double), false);
  if (work.inside && bw_run_tasks(bw_workers_for(line.length), bw_divide_up(line.length, BW_GRAIN),
                                  1, scan_piece, &work)) {
    *bracket = (bw_bracket){work.inside, work.length, work.below, work.nans};
    return true;
  }
  bw_free(work.inside);
  return false;
}
