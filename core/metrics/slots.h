/* Slots, which are the records that say which series exist. A slot holds one series or none, and is
 * used again after its series has been removed.
 *
 * Whoever has the lock notes a slot in the header's journal, and then changes it. Other processes
 * follow the journal without the lock. */
#pragma once

#include "metrics/state.h"

/* A slot's id has its number in the low bits, and above those a count of its changes, which is odd
 * while it holds a series. So no two series ever have one id. */
enum { BW_SLOT_NUMBER_BITS = 26 };
#define BW_ONE_CHANGE ((uint64_t)1 << BW_SLOT_NUMBER_BITS)

/* One compare-and-swap takes both words, so a gauge's value cannot land in a later series. */
typedef union {
  struct {
    uint64_t id;
    double value; /* of a gauge */
  };
  __uint128_t both;
} bw_slot_state;

typedef struct {
  bw_record record;
  uint32_t metric; /* the number of its entry */
  uint32_t key_bytes;
  bw_slot_state state;
  char key[];
} bw_slot_record;

static inline bw_slot_state *bw_state_of_slot(const bw_series_place *place) {
  return &((bw_slot_record *)(place->metrics->log.start + place->slot_offset))->state;
}

/* The slot's id as the file has it now. */
static inline uint64_t bw_current_id(const bw_series_place *place) {
  return __atomic_load_n(&bw_state_of_slot(place)->id, __ATOMIC_ACQUIRE);
}

/* The series that has this id, as far as has been read, or NULL. */
bw_series *bw_series_with_id(const bw_metrics *metrics, uint64_t id);

/* Notes that a slot starts at the log's `end`. */
bw_status bw_note_slot(bw_metrics *metrics, bw_record record);
/* Reads the slots of the first `changes` changes. The log has been read since that many were. */
bw_status bw_follow_journal(bw_metrics *metrics, uint64_t changes);

/* The caller of these two has the lock. The first adds a series that does not exist. */
bw_status bw_fill_slot(bw_metric *metric, const char *key, size_t key_bytes, double value);
bw_status bw_empty_slot(bw_metrics *metrics, const bw_series *slot);
