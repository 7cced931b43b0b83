/* Counting in a private histogram for each thread ("privatisation"), with entries as narrow as
 * keeps it in the cache. The strategies that count points share this, and differ in how they add to
 * one. */
#pragma once

#include "cpu/count/strategy.h"

/* How many private histograms of uint32 or uint8 the stream's points repay clearing and merging. */
int64_t bw_private_histograms_paid_for(const bw_stream *stream, bw_dtype entry);
void bw_set_up_private(bw_counter *counter, const bw_stream *stream, bw_dtype entry);
/* How many points a thread takes at a time. */
int64_t bw_piece_length(const bw_stream *stream, int workers);

/* Counts the points from `start` up to `end` in one private histogram. */
typedef void bw_piece_counter(const bw_counter *counter, const bw_stream *stream, void *table,
                              int64_t start, int64_t end);
/* Adds all the private histograms to the stream's table, and clears them. */
typedef void bw_private_merger(const bw_counter *counter, const bw_stream *stream, void *tables);

void bw_count_privately(const bw_counter *counter, const bw_stream *stream, void *tables,
                        bw_piece_counter *count, bw_private_merger *merge);
/* The merger for private histograms whose entries are numbered as the stream's cells are. */
bw_private_merger bw_merge_private;

/* ---- Locating and adding in two steps ---- */

/* Counts n points, at least one, by their cell numbers in a private histogram, and meanwhile
 * prefetches later points. */
typedef void bw_cell_adder(const bw_counter *counter, const bw_stream *stream, void *table,
                           const uint32_t *cells, int n, bw_lookahead ahead);

/* Points outside the axes all land on two entries, where each increment waits for the one before.
 * So this drops them before adding, for as long as they are many, and returns where it stopped. */
int64_t bw_count_while_dropping(const bw_counter *counter, const bw_stream *stream, void *table,
                                int64_t start, int64_t end, bw_cell_adder *add);
void bw_count_blocks(const bw_counter *counter, const bw_stream *stream, void *table, int64_t start,
                     int64_t end, bw_cell_adder *add);
/* The plain adder, which increments entries of uint32. */
bw_cell_adder bw_add_increments;
