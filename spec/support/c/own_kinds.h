/* The kinds of axis and cell that own_kinds.c tests. */
#pragma once

#include "hist/hist.h"

bw_status new_doubling_axis(const bw_axis **out);
extern const bw_cell_kind maximum_cell;
