/* The running totals of a histogram of one axis. They are kept from one look-up to the next, so
 * that quantiles and shares of an unchanged histogram need not add up its bins again. */
#pragma once

#include "tensor/scalar.h"
#include "tensor/tensor.h"

/* What is known at the start of a stretch of slots. Where a long double is only a float64, totals
 * past 2^53 are rounded, which moves a quantile by no more than that rounding. */
typedef struct {
  long double before; /* the total of the earlier slots */
  long double peak;   /* the greatest that it has been after a slot with a positive amount */
} bw_checkpoint;

typedef struct {
  bool is_taken;     /* by a look-up; threads change it atomically */
  bw_tensor slots;   /* the counts, on the host; released whenever the histogram is replaced */
  uint64_t entries;  /* of the histogram, when they were read */
  long double total; /* NaN unless it is positive and finite */
  bw_checkpoint *checkpoints;
  int64_t count, capacity; /* of those */
} bw_ranks;

/* A place to go on adding from. */
typedef struct {
  int64_t slot;
  long double before;
} bw_place;

/* The histogram's own ranks, or `spare` while another thread has those. */
typedef struct {
  bw_ranks *ranks;
  bw_ranks spare;
} bw_taken_ranks;

/* For a histogram that is new or has been replaced. It allocates here, so that no look-up has to.
 */
void bw_renew_ranks(const bw_hist *h);
void bw_free_ranks(bw_ranks *ranks);

/* Takes them, and brings them up to date. */
bw_status bw_take_ranks(bw_taken_ranks *taken, const bw_hist *h);
void bw_put_back_ranks(bw_taken_ranks *taken);

/* Declares ranks that are put back when their scope ends. */
#define BW_LOCAL_RANKS(name)                                                                       \
  __attribute__((cleanup(bw_put_back_ranks))) bw_taken_ranks name;                                 \
  (name).ranks = NULL

static inline long double bw_amount_in(const bw_ranks *ranks, int64_t slot) {
  bw_wide amount = ((const bw_wide *)ranks->slots.data)[slot];
  return ranks->slots.dtype == BW_INT64 ? (long double)amount.integer : amount.real;
}

long double bw_amount_before(const bw_ranks *ranks, int64_t slot);
/* The first slot with a positive amount that takes the running total to `rank`, which is not above
 * the total. The slot of NaN has no rank. */
bw_place bw_find_rank(const bw_ranks *ranks, long double rank);
