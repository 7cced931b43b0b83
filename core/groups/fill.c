/* Filling groups, in rounds of three steps.
 *
 * 1. Threads take the slices of a pass, and find the groups of batch after batch. While the groups
 *    are few, each slice adds its rows to states of its own. Otherwise, or if it has met a new
 *    group, it stops, and its batch waits.
 * 2. One thread adds the new groups of the waiting batches.
 * 3. Threads add those batches to the shared states. Each has its own stripe of the groups.
 *
 * At the end the slices' states are merged in order. What is added to what, and in which order,
 * depends only on the rows, so sums have the same bits on any number of threads. */
#include "base/memory.h"
#include "base/tasks.h"
#include "expr/pass.h"
#include "groups/table.h"
#include "tensor/scalar.h"

enum { BLOCK = BW_NUMBERING_BLOCK, MOST_PRIVATE_BYTES = 64 << 20, ROWS_PER_PRIVATE_STATE = 16 };
/* Longer slices have fewer states to empty and merge, and longer batches make fewer rounds.
 * Changing these changes the last bits of sums. */
enum { USUAL_SLICES = 16, LONG_SLICE = 1 << 20, LONG_BATCH = 1 << 15, FEW_COLUMNS = 8 };
enum { LEAST_ROWS_TO_JUDGE = 1 << 16, MOST_GROWTH_AHEAD = 16 };
enum { FETCHED_ROWS = 32, MOST_CACHED_BYTES = 1 << 19 };

/* The numbers of the outputs of one bw_group_column, or BW_NONE. */
typedef struct {
  int x, y, missing;
} input;

typedef struct {
  bw_batches batches;
  int64_t rows;        /* that the filter has chosen in the present batch */
  uint32_t *groups;    /* of those */
  bw_key_values *keys; /* likewise */
  bool waits, has_unknown;
  int64_t rows_done;
  bw_states *states;
} slice;

typedef struct {
  bw_groups *groups;
  int aggregate_count; /* 0 if the rows are only numbered */
  bw_pass pass;
  bw_builder builder;
  bw_output *outputs;
  input *inputs; /* of the keys, and then of the aggregates */
  int32_t *ids;  /* or NULL */
  bool has_private_states;
  bool expects_new_groups; /* in nearly every row, so that looking them up first would be wasted */
  int stripes;
  slice slices[BW_MOST_PASS_SLICES];
} filling;

static void free_filling(filling *all) {
  for (int64_t s = 0; s < all->pass.slices; s++) {
    if (all->slices[s].batches.pass) bw_free_batches(&all->slices[s].batches);
    bw_free(all->slices[s].groups);
    bw_free(all->slices[s].keys);
    bw_free_states(all->slices[s].states, all->groups);
  }
  bw_free_pass(&all->pass);
  bw_release_built(&all->builder);
  bw_free(all->outputs);
  bw_free(all->inputs);
}

/* ---- Adding the rows of a batch ---- */

static const void *values_of(const filling *all, const slice *own, int output) {
  return output == BW_NONE ? NULL : own->batches.batch.columns[all->outputs[output].column].data;
}

/* The groups from `first` up to `end`. */
typedef struct {
  uint32_t first, end;
} stripe;

static stripe stripe_of(const filling *all, int64_t number, int64_t count) {
  int64_t groups = bw_groups_count(all->groups);
  return (stripe){(uint32_t)(1 + groups * number / count),
                  (uint32_t)(1 + groups * (number + 1) / count)};
}

/* States that do not fit the cache are fetched for some rows while the rows before them are added.
 */
static void add_rows(const bw_states *states, bw_grouped_rows rows) {
  if (states->count * states->kind->words * (int64_t)sizeof(bw_wide) <= MOST_CACHED_BYTES) {
    states->kind->add(states->words, rows);
    return;
  }
  for (int start = 0, fetched = 0; start < rows.count; start += FETCHED_ROWS) {
    for (; fetched < bw_min(start + 2 * FETCHED_ROWS, rows.count); fetched++)
      __builtin_prefetch(bw_state(states, rows.groups[fetched]));
    states->kind->add(states->words, bw_some_rows(rows, start, FETCHED_ROWS));
  }
}

static void add_chosen_rows(const bw_states *states, bw_grouped_rows rows, const bool *missing,
                            stripe chosen) {
  uint32_t groups[BLOCK];
  int offsets[BLOCK], n = 0;
  for (int i = 0; i < rows.count; i++) {
    offsets[n] = i, groups[n] = rows.groups[i];
    n += (groups[n] - chosen.first < chosen.end - chosen.first) & !(missing && missing[i]);
  }
  bw_wide x[BLOCK], y[BLOCK];
  for (int i = 0; rows.x && i < n; i++) x[i] = rows.x[offsets[i]];
  for (int i = 0; rows.y && i < n; i++) y[i] = rows.y[offsets[i]];
  add_rows(states, (bw_grouped_rows){n, groups, x, y});
}

static void add_batch(const bw_states *states, const filling *all, const slice *own, int aggregate,
                      stripe chosen) {
  input columns = all->inputs[all->groups->tuples.key_count + aggregate];
  bw_grouped_rows batch = {(int)own->rows, own->groups, values_of(all, own, columns.x),
                           values_of(all, own, columns.y)};
  const bool *missing = values_of(all, own, columns.missing);
  bool takes_all = !missing && chosen.end - chosen.first == bw_groups_count(all->groups);
  for (int start = 0; start < batch.count; start += BLOCK) {
    bw_grouped_rows rows = bw_some_rows(batch, start, BLOCK);
    if (takes_all)
      add_rows(&states[aggregate], rows);
    else
      add_chosen_rows(&states[aggregate], rows, missing ? missing + start : NULL, chosen);
  }
}

static void finish_batch(const filling *all, slice *own) {
  int64_t start = (own - all->slices) * all->pass.slice_length + own->rows_done;
  for (int64_t i = 0; all->ids && i < own->rows; i++)
    all->ids[start + i] = (int32_t)own->groups[i] - 1;
  own->rows_done += own->rows;
  own->waits = false;
}

/* ---- The steps ---- */

static bw_status find_groups_of_batch(const filling *all, slice *own) {
  const bw_tuples *tuples = &all->groups->tuples;
  BW_TRY(bw_next_batch(&own->batches));
  own->rows = own->batches.batch.columns[all->outputs[0].column].shape[0];
  for (int k = 0; k < tuples->key_count; k++)
    own->keys[k] = (bw_key_values){values_of(all, own, all->inputs[k].x),
                                   values_of(all, own, all->inputs[k].missing)};
  if (all->expects_new_groups) {
    memset(own->groups, BW_UNKNOWN, (size_t)own->rows * sizeof *own->groups);
    own->has_unknown = true;
    return BW_OK;
  }
  return bw_find_groups(own->groups, &own->has_unknown, tuples, own->keys, own->rows);
}

static bw_status run_slice(const void *context, int64_t number) {
  const filling *all = context;
  slice *own = (slice *)&all->slices[number];
  if (own->waits) finish_batch(all, own);
  while (bw_has_next_batch(&own->batches)) {
    BW_TRY(find_groups_of_batch(all, own));
    own->waits = own->has_unknown || (all->aggregate_count > 0 && !all->has_private_states);
    if (own->waits) break;
    if (all->aggregate_count > 0) BW_TRY(bw_extend_all_states(own->states, all->groups));
    for (int k = 0; k < all->aggregate_count; k++)
      add_batch(own->states, all, own, k, stripe_of(all, 0, 1));
    finish_batch(all, own);
  }
  return BW_OK;
}

static void add_waiting_batches(const void *context, int64_t task, int64_t next, int worker) {
  const filling *all = context;
  for (const slice *own = all->slices; own < all->slices + all->pass.slices; own++)
    if (own->waits)
      add_batch(all->groups->states, all, own, (int)(task / all->stripes),
                stripe_of(all, task % all->stripes, all->stripes));
}

static void merge_private_states(const void *context, int64_t task, int64_t next, int worker) {
  const filling *all = context;
  const bw_states *into = &all->groups->states[task / all->stripes];
  stripe chosen = stripe_of(all, task % all->stripes, all->stripes);
  for (const slice *own = all->slices; own < all->slices + all->pass.slices; own++) {
    const bw_states *from = &own->states[task / all->stripes];
    for (int64_t group = chosen.first; group < bw_min(chosen.end, from->count); group++)
      into->kind->merge(bw_state(into, group), bw_state(from, group));
  }
}

/* A task is one stripe of one aggregate. */
static void share_states(filling *all, int64_t work, bw_piece *task) {
  int workers = bw_workers_for(work * all->aggregate_count);
  all->stripes = (int)bw_divide_up(workers, bw_max(all->aggregate_count, 1));
  bw_parallel(workers, (int64_t)all->aggregate_count * all->stripes, 1, task, all);
}

static bool are_groups_few(const filling *all) {
  int64_t groups = bw_groups_count(all->groups), words = 0;
  for (int k = 0; k < all->aggregate_count; k++) words += all->groups->states[k].kind->words;
  return groups * ROWS_PER_PRIVATE_STATE <= bw_min(all->pass.slice_length, all->pass.rows) &&
         groups * words * all->pass.slices * (int64_t)sizeof(bw_wide) <= MOST_PRIVATE_BYTES;
}

/* If nearly every row of a round has had a new group, the rows that are left probably will too. */
static bw_status judge_growth(filling *all, int64_t rows, int64_t new_groups) {
  all->expects_new_groups = rows >= LEAST_ROWS_TO_JUDGE && 16 * new_groups > 15 * rows;
  if (!all->expects_new_groups) return BW_OK;
  int64_t groups = bw_groups_count(all->groups), left = 0;
  for (const slice *own = all->slices; own < all->slices + all->pass.slices; own++)
    left += own->batches.end - own->batches.next_row;
  if (left > MOST_GROWTH_AHEAD * groups) return BW_OK;
  for (int k = 0; k < all->aggregate_count; k++)
    BW_TRY(bw_reserve_states(&all->groups->states[k], groups + left));
  return bw_reserve_numbers(&all->groups->tuples.numbering, left);
}

/* Takes the first so many slices, and says how many rows waited. */
static bw_status run_round(int64_t *waiting, filling *all, int64_t slices) {
  all->has_private_states = are_groups_few(all);
  BW_TRY(bw_try_tasks(all->pass.workers, slices, 1, run_slice, all));
  int64_t groups_before = bw_groups_count(all->groups);
  *waiting = 0;
  for (slice *own = all->slices; own < all->slices + slices; own++) {
    if (own->waits && own->has_unknown)
      BW_TRY(bw_add_groups(own->groups, &all->groups->tuples, own->keys, own->rows));
    *waiting += own->waits ? own->rows + 1 : 0; /* a batch can wait with no rows */
  }
  BW_TRY(judge_growth(all, *waiting, bw_groups_count(all->groups) - groups_before));
  BW_TRY(bw_extend_all_states(all->groups->states, all->groups));
  if (*waiting > 0) share_states(all, *waiting, add_waiting_batches);
  return BW_OK;
}

static bw_status run_rounds(filling *all) {
  int64_t waiting;
  /* The first batch alone finds most groups, for which every slice would otherwise wait. */
  if (bw_groups_count(all->groups) == 0) BW_TRY(run_round(&waiting, all, 1));
  do BW_TRY(run_round(&waiting, all, all->pass.slices));
  while (waiting > 0);
  int64_t private_states = 0;
  for (int64_t s = 0; all->aggregate_count > 0 && s < all->pass.slices; s++)
    private_states += all->slices[s].states[0].count;
  share_states(all, 4 * private_states, merge_private_states);
  return BW_OK;
}

/* ---- Preparing ---- */

static bw_status add_output(int *number, filling *all, int *count, const bw_expr *e, bw_dtype dtype,
                            const bw_expr *where) {
  *number = e ? *count : BW_NONE;
  if (!e) return BW_OK;
  BW_REQUIRE(e->outline.dtype == dtype && e->outline.device == BW_CPU,
             "a column of groups must be %s on the CPU", bw_dtype_name(dtype));
  all->outputs[(*count)++] = (bw_output){e, .where = where};
  return BW_OK;
}

static bw_status plan(filling *all, const bw_group_column *columns, const bw_expr *where,
                      int64_t rows) {
  bw_tuples *tuples = &all->groups->tuples;
  int column_count = tuples->key_count + all->aggregate_count, count = 0;
  BW_TRY(bw_allocate((void **)&all->inputs, (size_t)column_count * sizeof(input), false));
  BW_TRY(bw_allocate((void **)&all->outputs, (size_t)(3 * column_count + 1) * sizeof(bw_output),
                     false));
  for (int k = 0; k < column_count; k++) {
    bw_key *key = k < tuples->key_count ? &tuples->keys[k] : NULL;
    bw_dtype dtype =
        key ? bw_key_dtype(key) : all->groups->states[k - tuples->key_count].kind->dtype;
    if (key && key->type == BW_BY_TEXT) BW_TRY(bw_use_dictionary(key, columns[k].dictionary));
    BW_TRY(add_output(&all->inputs[k].x, all, &count, columns[k].x, dtype, where));
    BW_TRY(add_output(&all->inputs[k].y, all, &count, columns[k].y, dtype, where));
    BW_TRY(add_output(&all->inputs[k].missing, all, &count, columns[k].missing, BW_BOOL, where));
  }
  BW_TRY(bw_fit_codes(tuples));

  /* A batch has as many rows as its first column, so there must be one. */
  if (count == 0)
    all->outputs[count++] =
        (bw_output){bw_build_number(&all->builder, bw_integer(0)), .where = where};
  BW_TRY(all->builder.status);
  bw_tensor outline = bw_host_view(NULL, BW_BOOL, rows);
  BW_TRY(bw_plan_pass(&all->pass, &outline, all->outputs, count));
  bw_lengthen(&all->pass, count <= FEW_COLUMNS ? LONG_BATCH : 1,
              bw_min(bw_divide_up(rows, USUAL_SLICES), LONG_SLICE));
  return BW_OK;
}

static bw_status start_slices(filling *all) {
  size_t batch_length = (size_t)bw_min(all->pass.batch_length, all->pass.rows);
  for (int64_t s = 0; s < all->pass.slices; s++) {
    slice *own = &all->slices[s];
    own->batches = bw_batches_of(&all->pass, s);
    BW_TRY(bw_allocate((void **)&own->groups, batch_length * sizeof *own->groups, false));
    BW_TRY(bw_allocate((void **)&own->keys,
                       (size_t)all->groups->tuples.key_count * sizeof *own->keys, false));
    BW_TRY(bw_start_states(&own->states, all->groups));
  }
  return BW_OK;
}

/* Each slice has written its ids from its own first row, and a filter leaves gaps between them. */
static void close_gaps(bw_tensor *ids, const filling *all) {
  int64_t length = 0;
  for (int64_t s = 0; s < all->pass.slices; length += all->slices[s++].rows_done)
    if (length < s * all->pass.slice_length)
      memmove(all->ids + length, all->ids + s * all->pass.slice_length,
              (size_t)all->slices[s].rows_done * sizeof *all->ids);
  bw_narrow(ids, 0, 0, length);
}

static bw_status fill(bw_tensor *ids, filling *all, const bw_group_column *columns,
                      const bw_expr *where, int64_t rows) {
  BW_LOCAL(found);
  if (ids) BW_TRY(bw_empty(&found, 1, &rows, BW_INT32, BW_CPU));
  all->ids = ids ? found.data : NULL;
  BW_TRY(plan(all, columns, where, rows));
  BW_TRY(start_slices(all));
  if (rows > 0) BW_TRY(run_rounds(all));
  if (!ids) return BW_OK;
  close_gaps(&found, all);
  return bw_give(ids, &found);
}

bw_status bw_groups_fill(bw_tensor *ids, bw_groups *groups, const bw_group_column *columns,
                         bool aggregates, const bw_expr *where, int64_t rows) {
  if (groups->failure) return groups->failure; /* so that trying again cannot add a row twice */
  __attribute__((cleanup(free_filling)))
  filling all = {.groups = groups, .aggregate_count = aggregates ? groups->aggregate_count : 0};
  groups->failure = fill(ids, &all, columns, where, rows);
  return groups->failure;
}
