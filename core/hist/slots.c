#include "hist/slots.h"

#include "axis/category.h"
#include "base/memory.h"

static bw_dtype dtype_for_slots(const bw_axis *axis) {
  return axis->bins < 1 << 24 ? BW_FLOAT32 : BW_FLOAT64;
}

static void store_slot(const bw_tensor *slots, int64_t i, const bw_axis *axis, uint32_t slot) {
  bool is_nan = slot == bw_nan_slot((uint32_t)axis->bins);
  bw_store_real(slots->dtype, slots->data, i, is_nan ? NAN : (double)slot);
}

enum { SLOTS_UPLOAD, EDGES_UPLOAD };

static bool has_same_bytes(const bw_tensor *a, const bw_tensor *b) {
  return a->dtype == b->dtype && bw_same_shape(a, b) &&
         memcmp(a->data, b->data, (size_t)(bw_numel(a) * bw_size_of(a->dtype))) == 0;
}

/* An axis keeps the first table of each kind that is uploaded for it, as later fills mostly need
 * the same. Other threads may then use that on their own streams, so it is waited for. */
static bw_status upload(bw_tensor *out, const bw_tensor *table, int device, const bw_axis *axis,
                        int kind) {
  bw_tensor **place = &axis->sharing->uploads[kind], *made;
  bw_tensor *kept = __atomic_load_n(place, __ATOMIC_ACQUIRE);
  if (kept && kept[1].device == device && has_same_bytes(kept, table)) {
    bw_share(out, &kept[1]);
    return BW_OK;
  }
  BW_TRY(bw_to_device(out, table, device));
  if (kept) return BW_OK;
  BW_TRY(bw_cuda_synchronize(device));
  BW_TRY(bw_allocate((void **)&made, 2 * sizeof *made, false));
  bw_share(&made[0], table), bw_share(&made[1], out);
  if (!__atomic_compare_exchange_n(place, &kept, made, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
    bw_free_upload(made);
  return BW_OK;
}

/* Entry `first` + index of a table, for each index. Nothing is checked. */
static bw_status look_up(bw_tensor *out, const bw_tensor *table, int64_t first,
                         const bw_tensor *index) {
  BW_LOCAL(found);
  BW_TRY(bw_empty(&found, index->ndim, index->shape, table->dtype, index->device));
  bw_tensor lines = found;
  lines.data = bw_address(table, first);
  memset(lines.strides, 0, sizeof lines.strides);
  BW_TRY(bw_backend_of(index)->gather(&found, &lines, 1, index));
  return bw_give(out, &found);
}

bw_status bw_table_of_slots(bw_tensor *table, const bw_coded_axis *coded, int device) {
  const bw_axis *axis = coded->categories;
  BW_LOCAL(on_host);
  BW_TRY(bw_empty(&on_host, 1, &(int64_t){coded->codes + 1}, dtype_for_slots(axis), BW_CPU));
  store_slot(&on_host, 0, axis, bw_nan_slot((uint32_t)axis->bins));
  for (int64_t code = 0; code < coded->codes; code++)
    store_slot(&on_host, code + 1, axis, coded->slots[code]);
  return upload(table, &on_host, device, axis, SLOTS_UPLOAD);
}

bw_status bw_slots_of_codes(bw_tensor *slots, const bw_axis *axis, const bw_tensor *codes) {
  BW_LOCAL(table);
  BW_TRY(bw_table_of_slots(&table, (const bw_coded_axis *)axis, codes->device));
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
  edges.shape[0] = count, table.shape[0] = count + 1;
  qsort(edge, (size_t)count, sizeof *edge, compare_integers);
  store_slot(&table, 0, axis, (uint32_t)axis->bins + 1);
  for (int64_t i = 0; i < count; i++)
    store_slot(&table, i + 1, axis,
               bw_category_slot(axis, &(bw_value){.number = bw_integer(edge[i])}));

  BW_LOCAL(uploaded_edges);
  BW_LOCAL(uploaded_table);
  BW_LOCAL(ranks);
  BW_TRY(upload(&uploaded_edges, &edges, x->device, axis, EDGES_UPLOAD));
  BW_TRY(upload(&uploaded_table, &table, x->device, axis, SLOTS_UPLOAD));
  BW_TRY(bw_searchsorted(&ranks, &uploaded_edges, x, true));
  return look_up(slots, &uploaded_table, 0, &ranks);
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
