/* Grouping rows by their keys, and aggregating each group. lua/binwise/frame/ calls this, and it is
 * no part of the C interface. It runs on the CPU. */
#pragma once

#include "binwise.h"

#pragma GCC visibility push(default)

/* Groups are numbered from 0 as they are found. Neither that nor any sum depends on the threads. */
typedef struct bw_groups bw_groups;

/* The values of a key are int64, float64 or the int32 codes of text. */
typedef enum { BW_BY_INTEGERS, BW_BY_REALS, BW_BY_TEXT } bw_key_type;

/* What is kept for each group. All give the count of their values, which leaves out NaN. */
typedef enum {
  BW_ROW_COUNT,        /* takes no values */
  BW_INTEGER_SUM,      /* gives the sum and mean of int64 */
  BW_INTEGER_EXTREMES, /* gives their min and max */
  BW_REAL_SUM,         /* as those two, for float64 */
  BW_REAL_EXTREMES,
  BW_MOMENTS,    /* gives any statistic of float64 but the median */
  BW_CO_MOMENTS, /* takes two float64 columns, and gives their correlation as its mean */
} bw_aggregate;

/* The values of a key or an aggregate. What it does not take is NULL. */
typedef struct {
  const bw_expr *x, *y;
  const bw_expr *missing;    /* a bool, for rows that have no value; or NULL */
  const bw_axis *dictionary; /* of a text key, whose code -1 is missing */
} bw_group_column;

bw_status bw_groups_new(bw_groups **out, const bw_key_type *keys, int key_count,
                        const bw_aggregate *aggregates, int aggregate_count);
void bw_groups_free(bw_groups *groups);
int64_t bw_groups_count(const bw_groups *groups);

/* Finds the group of each of the `rows` that `where` chooses, and writes those as int32 to `ids`
 * unless that is NULL. `columns` has the keys, and if it `aggregates` then one for each aggregate.
 * After a failure, the groups can only be freed. */
bw_status bw_groups_fill(bw_tensor *ids, bw_groups *groups, const bw_group_column *columns,
                         bool aggregates, const bw_expr *where, int64_t rows);

/* ---- Reading. `order` is contiguous int64 that lists some groups, or NULL for all. ---- */

/* All groups in the order of their keys. Text goes by its bytes, and a missing value is last. */
bw_status bw_groups_order(bw_tensor *order, const bw_groups *groups);
/* A tensor for each key, and for each a bool one, which is empty unless an integer is missing. */
bw_status bw_groups_keys(bw_tensor *values, bw_tensor *missing, const bw_groups *groups,
                         const bw_tensor *order);
/* What the codes of a text key stand for. It may have values that no group has. */
const bw_axis *bw_groups_dictionary(const bw_groups *groups, int key);
/* Counts are int64, and so are the sums and extremes of integers. Variances have ddof 1. */
bw_status bw_groups_read(bw_tensor *out, const bw_groups *groups, int aggregate,
                         bw_statistic statistic, const bw_tensor *order);

/* ---- Joining the groups of several processes ---- */

/* All that an aggregate keeps, as int64 with a row for each group. */
bw_status bw_groups_states(bw_tensor *states, const bw_groups *groups, int aggregate);
/* Merges such rows into the groups that the int32 `ids` name. */
bw_status bw_groups_merge(bw_groups *groups, int aggregate, const bw_tensor *ids,
                          const bw_tensor *states);

/* ---- Quantiles by group. All tensors are contiguous. ---- */

/* Copies each float64 value that is not NaN to placed[cursors[id - first_id]++], if there is such
 * a cursor. The ids are int32, and the cursors int64. */
bw_status bw_place_by_group(const bw_tensor *placed, const bw_tensor *cursors,
                            const bw_tensor *values, const bw_tensor *ids, int64_t first_id);
/* Those of each group of placed values, as [quantiles, groups]. It may reorder a group's values. */
bw_status bw_group_quantiles(bw_tensor *out, const bw_tensor *placed, const bw_tensor *ends,
                             const bw_quantiles *wanted);

/* ---- Text ---- */

/* The bins of a category axis of text, as int64 in the order of their bytes. */
bw_status bw_text_order(bw_tensor *order, const bw_axis *dictionary);
/* What its texts take beyond the few bytes that every value does. */
int64_t bw_text_bytes(const bw_axis *dictionary);
/* A category axis of the bins of another that the contiguous int64 `bins` list. */
bw_status bw_take_categories(const bw_axis **out, const bw_axis *dictionary, const bw_tensor *bins);

#pragma GCC visibility pop
