/* Adding up weights, and their squares, with the same bits on every run and every GPU: exactly, or
 * where the table is too large for that, in sorted order. */
#include "cuda/count/exact_sums.cuh"
#include "cuda/count/tile_reader.cuh"
#include "cuda/in_order.cuh"

namespace binwise {
namespace {

/* The commonest points have one axis, and values and weights that are four bytes each and side by
 * side. Knowing that and the way to locate them halves the instructions. */
template <typename Slots> struct quad_reader {
  static constexpr int THREADS = MOST_THREADS;
  using value = typename Slots::value;
  Slots slot_of;
  const value *values;
  const float *weights;
  int64_t length;
  uint32_t cells, first_slot;
  bool has_squares;

  __device__ void add_to(const private_table<exact_sums> &table, const share &own) const {
    auto add = [&](value one, float weight) {
      uint32_t cell = slot_of(one) - first_slot;
      if (cell >= cells) return;
      table.add_inside(cell, weight);
      if (has_squares) table.add_inside(cells + cell, (double)weight * weight);
    };
    for (int64_t i = own.rank; i < length / QUAD; i += own.team) {
      quad<value> some = load_quad(values + QUAD * i);
      quad<float> their_weights = load_quad(weights + QUAD * i);
#pragma unroll
      for (int j = 0; j < QUAD; j++) add(some.of[j], their_weights.of[j]);
    }
    if (int64_t i = length - 1 - own.rank; own.rank < length % QUAD) add(values[i], weights[i]);
  }
};

template <typename Slots>
bw_status add_quads(int device, const exact_sums &sums, const points &all, int fields) {
  quad_reader<Slots> reader = {Slots(all.axes->axis),
                               static_cast<const typename Slots::value *>(all.axes->x.data),
                               static_cast<const float *>(all.weights.data),
                               all.length,
                               all.cells,
                               !all.flow,
                               fields > 1};
  return add_to_cells(device, sums, {1, all.length, int64_t{all.cells} * fields, MOST_THREADS},
                      reader);
}

bw_status add_points(int device, const exact_sums &sums, const points &all, int fields) {
  tile_reader<weight_terms> reader(all, {}, (uint32_t)fields);
  const auto &[x, axis] = *all.axes;
  if (reader.has_quads && all.lines.count == 1 && all.axis_count == 1 &&
      all.weights.dtype == BW_FLOAT32) {
    locating way = locating_for(axis);
    if (x.dtype == BW_INT32 && axis.type == BW_INT32 && way == locating::IDS)
      return add_quads<id_slots<int32_t>>(device, sums, all, fields);
    if (x.dtype == BW_FLOAT32 && way == locating::ON_FLOAT32_EDGES)
      return add_quads<float32_slots<BW_FLOAT32>>(device, sums, all, fields);
    if (x.dtype == BW_FLOAT32 && way == locating::ON_FLOAT64_EDGES)
      return add_quads<float32_slots<BW_FLOAT64>>(device, sums, all, fields);
  }
  return add_to_cells(device, sums, reader.needs(), reader);
}

/* A table that has squares has one line. */
bw_status add_exactly(const bw_table *table, bool overwrite, const points &all, exact_sums sums) {
  int device = table->first.device, fields = table->cell->field_count;
  scratch owner;
  BW_TRY(sums.allocate(&owner, device));
  BW_TRY(add_points(device, sums, all, fields));

  void *data = table->first.data;
  bw_dtype dtype = table->first.dtype;
  int64_t cells = bw_numel(&table->first), field_gap = table->field_gap;
  return for_each(device, fields * cells, [=] __device__(int64_t i) {
    int64_t offset = i < cells ? i : i - cells + field_gap;
    double before = overwrite ? 0 : static_cast<double *>(data)[offset];
    bw_store_real(dtype, data, offset, before + sums[i]);
  });
}

/* For add_in_order. */
struct weight_sums {
  struct partial {
    double sum, squares;
  };
  points all;
  double *sums, *squares;

  __device__ uint32_t key(int64_t point) const { return all.cell_of(point); }
  __device__ partial element(int64_t point) const {
    double weight = all.real_at(all.weights, point);
    return {weight, weight * weight};
  }
  __device__ partial join(partial a, partial b) const {
    return {a.sum + b.sum, a.squares + b.squares};
  }
  __device__ void add(uint32_t cell, partial more) const {
    sums[cell] += more.sum;
    if (squares) squares[cell] += more.squares;
  }
};

bw_status add_after_sorting(const bw_table *table, bool overwrite, const points &all) {
  wide_table wide;
  BW_TRY(wide.start(table, overwrite));
  void *squares = table->cell == &bw_weighted_cell ? bw_field(table, 1).data : nullptr;
  weight_sums sums = {all, static_cast<double *>(wide.table.first.data),
                      static_cast<double *>(squares)};
  BW_TRY(add_in_order(table->first.device, all.length * all.lines.count,
                      all.cells * all.lines.count, sums));
  return wide.finish();
}

} // namespace

bw_status add_weights(const bw_table *table, bool overwrite, const points &all) {
  int fields = table->cell->field_count;
  exact_sums sums(fields * bw_numel(&table->first), reach_of(all.weights.dtype, fields > 1));
  return sums.suits(all.length * all.lines.count) ? add_exactly(table, overwrite, all, sums)
                                                  : add_after_sorting(table, overwrite, all);
}

} // namespace binwise
