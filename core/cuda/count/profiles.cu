/* Filling a profile in three passes, none of which depends on the order of its points. They find
 * each cell's extremes, its exact sums, and its exact sums about the mean that those give. */
#include "cuda/count/exact_sums.cuh"
#include "cuda/count/tile_reader.cuh"
#include "cuda/moments.cuh"

namespace binwise {
namespace {

/* Cells for a private_table, which keep the greatest of some words. */
struct greatest_cells {
  using amount = word;
  static constexpr uint32_t WORDS = 2;
  word *greatest;

  __device__ void add(uint32_t cell, word key) const { atomicMax(greatest + cell, key); }
  /* This atomic is a loop in shared memory, and few keys need it. */
  __device__ void add_to_entry(unsigned *entry, uint32_t, word key) const {
    auto *own = reinterpret_cast<word *>(entry);
    if (key > *static_cast<volatile word *>(own)) atomicMax(own, key);
  }
  __device__ void merge_entry(const unsigned *entry, uint32_t cell) const {
    if (word key = *reinterpret_cast<const word *>(entry)) add(cell, key);
  }
};

/* A tile's samples and weights. A sample that is missing has no weight. */
struct weighted_samples {
  double samples[TILE], weights[TILE];

  __device__ __forceinline__ weighted_samples(const points &all, const tile &where) {
    decode(samples, all.samples.dtype, load(all.samples, where));
    FOR_TILE(j) weights[j] = 1;
    if (all.weights.data) decode(weights, all.weights.dtype, load(all.weights, where));
    FOR_TILE(j) weights[j] = isnan(samples[j]) ? 0 : weights[j];
  }
};

constexpr int PROFILE_THREADS = 512; /* which leaves each 128 registers */

/* The first field gets the greatest sample, and the second the complement of the least. */
struct extreme_terms {
  static constexpr int THREADS = PROFILE_THREADS;

  __device__ void add(const private_table<greatest_cells> &table, const tile_cells &found,
                      const points &all, const tile &where) const {
    weighted_samples own(all, where);
    FOR_TILE(j) {
      if (own.weights[j] == 0) continue;
      word key = ordered_word(BW_FLOAT64, wide_real(own.samples[j]));
      table.add(found.of[j], key);
      table.add(found.of[j], ~key, all.cells);
    }
  }
};

enum plain_field : uint32_t { WEIGHT, SUM, MISSING, SQUARED_WEIGHTS, PLAIN_FIELDS };
enum shifted_field : uint32_t { SHIFTED_SUM, SHIFTED_SQUARES, SHIFTED_FIELDS };

/* Samples that are too far apart to subtract have NaN as their shift. They are scaled down instead,
 * for a mean that cannot overflow. */
constexpr double SHRINKING = 0x1p-200;

struct sum_terms {
  static constexpr int THREADS = PROFILE_THREADS;
  uint32_t fields;
  const double *shifts; /* null for the plain fields */

  __device__ double term(uint32_t field, double sample, double weight) const {
    if (!shifts && field == MISSING) return isnan(sample) ? 1 : 0;
    if (weight == 0) return 0;
    if (shifts) return field == SHIFTED_SUM ? weight * sample : weight * sample * sample;
    return field == WEIGHT ? weight : weight * (field == SUM ? sample : weight);
  }

  __device__ void add(const private_table<exact_sums> &table, const tile_cells &found,
                      const points &all, const tile &where) const {
    weighted_samples own(all, where);
    FOR_TILE(j) {
      if (!shifts || found.of[j] == NO_CELL) continue;
      double shift = __ldg(shifts + found.of[j]);
      own.samples[j] = isnan(shift) ? own.samples[j] * SHRINKING : own.samples[j] - shift;
    }
#pragma unroll 1
    for (uint32_t field = 0; field < fields; field++) FOR_TILE(j)
    table.add(found.of[j], term(field, own.samples[j], own.weights[j]), field * all.cells);
  }
};

/* What the passes find. Each field has a value for every cell. */
struct findings {
  int64_t cells;
  exact_sums plain, shifted;
  greatest_cells extremes = {};
  double *shifts = nullptr;

  __device__ double greatest(int64_t cell) const {
    return value_of_word(BW_FLOAT64, extremes.greatest[cell]).real;
  }
  __device__ double least(int64_t cell) const {
    return value_of_word(BW_FLOAT64, ~extremes.greatest[cells + cell]).real;
  }

  /* Negative weights can put the mean anywhere, so the shift stops at the extremes. */
  __device__ void choose_shift(int64_t cell) const {
    double mean = plain[SUM * cells + cell] / plain[WEIGHT * cells + cell];
    bool are_near = isfinite(least(cell)) && !bw_are_far_apart(least(cell), greatest(cell));
    shifts[cell] = are_near ? fmax(least(cell), fmin(mean, greatest(cell))) : NAN;
  }

  __device__ moments moments_of(int64_t cell, bool is_weighted) const {
    moments found = no_moments();
    bw_cells own = found.cell();
    BW_MOMENT(own, MISSING) = plain[MISSING * cells + cell];
    if (extremes.greatest[cell] == 0) return found;
    double weight = plain[WEIGHT * cells + cell], shifted_sum = shifted[SHIFTED_SUM * cells + cell];
    bw_store_real(is_weighted ? BW_FLOAT64 : BW_INT64, own.first, 0, weight);
    BW_MOMENT(own, SQUARED_WEIGHTS) = plain[SQUARED_WEIGHTS * cells + cell];
    BW_MOMENT(own, SUM) = plain[SUM * cells + cell];
    BW_MOMENT(own, MIN) = least(cell), BW_MOMENT(own, MAX) = greatest(cell);
    if (isnan(shifts[cell])) {
      bw_blend_means(own, 0, shifted_sum / weight / SHRINKING, weight);
    } else {
      BW_MOMENT(own, SHIFT) = shifts[cell], BW_MOMENT(own, SHIFTED_SUM) = shifted_sum;
      BW_MOMENT(own, SHIFTED_SQUARES) = shifted[SHIFTED_SQUARES * cells + cell];
    }
    return found;
  }
};

bw_status add_sums(int device, const exact_sums &sums, const points &all, const sum_terms &terms) {
  tile_reader<sum_terms> reader(all, terms);
  return add_to_cells(device, sums, reader.needs(terms.fields), reader);
}

bw_status make_passes(const bw_table *table, const points &all, findings found) {
  int device = table->first.device;
  bool is_weighted = table->cell->takes_weights;
  scratch owners[4];
  BW_TRY(found.plain.allocate(&owners[0], device));
  BW_TRY(found.shifted.allocate(&owners[1], device));
  BW_TRY(owners[2].allocate(&found.extremes.greatest, device, 2 * found.cells, true));
  BW_TRY(owners[3].allocate(&found.shifts, device, found.cells));

  tile_reader<extreme_terms> reader(all, {});
  BW_TRY(add_to_cells(device, found.extremes, reader.needs(2), reader));
  BW_TRY(
      add_sums(device, found.plain, all, {is_weighted ? PLAIN_FIELDS : SQUARED_WEIGHTS, nullptr}));
  BW_TRY(for_each(device, found.cells, [=] __device__(int64_t cell) { found.choose_shift(cell); }));
  BW_TRY(add_sums(device, found.shifted, all, {SHIFTED_FIELDS, found.shifts}));
  bw_cells cells = bw_cells_of(table);
  return for_each(device, found.cells, [=] __device__(int64_t cell) {
    bw_merge_moments(bw_cells_from(cells, cell), found.moments_of(cell, is_weighted).cell(),
                     is_weighted);
  });
}

} // namespace

bw_status add_moments(const bw_table *table, const points &all) {
  int64_t cells = all.cells;
  findings found = {cells, {PLAIN_FIELDS * cells, ANY_REACH}, {SHIFTED_FIELDS * cells, ANY_REACH}};
  return found.plain.suits(all.length) ? make_passes(table, all, found)
                                       : add_moments_in_order(table, all);
}

} // namespace binwise
