#include "cpu/sort/keys.h"

void bw_copy_keys(int64_t *out, const bw_keys *keys, int64_t start, int64_t n) {
  bw_cpu_kernels()->load_keys(keys->line.dtype, out, bw_part_of(keys->line, start, n).data, n,
                              keys->flip);
  if (!keys->packing) return;
  bw_packing packing = *keys->packing;
  for (int64_t i = 0; i < n; i++) out[i] = bw_pack(packing, out[i], start + i);
}

const int64_t *bw_read_keys(const bw_keys *keys, int64_t start, int64_t n, int64_t *buffer) {
  if (keys->line.dtype == BW_INT64 && !keys->flip && !keys->packing)
    return (const int64_t *)keys->line.data + start;
  bw_copy_keys(buffer, keys, start, n);
  return buffer;
}

bw_key_range bw_range_of_numbers(bw_line line, bool *has_nan) {
  bw_tensor view = bw_view_of(line);
  bw_extremes found;
  bw_cpu_extremes(&found, &view);
  *has_nan = found.has_nan;
  return (bw_key_range){bw_key_of(line.dtype, found.least), bw_key_of(line.dtype, found.greatest)};
}

bw_key_range bw_range_of_keys(const bw_keys *keys) {
  bool has_nan;
  bw_key_range range = bw_range_of_numbers(keys->line, &has_nan);
  if (has_nan) range.greatest = bw_nan_key(keys->line.dtype);
  return keys->flip ? (bw_key_range){~range.greatest, ~range.least} : range;
}
