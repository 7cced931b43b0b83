/* Filling a profile in three passes, none of which depends on the order of its points. They find
 * each cell's count and extremes, its exact sums, and its exact sums about the mean that those
 * give. */
#include "cuda/count/exact_sums.cuh"
#include "cuda/count/tile_reader.cuh"
#include "cuda/moments.cuh"

namespace binwise {
namespace {

/* The extremes are the greatest of some ordered words. */
template <typename Count> struct sample_range {
  word not_least, greatest;
  Count present, missing;

  /* In shared memory these atomics are loops, and few samples need them. */
  __device__ void widen(word more_not_least, word more_greatest) {
    if (more_not_least > *static_cast<volatile word *>(&not_least))
      atomicMax(&not_least, more_not_least);
    if (more_greatest > *static_cast<volatile word *>(&greatest))
      atomicMax(&greatest, more_greatest);
  }

  __device__ void add(double sample) {
    atomicAdd(isnan(sample) ? &missing : &present, Count{1});
    word ordered = ordered_word(BW_FLOAT64, wide_real(sample));
    if (!isnan(sample)) widen(~ordered, ordered);
  }
};

/* Cells for a private_table. */
struct sample_ranges {
  using entry_range = sample_range<unsigned>;
  static constexpr uint32_t WORDS = sizeof(entry_range) / sizeof(unsigned), EMPTY = 0;
  sample_range<word> *of;

  __device__ void add(uint32_t cell, double sample) const { of[cell].add(sample); }
  __device__ void add_to_entry(unsigned *entry, uint32_t, double sample) const {
    reinterpret_cast<entry_range *>(entry)->add(sample);
  }
  __device__ void merge_entry(const unsigned *entry, uint32_t cell) const {
    entry_range own = *reinterpret_cast<const entry_range *>(entry);
    if (own.missing > 0) atomicAdd(&of[cell].missing, word{own.missing});
    if (own.present == 0) return;
    atomicAdd(&of[cell].present, word{own.present});
    of[cell].widen(own.not_least, own.greatest);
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

struct range_terms {
  static constexpr int THREADS = PROFILE_THREADS;

  __device__ void add(const private_table<sample_ranges> &table, const tile_cells &found,
                      const points &all, const tile &where) const {
    weighted_samples own(all, where);
    FOR_TILE(j)
      if (own.weights[j] != 0 || isnan(own.samples[j])) table.add(found.of[j], own.samples[j]);
  }
};

/* Without weights, only the first is needed. */
enum plain_field : uint32_t { SUM, WEIGHT, SQUARED_WEIGHTS, PLAIN_FIELDS };
enum shifted_field : uint32_t { SHIFTED_SUM, SHIFTED_SQUARES, SHIFTED_FIELDS };

/* Samples that are too far apart to subtract have NaN as their shift. They are scaled down instead,
 * for a mean that cannot overflow. */
constexpr double SHRINKING = 0x1p-200;

struct sum_terms {
  static constexpr int THREADS = PROFILE_THREADS;
  uint32_t fields;
  const double *shifts; /* null for the plain fields */

  __device__ void add(const private_table<exact_sums> &table, const tile_cells &found,
                      const points &all, const tile &where) const {
    weighted_samples own(all, where);
    FOR_TILE(j) {
      if (!shifts || found.of[j] == NO_CELL) continue;
      double shift = __ldg(shifts + found.of[j]);
      own.samples[j] = isnan(shift) ? own.samples[j] * SHRINKING : own.samples[j] - shift;
    }
    double terms[TILE];
    FOR_TILE(j) terms[j] = own.weights[j] == 0 ? 0 : own.weights[j] * own.samples[j];
#pragma unroll 1
    for (uint32_t field = 0; field < fields; field++)
      FOR_TILE(j) {
        table.add(found.of[j], terms[j], field * all.cells);
        terms[j] = next_term(terms[j], field, own.samples[j], own.weights[j]);
      }
  }

  __device__ double next_term(double term, uint32_t field, double sample, double weight) const {
    if (shifts) return weight == 0 ? 0 : term * sample;
    return field == SUM ? weight : weight * weight;
  }
};

/* What the passes find. Each field has a value for every cell. */
struct findings {
  int64_t cells;
  bool is_weighted;
  exact_sums plain, shifted;
  sample_ranges ranges = {};
  double *shifts = nullptr;

  __device__ double least(int64_t cell) const {
    return value_of_word(BW_FLOAT64, ~ranges.of[cell].not_least).real;
  }
  __device__ double greatest(int64_t cell) const {
    return value_of_word(BW_FLOAT64, ranges.of[cell].greatest).real;
  }
  __device__ double weight_of(int64_t cell) const {
    return is_weighted ? plain[WEIGHT * cells + cell] : (double)ranges.of[cell].present;
  }

  /* Negative weights can put the mean anywhere, so the shift stops at the extremes. */
  __device__ void choose_shift(int64_t cell) const {
    double mean = plain[SUM * cells + cell] / weight_of(cell);
    bool are_near = isfinite(least(cell)) && !bw_are_far_apart(least(cell), greatest(cell));
    shifts[cell] = are_near ? fmax(least(cell), fmin(mean, greatest(cell))) : NAN;
  }

  __device__ moments moments_of(int64_t cell) const {
    moments found = no_moments();
    bw_cells own = found.cell();
    BW_MOMENT(own, MISSING) = (double)ranges.of[cell].missing;
    if (ranges.of[cell].present == 0) return found;
    double weight = weight_of(cell), shifted_sum = shifted[SHIFTED_SUM * cells + cell];
    bw_store_real(is_weighted ? BW_FLOAT64 : BW_INT64, own.first, 0, weight);
    if (is_weighted) BW_MOMENT(own, SQUARED_WEIGHTS) = plain[SQUARED_WEIGHTS * cells + cell];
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

bw_status make_passes(const bw_table *table, const points &all, findings found, uint32_t fields) {
  int device = table->first.device;
  scratch owners[4];
  BW_TRY(found.plain.allocate(&owners[0], device));
  BW_TRY(found.shifted.allocate(&owners[1], device));
  BW_TRY(owners[2].allocate(&found.ranges.of, device, found.cells, true));
  BW_TRY(owners[3].allocate(&found.shifts, device, found.cells));

  tile_reader<range_terms> reader(all, {});
  BW_TRY(add_to_cells(device, found.ranges, reader.needs(1), reader));
  BW_TRY(add_sums(device, found.plain, all, {fields, nullptr}));
  BW_TRY(for_each(device, found.cells, [=] __device__(int64_t cell) { found.choose_shift(cell); }));
  BW_TRY(add_sums(device, found.shifted, all, {SHIFTED_FIELDS, found.shifts}));
  bw_cells cells = bw_cells_of(table);
  return for_each(device, found.cells, [=] __device__(int64_t cell) {
    bw_merge_moments(bw_cells_from(cells, cell), found.moments_of(cell).cell(), found.is_weighted);
  });
}

} // namespace

bw_status add_moments(const bw_table *table, const points &all) {
  int64_t cells = all.cells;
  bool is_weighted = table->cell->takes_weights;
  uint32_t fields = is_weighted ? PLAIN_FIELDS : SUM + 1;
  findings found = {
      cells, is_weighted, {fields * cells, ANY_REACH}, {SHIFTED_FIELDS * cells, ANY_REACH}};
  bool is_exact = found.plain.suits(all.length) && found.shifted.suits(all.length);
  return is_exact ? make_passes(table, all, found, fields) : add_moments_in_order(table, all);
}

} // namespace binwise
