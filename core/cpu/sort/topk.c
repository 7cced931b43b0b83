/* The k best of each line, which are those with the least keys.
 *
 * The keys are dealt into 2k or more lanes. The kth least of the lanes' minima is a bound that at
 * least k keys meet, and seldom many more. Only those are sorted. */
#include "cpu/sort/sort.h"

enum { SHORTEST_SLICE = 1 << 14, KEYS_PER_KEPT = 64 };

static bool find_bound(int64_t *bound, int64_t k, const int64_t *keys, int64_t length) {
  int64_t lanes = bw_divide_up(2 * k, BW_FEW_KEYS) * BW_FEW_KEYS;
  *bound = INT64_MAX;
  if (length < lanes) return true;
  BW_ROOM(minima, 2 * lanes);
  if (!minima) return false;
  int64_t *order = minima + lanes;
  bw_cpu_kernels()->lane_minima(minima, lanes, keys, length / lanes);
  if (!bw_argsort_line(order, (bw_line){BW_INT64, minima, lanes}, false)) return false;
  *bound = minima[order[k - 1]];
  return true;
}

static bool best_of_slice(int64_t *best, int64_t k, const bw_keys *slice) {
  int64_t length = slice->line.length, bound;
  if (length <= BW_FEW_KEYS) {
    int64_t order[BW_FEW_KEYS];
    if (!bw_argsort_line(order, slice->line, slice->flip != 0)) return false;
    for (int64_t i = 0; i < k; i++) best[i] = order[i];
    return true;
  }
  BW_ROOM(keys, length);
  BW_ROOM(candidates, length);
  if (!keys || !candidates) return false;
  bw_copy_keys(keys, slice, 0, length);
  if (!find_bound(&bound, k, keys, length)) return false;

  int64_t count = 0;
#pragma GCC unroll 4
  for (int64_t i = 0; i < length; i++) {
    candidates[count] = i;
    count += keys[i] <= bound;
  }
  for (int64_t i = 0; i < count; i++) keys[i] = keys[candidates[i]];
  BW_ROOM(order, count);
  if (!order || !bw_argsort_line(order, (bw_line){BW_INT64, keys, count}, false)) return false;
  for (int64_t i = 0; i < k; i++) best[i] = candidates[order[i]];
  return true;
}

/* A long line is cut into slices that fit the cache. The best of each go on to another round. */
typedef struct {
  const bw_keys *keys;
  int64_t k, slices;
  int64_t *winners, *winning_keys; /* [slices][k] */
} round_job;

static bool select_in_slice(const void *context, int64_t number) {
  const round_job *round = context;
  bw_line line = round->keys->line;
  int64_t length = line.length / round->slices, start = number * length;
  if (number == round->slices - 1) length = line.length - start;
  bw_keys slice = {bw_part_of(line, start, length), round->keys->flip, NULL};
  if (!best_of_slice(round->winners + number * round->k, round->k, &slice)) return false;
  for (int64_t i = number * round->k; i < (number + 1) * round->k; i++) {
    round->winners[i] += start;
    round->winning_keys[i] = bw_load_key(line.dtype, line.data, round->winners[i]) ^ slice.flip;
  }
  return true;
}

static bool find_best(int64_t *best, int64_t k, const bw_keys *keys);

static bool best_of_slices(int64_t *best, int64_t k, const bw_keys *keys, int64_t slices) {
  BW_ROOM(winners, 2 * slices * k);
  if (!winners) return false;
  round_job round = {keys, k, slices, winners, winners + slices * k};
  bw_keys next_round = bw_plain_keys(round.winning_keys, slices * k);
  if (!bw_run_tasks(bw_workers_for(keys->line.length), slices, 1, select_in_slice, &round) ||
      !find_best(best, k, &next_round))
    return false;
  for (int64_t i = 0; i < k; i++) best[i] = winners[best[i]];
  return true;
}

static bool find_best(int64_t *best, int64_t k, const bw_keys *keys) {
  int64_t slices = keys->line.length / bw_max(SHORTEST_SLICE, KEYS_PER_KEPT * k);
  return slices < 2 ? best_of_slice(best, k, keys) : best_of_slices(best, k, keys, slices);
}

typedef struct {
  const bw_tensor *values, *offsets;
  bool largest;
} job;

static bool top_of_line(const void *context, int64_t number, bw_line line) {
  const job *work = context;
  int64_t k = work->values->shape[work->values->ndim - 1];
  int64_t *best = (int64_t *)work->offsets->data + number * k;
  bw_keys keys = bw_keys_of(line, work->largest);
  if (!find_best(best, k, &keys)) return false;
  bw_dtype bits = bw_bits_dtype(line.dtype);
  void *values = bw_address(work->values, number * k);
  for (int64_t i = 0; i < k; i++)
    bw_store_integer(bits, values, i, bw_load_integer(bits, line.data, best[i]));
  return true;
}

bw_status bw_cpu_topk(const bw_tensor *values, const bw_tensor *offsets, const bw_tensor *x,
                      bool largest) {
  return bw_for_each_line(x, top_of_line, &(job){values, offsets, largest});
}
