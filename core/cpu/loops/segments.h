/* Adding rows of values to the groups that their ids name. */
#pragma once

#include "base/memory.h"
#include "cpu/kernels.h"
#include "tensor/tensor.h"

enum { ROWS_AHEAD = 16, MOST_PREFETCHED_BYTES = 512, MOST_HELD = 4 };

BW_INLINE void prefetch_row(const char *first, int64_t bytes) {
  for (int64_t byte = 0; byte < bw_min(bytes, MOST_PREFETCHED_BYTES); byte += BW_CACHE_LINE)
    bw_prefetch_byte(first, byte);
  bw_prefetch_byte(first, bytes - 1);
}

/* Adds the terms two at a time, which the compiler would not do by itself. */
BW_INLINE void add_row(double *sums, const double *terms, int width) {
  typedef double pair __attribute__((vector_size(2 * sizeof(double)), aligned(sizeof(double))));
  for (int j = 0; j + 2 <= width; j += 2) *(pair *)(sums + j) += (pair){terms[j], terms[j + 1]};
  if (width % 2) sums[width - 1] += terms[width - 1];
}

/* Rows of up to MOST_HELD values, which stay in registers for all the ids of the row. */
BW_INLINE void add_short_rows(const bw_segments *part, const int64_t *rows, int n, int width,
                              bw_dtype id_type, int64_t id_step) {
  const bw_tensor *values = part->values, *ids = part->ids;
  bool is_float32 = values->dtype == BW_FLOAT32;
  const char *all_values = values->data, *all_ids = bw_address(ids, part->columns.first * id_step);
  int64_t value_gap = values->strides[0] * bw_size_of(values->dtype);
  int64_t id_gap = ids->strides[0] * bw_size_of(id_type), table_gap = part->group_count * width;
  int64_t columns = part->columns.end - part->columns.first;
  uint64_t first = (uint64_t)part->groups.first, count = (uint64_t)part->groups.end - first;
  double *tables = part->sums + part->columns.first * table_gap + first * width;
  for (int i = 0; i < n; i++) {
    int64_t ahead = rows[bw_min(i + ROWS_AHEAD, n - 1)];
    bw_prefetch_byte(all_values, ahead * value_gap);
    prefetch_row(all_ids + ahead * id_gap, columns * bw_size_of(id_type));
    const char *row = all_values + rows[i] * value_gap, *row_ids = all_ids + rows[i] * id_gap;
    double terms[MOST_HELD], *table = tables;
    for (int j = 0; j < width; j++)
      terms[j] = is_float32 ? ((const float *)row)[j] : ((const double *)row)[j];
#pragma GCC unroll 4
    for (int64_t column = 0; column < columns; column++, table += table_gap) {
      uint64_t group = (uint64_t)bw_load_integer(id_type, row_ids, column * id_step) - first;
      if (__builtin_expect(group >= count, 0)) continue;
      add_row(table + group * width, terms, width);
    }
  }
}

/* The bins of a boosted tree are bytes, and have a loop of their own. */
BW_INLINE void add_short_rows_by_any_ids(const bw_segments *part, const int64_t *rows, int n,
                                         int width) {
  bw_dtype dtype = part->ids->dtype;
  int64_t step = part->ids->strides[1];
  if (dtype == BW_UINT8 && step == 1)
    add_short_rows(part, rows, n, width, BW_UINT8, 1);
  else if (dtype == BW_INT64)
    add_short_rows(part, rows, n, width, BW_INT64, step);
  else
    add_short_rows(part, rows, n, width, dtype, step);
}

/* The sums that a row is added to for one column of ids, or NULL. */
BW_INLINE double *sums_for(const bw_segments *part, int64_t row, int64_t column) {
  const bw_tensor *ids = part->ids;
  int64_t id =
      bw_load_integer(ids->dtype, ids->data, row * ids->strides[0] + column * ids->strides[1]);
  if (id < part->groups.first || id >= part->groups.end) return NULL;
  return part->sums + (column * part->group_count + id) * part->values->shape[1];
}

BW_INLINE void add_long_rows(const bw_segments *part, const int64_t *rows, int n, bw_dtype type) {
  const char *all_values = part->values->data;
  int64_t width = part->values->shape[1], gap = part->values->strides[0] * bw_size_of(type);
  for (int i = 0; i < n; i++) {
    int64_t ahead = rows[bw_min(i + ROWS_AHEAD, n - 1)];
    prefetch_row(all_values + ahead * gap, width * bw_size_of(type));
    const char *row = all_values + rows[i] * gap;
    for (int64_t column = part->columns.first; column < part->columns.end; column++) {
      double *sums = sums_for(part, rows[i], column), *later = sums_for(part, ahead, column);
      if (later) prefetch_row((const char *)later, width * (int64_t)sizeof *sums);
      if (!sums) continue;
#pragma omp simd
      for (int64_t j = 0; j < width; j++) sums[j] += bw_load_real(type, row, j);
    }
  }
}

static void add_segments(const bw_segments *part, const int64_t *rows, int n) {
  switch (part->values->shape[1]) {
  case 1: add_short_rows_by_any_ids(part, rows, n, 1); break;
  case 2: add_short_rows_by_any_ids(part, rows, n, 2); break;
  case 3: add_short_rows_by_any_ids(part, rows, n, 3); break;
  case 4: add_short_rows_by_any_ids(part, rows, n, 4); break;
  default:
    if (part->values->dtype == BW_FLOAT32)
      add_long_rows(part, rows, n, BW_FLOAT32);
    else
      add_long_rows(part, rows, n, BW_FLOAT64);
  }
}
