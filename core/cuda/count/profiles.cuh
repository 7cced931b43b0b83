/* Filling a profile in three passes, none of which depends on the order of its points. They find
 * each cell's count and extremes, its exact sums, and its exact sums about the mean that those
 * give. */
#pragma once

#include "cuda/count/terms.cuh"

namespace binwise {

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

  template <typename Source>
  __device__ __forceinline__ explicit weighted_samples(const Source &source) {
    source.read_samples(samples);
    source.read_weights(weights);
    FOR_TILE(j) weights[j] = isnan(samples[j]) ? 0 : weights[j];
  }
};

constexpr int PROFILE_THREADS = 512; /* which leaves each 128 registers */

struct range_terms {
  static constexpr int THREADS = PROFILE_THREADS;

  template <typename Source>
  __device__ void add(const private_table<sample_ranges> &table, const tile_cells &found,
                      const Source &source) const {
    weighted_samples own(source);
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
  const double *shifts; /* null for the plain fields */

  template <typename Source>
  __device__ void add(const private_table<exact_sums> &table, const tile_cells &found,
                      const Source &source) const {
    weighted_samples own(source);
    FOR_TILE(j) {
      if (!shifts || found.of[j] == NO_CELL) continue;
      double shift = __ldg(shifts + found.of[j]);
      own.samples[j] = isnan(shift) ? own.samples[j] * SHRINKING : own.samples[j] - shift;
    }
    double terms[TILE];
    FOR_TILE(j) terms[j] = own.weights[j] == 0 ? 0 : own.weights[j] * own.samples[j];
#pragma unroll 1
    for (uint32_t field = 0; field < source.fields; field++)
      FOR_TILE(j) {
        table.add(found.of[j], terms[j], field * source.cells);
        terms[j] = next_term(terms[j], field, own.samples[j], own.weights[j]);
      }
  }

  __device__ double next_term(double term, uint32_t field, double sample, double weight) const {
    if (shifts) return weight == 0 ? 0 : term * sample;
    return field == SUM ? weight : weight * weight;
  }
};

/* What the passes find. Each field has a value for every cell. */
struct profile_findings {
  int64_t cells;
  bool is_weighted;
  exact_sums plain, shifted;
  sample_ranges ranges = {};
  double *shifts = nullptr;

  explicit profile_findings(const bw_table *table)
      : cells(bw_numel(&table->first)), is_weighted(table->cell->takes_weights),
        plain(plain_fields() * cells, ANY_REACH), shifted(SHIFTED_FIELDS * cells, ANY_REACH) {}

  uint32_t plain_fields() const { return is_weighted ? PLAIN_FIELDS : SUM + 1; }
  bool suits(int64_t point_count) const {
    return plain.suits(point_count) && shifted.suits(point_count);
  }
};

bw_status choose_shifts(const profile_findings &found, int device);
bw_status merge_findings(const bw_table *table, const profile_findings &found);

/* add_pass(cells, terms, fields) reads all the points. */
template <typename AddPass>
bw_status make_profile_passes(const bw_table *table, profile_findings found,
                              const AddPass &add_pass) {
  int device = table->first.device;
  scratch owners[4];
  BW_TRY(found.plain.allocate(&owners[0], device));
  BW_TRY(found.shifted.allocate(&owners[1], device));
  BW_TRY(owners[2].allocate(&found.ranges.of, device, found.cells, true));
  BW_TRY(owners[3].allocate(&found.shifts, device, found.cells));
  BW_TRY(add_pass(found.ranges, range_terms{}, 1));
  BW_TRY(add_pass(found.plain, sum_terms{nullptr}, found.plain_fields()));
  BW_TRY(choose_shifts(found, device));
  BW_TRY(add_pass(found.shifted, sum_terms{found.shifts}, SHIFTED_FIELDS));
  return merge_findings(table, found);
}

} // namespace binwise
