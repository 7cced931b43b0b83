/* A process's own copy of the directory. Whatever comes from the file is checked on its way in. */
#pragma once

#include "metrics/state.h"

/* Copies the next entry, whose `number` is ignored. A failure changes nothing. */
bw_status bw_copy_entry(bw_metrics *metrics, const bw_entry *stored, size_t state_offset);
void bw_free_entries(bw_metrics *metrics);
