/* What a bw_groups holds. */
#pragma once

#include "groups/aggregates.h"
#include "groups/tuples.h"

struct bw_groups {
  bw_tuples tuples;
  int aggregate_count;
  bw_states *states; /* by aggregate */
  bw_status failure; /* of a fill that has stopped halfway */
};

/* Arrays of states, one for each aggregate of the groups. Freeing allows NULL. */
bw_status bw_start_states(bw_states **states, const bw_groups *groups);
bw_status bw_extend_all_states(bw_states *states, const bw_groups *groups);
void bw_free_states(bw_states *states, const bw_groups *groups);
