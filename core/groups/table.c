/* Making groups, and moving their states between processes. */
#include "groups/table.h"

#include "base/memory.h"

bw_status bw_start_states(bw_states **states, const bw_groups *groups) {
  BW_TRY(bw_allocate((void **)states, (size_t)groups->aggregate_count * sizeof **states, true));
  for (int k = 0; k < groups->aggregate_count; k++) (*states)[k].kind = groups->states[k].kind;
  return BW_OK;
}

bw_status bw_extend_all_states(bw_states *states, const bw_groups *groups) {
  for (int k = 0; k < groups->aggregate_count; k++)
    BW_TRY(bw_extend_states(&states[k], bw_groups_count(groups)));
  return BW_OK;
}

void bw_free_states(bw_states *states, const bw_groups *groups) {
  for (int k = 0; states && k < groups->aggregate_count; k++) bw_free(states[k].words);
  bw_free(states);
}

static bw_status start(bw_groups *groups, const bw_key_type *keys, int key_count,
                       const bw_aggregate *aggregates) {
  BW_TRY(bw_start_tuples(&groups->tuples, keys, key_count));
  size_t bytes = (size_t)groups->aggregate_count * sizeof(bw_states);
  BW_TRY(bw_allocate((void **)&groups->states, bytes, true));
  for (int k = 0; k < groups->aggregate_count; k++)
    groups->states[k].kind = &bw_aggregate_kinds[aggregates[k]];
  return bw_extend_all_states(groups->states, groups);
}

bw_status bw_groups_new(bw_groups **out, const bw_key_type *keys, int key_count,
                        const bw_aggregate *aggregates, int aggregate_count) {
  bw_groups *groups;
  BW_TRY(bw_allocate((void **)&groups, sizeof *groups, true));
  groups->aggregate_count = aggregate_count;
  bw_status status = start(groups, keys, key_count, aggregates);
  if (status == BW_OK)
    *out = groups;
  else
    bw_groups_free(groups);
  return status;
}

void bw_groups_free(bw_groups *groups) {
  bw_free_tuples(&groups->tuples);
  bw_free_states(groups->states, groups);
  bw_free(groups);
}

int64_t bw_groups_count(const bw_groups *groups) { return groups->tuples.numbering.count; }

const bw_axis *bw_groups_dictionary(const bw_groups *groups, int key) {
  return groups->tuples.keys[key].texts;
}

bw_status bw_groups_states(bw_tensor *states, const bw_groups *groups, int aggregate) {
  const bw_states *own = &groups->states[aggregate];
  int64_t shape[] = {bw_groups_count(groups), own->kind->words};
  BW_TRY(bw_empty(states, 2, shape, BW_INT64, BW_CPU));
  if (shape[0] > 0)
    memcpy(states->data, bw_state(own, 1), (size_t)bw_numel(states) * sizeof(bw_wide));
  return BW_OK;
}

bw_status bw_groups_merge(bw_groups *groups, int aggregate, const bw_tensor *ids,
                          const bw_tensor *states) {
  const bw_states *own = &groups->states[aggregate];
  BW_REQUIRE(bw_numel(states) == bw_numel(ids) * own->kind->words,
             "every rank must ask for the same aggregates");
  for (int64_t i = 0; i < bw_numel(ids); i++)
    own->kind->merge(bw_state(own, ((const int32_t *)ids->data)[i] + 1),
                     (const bw_wide *)states->data + i * own->kind->words);
  return BW_OK;
}
