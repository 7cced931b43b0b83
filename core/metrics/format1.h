/* Sharing a file with format 1, whose workers may still be running after an upgrade.
 *
 * Format 1 has no slots. It lists each series in the directory, for good, and knows only two kinds
 * of record: a part of the directory, and a shard of a listed series. It gives up on a file that
 * has any other. So each of the newer records names a record type, which is a listed series of a
 * hidden family, whose metric has as many buckets as fill a record of that size. Format 1 takes
 * them for shards that it never exposes.
 *
 * A series that format 1 has listed is read together with the slot that has the same key. */
#pragma once

#include "metrics/state.h"

/* The type of the records of this kind and size. Only adding a new one takes the lock. */
bw_status bw_find_or_add_record_type(bw_series **out, bw_metrics *metrics, bw_record_kind kind,
                                     uint16_t lines);
/* Checks that a record which is no part of the directory has a type, and that type's size. */
bw_status bw_check_record(const bw_metrics *metrics, bw_record record);
/* The record has been checked. */
bw_record_kind bw_kind_of_record(const bw_metrics *metrics, bw_record record);
bool bw_is_hidden(const bw_family *family);

/* Takes in a listed series that has just been copied from the directory. */
void bw_note_listed_series(bw_metrics *metrics, bw_series *series);
/* An entry cannot be removed, so this adds another which says that the series has been. */
bw_status bw_remove_format1_series(bw_series *series);
/* Gives a slot to each series of format 1 that lacks one, so that it counts towards max_series, and
 * marks the file as having the current format. */
bw_status bw_upgrade_file(bw_metrics *metrics);
