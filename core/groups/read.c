/* The order of groups, and their keys and statistics as tensors. */
#include "base/memory.h"
#include "base/tasks.h"
#include "groups/table.h"

enum { GRAIN = 1 << 14, BLOCK = 512, PREFETCH_DISTANCE = 32 };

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

/* One word of the tuples of a block of those groups. Returns how many they are. */
static int fetch_words(uint64_t *restrict words, const reading *job, int word, int64_t start,
                       int64_t end) {
  const reading own = *job; /* a copy can stay in registers */
  const bw_numbering tuples = own.groups->tuples.numbering;
  int n = (int)bw_min(BLOCK, end - start);
  for (int i = 0; i < n; i++)
    words[i] = ((const uint64_t *)fetch(&own, start + i, tuples.entries, tuples.width))[word];
  return n;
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
  for (uint64_t words[BLOCK]; start < end; start += BLOCK) {
    int n = fetch_words(words, job, job->which, start, end);
    int64_t *restrict ranked = (int64_t *)job->results[tuples->key_count].data + start;
    memset(ranked, 0, (size_t)n * sizeof *ranked);
    for (int k = 0; k < tuples->key_count; k++) {
      bw_bit_field field = tuples->fields[k];
      const int64_t *ranks = job->results[k].data;
      for (int i = 0; field.word == job->which && i < n; i++)
        ranked[i] |= ranks[bw_code_in(words[i], field)] << field.shift;
    }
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
  int word = tuples->numbering.width - 1;
  do {
    run(rank_words,
        &(reading){groups, so_far.storage ? &so_far : NULL, ranks.tensors, .which = word});
    BW_LOCAL(by_word);
    BW_LOCAL(combined);
    BW_TRY(bw_argsort(&by_word, words, 0, false));
    if (so_far.storage) BW_TRY(bw_take(&combined, &so_far, &by_word, 0));
    bw_release(&so_far);
    bw_give(&so_far, combined.storage ? &combined : &by_word);
  } while (word-- > 0);
  return bw_give(order, &so_far);
}

/* ---- Keys ---- */

/* The results are the values of each key, and then where each is missing. */
static void decode_keys(const void *context, int64_t start, int64_t end, int worker) {
  const reading *job = context;
  const bw_tuples *tuples = &job->groups->tuples;
  for (uint64_t words[BLOCK]; start < end; start += BLOCK) {
    int n = 0;
    for (int k = 0; k < tuples->key_count; k++) {
      bw_bit_field field = tuples->fields[k];
      if (k == 0 || field.word != tuples->fields[k - 1].word)
        n = fetch_words(words, job, field.word, start, end);
      uint32_t codes[BLOCK];
      for (int i = 0; i < n; i++) codes[i] = bw_code_in(words[i], field);
      if (n > 0) bw_decode(bw_address(&job->results[k], start), &tuples->keys[k], codes, n);
      const bw_tensor *missing = &job->results[tuples->key_count + k];
      for (int i = 0; missing->shape[0] > 0 && i < n; i++)
        ((bool *)missing->data)[start + i] = codes[i] == BW_MISSING_CODE;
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
