#include "cpu/cpu.h"

static const bw_tuning *tuning(void) { return &bw_cpu_kernels()->tuning.shared; }

const bw_backend bw_cpu_backend = {
    .convert = bw_cpu_convert,
    .convert_if_fits = bw_cpu_convert_if_fits,
    .map = bw_cpu_map,
    .choose = bw_cpu_choose,
    .space = bw_cpu_space,
    .extremes = bw_cpu_extremes,
    .reduce = bw_cpu_reduce,
    .add_up = bw_cpu_add_up,
    .cumsum = bw_cpu_cumsum,
    .scatter = bw_cpu_scatter,
    .gather = bw_cpu_gather,
    .compress = bw_cpu_compress,
    .search = bw_cpu_search,
    .count = bw_cpu_count,
    .tuning = tuning,
    .merge_cells = bw_cpu_merge_cells,
    .read_statistic = bw_cpu_read_statistic,
    .survey = bw_cpu_survey,
    .summarize = bw_cpu_summarize,
    .sort = bw_cpu_sort,
    .topk = bw_cpu_topk,
    .group = bw_cpu_group,
    .quantiles = bw_cpu_quantiles,
    .medians = bw_cpu_medians,
    .softmax = bw_cpu_softmax,
    .evaluate = bw_cpu_evaluate,
    .count_with_many_weights = bw_cpu_count_with_many_weights,
};
