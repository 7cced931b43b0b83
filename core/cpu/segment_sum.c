/* Adding rows of values to the groups that their ids name.
 *
 * The rows are cut into slices by the shapes alone. Each slice has a table of its own, and those
 * are added in order, so threads do not change a bit. Where the slices are too few for the threads,
 * each is also cut into stripes, which own different parts of its table. */
#include "cpu/cpu.h"

/* Changing these changes the last bits of the sums. */
enum { MOST_SLICES = 64, ROWS_PER_GROUP = 32, LEAST_TERMS = 1 << 17, MOST_ENTRIES = 1 << 23 };

typedef struct {
  bw_segments whole;     /* with the result as its table, which the first slice uses */
  const bw_tensor *rows; /* or NULL for all */
  int64_t row_count, entries, slices, stripes;
  double *later_tables;
} job;

/* A stripe has some of the columns of ids, or if those are too few, some of the groups. */
static bw_segments part_of(const job *work, int64_t slice, int64_t stripe) {
  bw_segments part = work->whole;
  if (slice > 0) part.sums = work->later_tables + (slice - 1) * work->entries;
  bw_interval *divided = part.columns.end >= work->stripes ? &part.columns : &part.groups;
  int64_t count = divided->end;
  *divided = (bw_interval){count * stripe / work->stripes, count * (stripe + 1) / work->stripes};
  return part;
}

/* Leaves out the rows of other stripes, so that their values are never fetched. */
static int keep_own_rows(int64_t *own, const int64_t *rows, int n, const bw_segments *part) {
  const bw_tensor *ids = part->ids;
  int kept = 0;
  for (int i = 0; i < n; i++) {
    int64_t id = bw_load_integer(ids->dtype, ids->data, rows[i] * ids->strides[0]);
    own[kept] = rows[i];
    kept += (id >= part->groups.first) & (id < part->groups.end);
  }
  return kept;
}

static void add_part(const void *context, int64_t task, int64_t end_task, int worker) {
  const job *work = context;
  int64_t slice = task / work->stripes, length = bw_divide_up(work->row_count, work->slices);
  bw_segments part = part_of(work, slice, task % work->stripes);
  bool shares_rows = part.ids->shape[1] == 1 && work->stripes > 1;
  int64_t end = bw_min((slice + 1) * length, work->row_count);
  bw_block buffer;
  int64_t *listed = &buffer.values->integer;
  for (int64_t start = slice * length; start < end; start += BW_BLOCK) {
    int n = bw_block_length(start, end);
    for (int i = 0; !work->rows && i < n; i++) listed[i] = start + i;
    const int64_t *rows = work->rows ? bw_read(work->rows, start, n, BW_INT64, &buffer) : listed;
    if (shares_rows) n = keep_own_rows(listed, rows, n, &part);
    bw_cpu_kernels()->add_segments(&part, shares_rows ? listed : rows, n);
  }
}

static void add_later_tables(const void *context, int64_t start, int64_t end, int worker) {
  const job *work = context;
  double *sums = work->whole.sums + start;
  for (int64_t k = 0; k < work->slices - 1; k++)
    bw_cpu_kernels()->map(BW_ADD, BW_FLOAT64, sums, sums,
                          work->later_tables + k * work->entries + start, (int)(end - start),
                          &(bw_prefetch_queue){0});
}

bw_status bw_cpu_segment_sum(const bw_tensor *sums, const bw_tensor *values, const bw_tensor *ids,
                             const bw_tensor *rows) {
  int64_t groups = sums->shape[1], row_count = (rows ? rows : ids)->shape[0];
  job work = {{sums->data, groups, values, ids, {0, sums->shape[0]}, {0, groups}},
              rows,
              row_count,
              bw_numel(sums),
              .slices = 1};
  int64_t terms = bw_min(row_count, INT32_MAX) * (work.entries / groups);
  int64_t most = bw_min(bw_min(row_count / (ROWS_PER_GROUP * groups), terms / LEAST_TERMS),
                        bw_min(MOST_ENTRIES / work.entries, MOST_SLICES));
  while (2 * work.slices <= most) work.slices *= 2;
  int workers = bw_workers_for(terms);
  work.stripes = bw_divide_up(workers, work.slices);

  BW_SCRATCH(tables);
  if (work.slices > 1)
    BW_TRY(bw_allocate(&tables, (size_t)((work.slices - 1) * work.entries) * sizeof(double), true));
  work.later_tables = tables;
  bw_parallel(workers, work.slices * work.stripes, 1, add_part, &work);
  bw_parallel(bw_workers_for((work.slices - 1) * work.entries / 4), work.entries,
              4 * (int64_t)BW_BLOCK, add_later_tables, &work);
  return BW_OK;
}
