/* The cells of profiles, and reading statistics from them. */
#pragma once

#include "cell/cell.h"

extern const bw_cell_kind bw_moments_cell, bw_weighted_moments_cell;

/* Any statistic but the median, of the first of some cells of either kind. */
double bw_cell_statistic(const bw_cell_kind *kind, bw_cells cell, bw_statistic statistic,
                         double ddof);
