/* Every plain loop, as compiled for the including file's instruction set. */
#pragma once

#include "cpu/loops/cells.h"
#include "cpu/loops/convert.h"
#include "cpu/loops/elementwise.h"
#include "cpu/loops/many_weights.h"
#include "cpu/loops/pack.h"
#include "cpu/loops/patterns.h"
#include "cpu/loops/profile.h"
#include "cpu/loops/reduce.h"
#include "cpu/loops/segments.h"
#include "cpu/loops/short_lines.h"
#include "cpu/loops/slots.h"
#include "cpu/loops/softmax.h"
#include "cpu/loops/sort_keys.h"
#include "cpu/loops/sorting_network.h"
#include "cpu/loops/survey.h"

static bw_fused_kernel *no_fused_kernel(const bw_prepared_axis *axes, int axis_count) {
  return NULL;
}

static const bw_kernels plain_loops = {
    .convert = convert,
    .move = move,
    .map = map,
    .choose = choose,
    .mask_bits = mask_bits,
    .pack = pack,
    .space = space,
    .extremes = extremes,
    .sum = sum,
    .reduce_lines = reduce_lines,
    .reduce_across = reduce_across,
    .survey = survey,
    .exponentials = exponentials,
    .softmax = softmax,
    .softmax_across = softmax_across,
    .load_keys = load_keys,
    .encode_keys = encode_keys,
    .decode_keys = decode_keys,
    .sort_by_network = sort_by_network,
    .lane_minima = lane_minima,
    .argsort_few = argsort_few,
    .keep_inside = keep_inside,
    .regular_slots = regular_slots,
    .lookup_slots = lookup_slots,
    .id_slots = id_slots,
    .add_flow = add_flow,
    .count_nans = count_nans,
    .number_lines = number_lines,
    .add_axis = add_axis,
    .spread_outside = spread_outside,
    .any_outside = any_outside,
    .drop_outside = drop_outside,
    .count_bytes = count_bytes,
    .count_halfwords = count_halfwords,
    .add_samples = add_samples,
    .add_many_weights = add_many_weights,
    .add_segments = add_segments,
    .merge = merge,
    .fused_kernel = no_fused_kernel,
};
