/* A process's own copy of the directory. Whatever comes from the file is checked on its way in. */
#pragma once

#include "metrics/directory.h"

/* Copies the next entry, whose `number` is ignored. A failure changes nothing. */
bw_status bw_copy_entry(bw_metrics *metrics, const bw_entry *stored, size_t state_offset);
/* Notes that a record of cells starts at the log's `end`. */
bw_status bw_note_cells(bw_metrics *metrics, bw_record record);
void bw_free_entries(bw_metrics *metrics);

/* These two give NULL if there is none. */
bw_entry *bw_numbered_entry(const bw_metrics *metrics, uint64_t number);
bw_entry *bw_find_entry(const bw_metrics *metrics, const bw_entry *wanted);
