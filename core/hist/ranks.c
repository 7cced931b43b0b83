#include "hist/ranks.h"

#include "base/memory.h"
#include "hist/hist.h"

enum { SLOTS_PER_CHECKPOINT = 32, FEW_SLOTS = 256 };

static int64_t ranked_slots(const bw_ranks *ranks) { return ranks->slots.shape[0] - 1; }

/* Finds the total, and fills in as many checkpoints as `count` says. */
static void add_up(bw_ranks *ranks) {
  bw_checkpoint now = {0, -INFINITY};
  for (int64_t slot = 0; slot < ranked_slots(ranks); slot++) {
    if (slot % SLOTS_PER_CHECKPOINT == 0 && slot / SLOTS_PER_CHECKPOINT < ranks->count)
      ranks->checkpoints[slot / SLOTS_PER_CHECKPOINT] = now;
    long double amount = bw_amount_in(ranks, slot);
    now.before += amount;
    if (ranks->count > 0 && amount > 0 && now.before > now.peak) now.peak = now.before;
  }
  ranks->total = now.before > 0 && (double)now.before < INFINITY ? now.before : NAN;
}

/* Without memory for checkpoints, look-ups add from the first slot. */
void bw_renew_ranks(const bw_hist *h) {
  bw_ranks *ranks = h->ranks;
  bw_release(&ranks->slots);
  int64_t slots = h->axis_count == 1 && h->axes[0]->kind->edge ? h->table.first.shape[0] : 0;
  int64_t needed = slots > FEW_SLOTS ? bw_divide_up(slots, SLOTS_PER_CHECKPOINT) : 0;
  if (needed <= ranks->capacity) return;
  needed += ranks->capacity / 2; /* for an axis that keeps growing */
  bw_free(ranks->checkpoints);
  ranks->checkpoints = bw_try_allocate((size_t)needed * sizeof(bw_checkpoint), false);
  ranks->capacity = ranks->checkpoints ? needed : 0;
}

void bw_free_ranks(bw_ranks *ranks) {
  bw_release(&ranks->slots);
  bw_free(ranks->checkpoints);
}

bw_status bw_take_ranks(bw_taken_ranks *taken, const bw_hist *h) {
  bw_ranks *ranks = h->ranks;
  if (__atomic_exchange_n(&ranks->is_taken, true, __ATOMIC_ACQUIRE)) {
    taken->spare = (bw_ranks){0};
    ranks = &taken->spare;
  }
  taken->ranks = ranks;

  /* Adding a point is the one change that does not replace the histogram. */
  if (ranks->slots.storage && ranks->entries == h->entries && h->entries < UINT64_MAX) {
    if (ranks->count > 0 || ranks->capacity == 0) return BW_OK;
    ranks->count = bw_divide_up(ranked_slots(ranks), SLOTS_PER_CHECKPOINT);
    add_up(ranks);
    return BW_OK;
  }
  bw_release(&ranks->slots);
  BW_TRY(bw_to_device(&ranks->slots, &h->table.first, BW_CPU));
  ranks->entries = h->entries;
  ranks->count = 0; /* they would not pay for one look-up */
  add_up(ranks);
  return BW_OK;
}

void bw_put_back_ranks(bw_taken_ranks *taken) {
  if (taken->ranks == &taken->spare)
    bw_release(&taken->spare.slots);
  else if (taken->ranks)
    __atomic_store_n(&taken->ranks->is_taken, false, __ATOMIC_RELEASE);
}

static bw_place at_checkpoint(const bw_ranks *ranks, int64_t number) {
  if (ranks->count == 0) return (bw_place){0, 0};
  return (bw_place){number * SLOTS_PER_CHECKPOINT, ranks->checkpoints[number].before};
}

long double bw_amount_before(const bw_ranks *ranks, int64_t slot) {
  bw_place place = at_checkpoint(ranks, slot / SLOTS_PER_CHECKPOINT);
  for (; place.slot < slot; place.slot++) place.before += bw_amount_in(ranks, place.slot);
  return place.before;
}

bw_place bw_find_rank(const bw_ranks *ranks, long double rank) {
  int64_t last_short = 0;
  for (int64_t left = ranks->count; left > 1; left -= left / 2)
    if (ranks->checkpoints[last_short + left / 2].peak < rank) last_short += left / 2;
  bw_place place = at_checkpoint(ranks, last_short);
  for (; place.slot + 1 < ranked_slots(ranks); place.slot++) {
    long double amount = bw_amount_in(ranks, place.slot);
    if (amount > 0 && place.before + amount >= rank) break;
    place.before += amount;
  }
  return place;
}
