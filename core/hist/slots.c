#include "hist/slots.h"

#include "axis/category.h"
#include "hist/codes.h"

static bw_dtype dtype_for_slots(const bw_axis *axis) {
  return axis->bins < 1 << 24 ? BW_FLOAT32 : BW_FLOAT64;
}

static void store_slot(const bw_tensor *slots, int64_t i, const bw_axis *axis, uint32_t slot) {
  bool is_nan = slot == bw_nan_slot((uint32_t)axis->bins);
  bw_store_real(slots->dtype, slots->data, i, is_nan ? NAN : (double)slot);
}

/* Entry `first` + index of a table in host memory, for each index. Nothing is checked. */
static bw_status look_up(bw_tensor *out, const bw_tensor *table, int64_t first,
                         const bw_tensor *index) {
  BW_LOCAL(uploaded);
  BW_LOCAL(found);
  BW_TRY(bw_to_device(&uploaded, table, index->device));
  BW_TRY(bw_empty(&found, index->ndim, index->shape, table->dtype, index->device));
  bw_tensor lines = found;
  lines.data = bw_address(&uploaded, first);
  memset(lines.strides, 0, sizeof lines.strides);
  BW_TRY(bw_backend_of(index)->gather(&found, &lines, 1, index));
  return bw_give(out, &found);
}

bw_status bw_slots_of_codes(bw_tensor *slots, const bw_axis *axis, const bw_tensor *codes) {
  const bw_coded_axis *coded = (const bw_coded_axis *)axis;
  BW_LOCAL(table);
  BW_TRY(bw_empty(&table, 1, &(int64_t){coded->codes + 1}, dtype_for_slots(axis), BW_CPU));
  store_slot(&table, 0, axis, bw_nan_slot((uint32_t)axis->bins)); /* for the code -1 */
  for (int64_t code = 0; code < coded->codes; code++)
    store_slot(&table, code + 1, axis, coded->slots[code]);
  return look_up(slots, &table, 1, codes);
}

static int compare_integers(const void *a, const void *b) {
  return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

/* Each category and the integer after it are edges, between which a search places the values. */
static bw_status search_categories(bw_tensor *slots, const bw_axis *axis, const bw_tensor *x) {
  BW_LOCAL(edges);
  BW_LOCAL(table);
  BW_TRY(bw_empty(&edges, 1, &(int64_t){2 * axis->bins}, BW_INT64, BW_CPU));
  BW_TRY(bw_empty(&table, 1, &(int64_t){2 * axis->bins + 1}, dtype_for_slots(axis), BW_CPU));
  int64_t *edge = edges.data, count = 0;
  for (int64_t bin = 0; bin < axis->bins; bin++) {
    int64_t category = edge[count++] = bw_category_at(axis, bin).number.integer;
    if (category < INT64_MAX) edge[count++] = category + 1;
  }
  edges.shape[0] = count;
  qsort(edge, (size_t)count, sizeof *edge, compare_integers);
  store_slot(&table, 0, axis, (uint32_t)axis->bins + 1);
  for (int64_t i = 0; i < count; i++)
    store_slot(&table, i + 1, axis,
               bw_category_slot(axis, &(bw_value){.number = bw_integer(edge[i])}));

  BW_LOCAL(uploaded);
  BW_LOCAL(ranks);
  BW_TRY(bw_to_device(&uploaded, &edges, x->device));
  BW_TRY(bw_searchsorted(&ranks, &uploaded, x, true));
  return look_up(slots, &table, 0, &ranks);
}

static bw_status index_on_host(bw_tensor *slots, const bw_axis *axis, const bw_tensor *x) {
  BW_LOCAL(values);
  BW_LOCAL(found);
  BW_TRY(bw_to_device(&values, x, BW_CPU));
  BW_TRY(bw_empty(&found, x->ndim, x->shape, dtype_for_slots(axis), BW_CPU));
  for (int64_t i = 0, count = bw_numel(x); i < count; i++) {
    bw_scalar value = bw_scalar_of(x->dtype, bw_load(x->dtype, values.data, i));
    store_slot(&found, i, axis, bw_flow_slot_of(axis, &value));
  }
  return bw_to_device(slots, &found, x->device);
}

bw_status bw_slots_of_values(bw_tensor *slots, const bw_axis *axis, const bw_tensor *x) {
  return (axis->kind->is_unordered ? search_categories : index_on_host)(slots, axis, x);
}
