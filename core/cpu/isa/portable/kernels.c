/* The table for any CPU: the plain loops as the compiler builds them, and the tuning numbers that
 * the other instruction sets start from. */
#include "cpu/loops/all.h"

const bw_cpu_tuning bw_portable_tuning = {
    .shared = {.axes = {.buckets_per_bin = 16,
                        .most_cached_buckets = 1 << 17,
                        .values_for_a_tree = INT64_MAX,
                        .values_per_split_edge = INT32_MAX},
               /* Fewer stay in the cache, where finding their maximum first costs little. */
               .ids_for_a_guess = 1 << 16,
               .sampled_ids = 1024,
               .ids_per_spilled_id = 64,
               .most_spilled_ids = 1 << 20},
    .longest_network_line = 128,
    .most_cached_cells = 1 << 17,
    .most_cells_for_subhistograms = 2048,
    .points_per_private_histogram = 256,
    .private_bytes_per_point = 8,
    .points_per_pattern = 16,
};

void bw_fill_portable_kernels(bw_kernels *kernels) {
  *kernels = plain_loops;
  kernels->name = "scalar";
  kernels->apply_function = bw_portable_apply_function;
  kernels->tuning = bw_portable_tuning;
}
