/* The kinds of aggregate. Unlike a histogram's table, which has an array for each field, the words
 * of a group's state lie together, so a row of a scattered group costs one cache miss. */
#pragma once

#include "groups/groups.h"
#include "tensor/element.h"

enum { BW_MOST_STATE_WORDS = 8 };

/* Some rows, and the numbers of their groups. */
typedef struct {
  int count;
  const uint32_t *groups;
  const bw_wide *x, *y;
} bw_grouped_rows;

/* At most so many of them, from `start`. */
static inline bw_grouped_rows bw_some_rows(bw_grouped_rows rows, int start, int most) {
  return (bw_grouped_rows){(int)bw_min(most, rows.count - start), rows.groups + start,
                           rows.x ? rows.x + start : NULL, rows.y ? rows.y + start : NULL};
}

typedef struct {
  int words, column_count;
  bw_dtype dtype;                                  /* of its columns */
  bw_wide empty[BW_MOST_STATE_WORDS];              /* a state's first word is its count */
  void (*add)(void *states, bw_grouped_rows rows); /* up to a BW_NUMBERING_BLOCK of them */
  void (*merge)(void *into, const void *from);
  /* Any statistic but the count. False if it does not fit int64. */
  bool (*read)(bw_wide *out, const void *state, bw_statistic statistic);
} bw_aggregate_kind;

/* By bw_aggregate. */
extern const bw_aggregate_kind bw_aggregate_kinds[BW_CO_MOMENTS + 1];

/* The states of some groups for one aggregate, by their numbers from 1. */
typedef struct {
  const bw_aggregate_kind *kind;
  bw_wide *words;
  int64_t count, room; /* both take in the unused state 0 */
} bw_states;

static inline bw_wide *bw_state(const bw_states *states, int64_t group) {
  return states->words + group * states->kind->words;
}

/* The first makes room for so many groups, and the second also gives each its state. */
bw_status bw_reserve_states(bw_states *states, int64_t groups);
bw_status bw_extend_states(bw_states *states, int64_t groups);
