/* The order of groups, and their keys and statistics as tensors. */
#include "base/memory.h"
#include "base/tasks.h"
#include "groups/table.h"

enum { GRAIN = 1 << 14, PREFETCH_DISTANCE = 16 };

/* Some groups, and what is being read of them. */
typedef struct {
  const bw_groups *groups;
  const bw_tensor *order; /* or NULL */
  bw_tensor *results;
  int which;
  bw_statistic statistic;
} reading;

static int64_t length_of(const reading *job) {
  return job->order ? job->order->shape[0] : bw_groups_count(job->groups);
}

/* The ith of those groups, from an array of `width` words for each. */
BW_INLINE const void *fetch(const reading *job, int64_t i, const void *words, int width) {
  const uint64_t *first = (const uint64_t *)words + width;
  if (!job->order) return first + i * width;
  const int64_t *order = job->order->data;
  if (i + PREFETCH_DISTANCE < job->order->shape[0])
    __builtin_prefetch(first + order[i + PREFETCH_DISTANCE] * width);
  return first + order[i] * width;
}

BW_INLINE const uint64_t *fetch_tuple(const reading *job, int64_t i) {
  const bw_numbering *tuples = &job->groups->tuples.numbering;
  return fetch(job, i, tuples->entries, tuples->width);
}

static void run(bw_piece *piece, const reading *job) {
  bw_parallel(bw_workers_for(4 * length_of(job)), length_of(job), GRAIN, piece, job);
}

typedef struct {
  bw_tensor *tensors;
  int count;
} tensor_array;

static void free_array(tensor_array *array) {
  for (int k = 0; array->tensors && k < array->count; k++) bw_release(&array->tensors[k]);
  bw_free(array->tensors);
}

#define LOCAL_TENSORS(name, how_many)                                                              \
  __attribute__((cleanup(free_array))) tensor_array name = {.count = (how_many)};                  \
  BW_TRY(bw_allocate((void **)&(name).tensors, (size_t)(name).count * sizeof(bw_tensor), true))

/* ---- Order. With ranks in place of its codes, a tuple sorts as its keys do. ---- */

/* The results are the ranks of each key's codes, and then the word `which` of each tuple. */
static void rank_words(const void *context, int64_t start, int64_t end, int worker) {
  const reading *job = context;
  const bw_tuples *tuples = &job->groups->tuples;
  for (int64_t i = start; i < end; i++) {
    const uint64_t *tuple = fetch_tuple(job, i);
    int64_t word = 0;
    for (int k = 0; k < tuples->key_count; k++) {
      bw_bit_field field = tuples->fields[k];
      if (field.word == job->which)
        word |= ((const int64_t *)job->results[k].data)[bw_code_in(tuple, field)] << field.shift;
    }
    ((int64_t *)job->results[tuples->key_count].data)[i] = word;
  }
}

bw_status bw_groups_order(bw_tensor *order, const bw_groups *groups) {
  const bw_tuples *tuples = &groups->tuples;
  LOCAL_TENSORS(ranks, tuples->key_count + 1);
  for (int k = 0; k < tuples->key_count; k++)
    BW_TRY(bw_rank_codes(&ranks.tensors[k], &tuples->keys[k]));
  bw_tensor *words = &ranks.tensors[tuples->key_count];
  BW_TRY(bw_empty(words, 1, &tuples->numbering.count, BW_INT64, BW_CPU));

  /* Stable sorts, from the last word to the first. */
  BW_LOCAL(so_far);
  for (int word = tuples->numbering.width - 1; word >= 0; word--) {
    run(rank_words,
        &(reading){groups, so_far.storage ? &so_far : NULL, ranks.tensors, .which = word});
    BW_LOCAL(by_word);
    BW_LOCAL(combined);
    BW_TRY(bw_argsort(&by_word, words, 0, false));
    if (so_far.storage) BW_TRY(bw_take(&combined, &so_far, &by_word, 0));
    bw_release(&so_far);
    bw_give(&so_far, combined.storage ? &combined : &by_word);
  }
  return bw_give(order, &so_far);
}

/* ---- Keys ---- */

/* The results are the values of each key, and then where each is missing. */
static void decode_keys(const void *context, int64_t start, int64_t end, int worker) {
  const reading *job = context;
  const bw_tuples *tuples = &job->groups->tuples;
  for (int64_t i = start; i < end; i++) {
    const uint64_t *tuple = fetch_tuple(job, i);
    for (int k = 0; k < tuples->key_count; k++) {
      uint32_t code = bw_code_in(tuple, tuples->fields[k]);
      bw_decode(job->results[k].data, i, &tuples->keys[k], code);
      const bw_tensor *missing = &job->results[tuples->key_count + k];
      if (missing->shape[0] > 0) ((bool *)missing->data)[i] = code == BW_MISSING_CODE;
    }
  }
}

bw_status bw_groups_keys(bw_tensor *values, bw_tensor *missing, const bw_groups *groups,
                         const bw_tensor *order) {
  int count = groups->tuples.key_count;
  LOCAL_TENSORS(found, 2 * count);
  reading job = {groups, order, .results = found.tensors};
  for (int k = 0; k < count; k++) {
    const bw_key *key = &groups->tuples.keys[k];
    int64_t length = length_of(&job), mask_length = key->lacks_integers ? length : 0;
    BW_TRY(bw_empty(&found.tensors[k], 1, &length, bw_key_dtype(key), BW_CPU));
    BW_TRY(bw_empty(&found.tensors[count + k], 1, &mask_length, BW_BOOL, BW_CPU));
  }
  run(decode_keys, &job);
  for (int k = 0; k < count; k++) {
    bw_give(&values[k], &found.tensors[k]);
    bw_give(&missing[k], &found.tensors[count + k]);
  }
  return BW_OK;
}

/* ---- Statistics ---- */

static bool read_statistics(const void *context, int64_t piece) {
  const reading *job = context;
  const bw_states *states = &job->groups->states[job->which];
  bw_wide *out = job->results->data;
  for (int64_t i = piece * GRAIN; i < bw_min((piece + 1) * GRAIN, length_of(job)); i++) {
    const bw_wide *state = fetch(job, i, states->words, states->kind->words);
    if (job->statistic == BW_STATISTIC_COUNT)
      out[i] = *state;
    else if (!states->kind->read(&out[i], state, job->statistic))
      return false;
  }
  return true;
}

bw_status bw_groups_read(bw_tensor *out, const bw_groups *groups, int aggregate,
                         bw_statistic statistic, const bw_tensor *order) {
  BW_LOCAL(found);
  reading job = {groups, order, &found, aggregate, statistic};
  int64_t length = length_of(&job);
  bw_dtype dtype = statistic == BW_STATISTIC_COUNT  ? BW_INT64
                   : statistic == BW_STATISTIC_MEAN ? BW_FLOAT64
                                                    : groups->states[aggregate].kind->dtype;
  BW_TRY(bw_empty(&found, 1, &length, dtype, BW_CPU));
  BW_REQUIRE(bw_run_tasks(bw_workers_for(4 * length), bw_divide_up(length, GRAIN), 1,
                          read_statistics, &job),
             "a sum of integers would pass what int64 holds; cast them to float64");
  return bw_give(out, &found);
}
