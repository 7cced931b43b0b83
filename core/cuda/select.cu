/* Radix select. Each pass counts the next digit of the keys that begin as the wanted one does, and
 * so finds one more of its digits. Nothing is moved, and the host never waits. */
#include "backend/quantile.h"
#include "cuda/count/kernel.cuh"
#include "cuda/fold_lines.cuh"
#include "cuda/select.cuh"

namespace binwise {
namespace {

constexpr int DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS;
constexpr int64_t SHORTEST_LINE = 1 << 12, MOST_QUANTILES = 4;

/* The element that has some rank in its line. Equal keys rank by their offsets. */
struct target {
  uint64_t key, offset; /* their digits so far, with zeros below */
  int64_t rank;         /* among the elements that have those digits */
};

/* The offset of a target that comes after all its equals, which needs no passes. */
constexpr uint64_t ANY_OFFSET = UINT64_MAX;

struct digit_pass {
  static constexpr int THREADS = MOST_THREADS;
  radix_keys keys;
  int64_t length, targets_per_line;
  target *targets;
  word *counts; /* [target][digit] */
  bool is_of_offsets = false;
  int shift = 0;

  __device__ void add_to(const private_table<count_cells> &table, const share &own) const {
    const target *wanted = targets + own.line * targets_per_line;
    if (is_of_offsets && wanted->offset == ANY_OFFSET) return;
    operand x = {keys.data, 1, length, 0, keys.dtype};
    for (int64_t first = own.rank; first < length; first += int64_t{TILE} * own.team) {
      int count =
          1 + (int)((uint32_t)bw_min(length - 1 - first, int64_t{TILE - 1} * own.team) / own.team);
      tile_bits found = load(x, {{0, own.line}, first, own.team, count, false});
      keys.from_bits(found.of);
#pragma unroll 1
      for (uint32_t k = 0; k < targets_per_line; k++) {
        target one = wanted[k];
        FOR_TILE(j) {
          uint64_t past =
              is_of_offsets ? first + int64_t{j} * own.team - one.offset : found.of[j] - one.key;
          if (past >> shift < DIGITS && j < count && (!is_of_offsets || found.of[j] == one.key))
            table.add_inside(k * DIGITS + (uint32_t)(past >> shift), 1);
        }
      }
    }
  }

  /* Finds one target's digit, and clears its counts for the next pass. */
  __device__ void operator()(int64_t number) const {
    target own = targets[number];
    if (is_of_offsets && own.offset == ANY_OFFSET) return;
    word *own_counts = counts + number * DIGITS, digit = 0;
    for (; own.rank >= (int64_t)own_counts[digit]; digit++) own.rank -= (int64_t)own_counts[digit];
    (is_of_offsets ? own.offset : own.key) |= digit << shift;
    if (!is_of_offsets && shift == 0 && own.rank + 1 == (int64_t)own_counts[digit])
      own.offset = ANY_OFFSET;
    targets[number] = own;
    for (int k = 0; k < DIGITS; k++) own_counts[k] = 0;
  }
};

class selection {
public:
  selection(const bw_tensor *x, bool descending, int64_t targets_per_line)
      : pass{radix_keys(x, descending), x->shape[x->ndim - 1], targets_per_line, nullptr, nullptr},
        lines(bw_numel(x) / pass.length), target_count(lines * targets_per_line),
        device(x->device) {}

  bool is_worthwhile() const {
    return pass.length >= SHORTEST_LINE * pass.targets_per_line / 2 &&
           target_count * DIGITS <= INT32_MAX;
  }

  bw_status allocate() {
    BW_TRY(for_targets.allocate(&pass.targets, device, target_count));
    return for_counts.allocate(&pass.counts, device, target_count * DIGITS, true);
  }

  /* Of the keys, or else of the offsets, once the targets have their ranks. */
  bw_status find_digits(bool of_offsets) {
    int bits = of_offsets ? bits_for(pass.length - 1) : pass.keys.bits();
    count_needs needs = {lines, pass.length, pass.targets_per_line * DIGITS, digit_pass::THREADS};
    pass.is_of_offsets = of_offsets;
    for (pass.shift = (bits - 1) / DIGIT_BITS * DIGIT_BITS; pass.shift >= 0;
         pass.shift -= DIGIT_BITS) {
      BW_TRY(add_to_cells(device, count_cells{pass.counts}, needs, pass));
      BW_TRY(for_each(device, target_count, pass));
    }
    return BW_OK;
  }

  digit_pass pass;
  const int64_t lines, target_count;

private:
  int device;
  scratch for_targets, for_counts;
};

struct number_count {
  using partial = int64_t;
  const void *data;
  bw_dtype dtype;

  __device__ int64_t empty() const { return 0; }
  __device__ int64_t element(int64_t offset, int64_t) const {
    return !isnan(bw_load_real(dtype, data, offset));
  }
  __device__ int64_t join(int64_t a, int64_t b) const { return a + b; }
};

struct candidate {
  uint64_t key, offset;

  __device__ bool comes_before(const candidate &other) const {
    return key < other.key || (key == other.key && offset < other.offset);
  }
};

} // namespace

/* The last that is kept is selected. Those up to it are gathered in any order, and each then counts
 * the others that come before it. */
bw_status select_first(bool *is_done, const sorted_lines &out, const bw_tensor *x,
                       bool descending) {
  selection last(x, descending, 1);
  int64_t kept = out.kept, length = out.length;
  *is_done = last.is_worthwhile() && kept <= 16 * length / kept;
  if (!*is_done) return BW_OK;
  scratch for_candidates, for_cursors;
  candidate *candidates = nullptr;
  word *cursors = nullptr;
  BW_TRY(last.allocate());
  BW_TRY(for_candidates.allocate(&candidates, x->device, last.lines * kept));
  BW_TRY(for_cursors.allocate(&cursors, x->device, last.lines, true));
  target *targets = last.pass.targets;
  radix_keys keys = last.pass.keys;

  BW_TRY(for_each(x->device, last.lines, [=] __device__(int64_t line) {
    targets[line] = {0, 0, kept - 1};
  }));
  BW_TRY(last.find_digits(false));
  BW_TRY(last.find_digits(true));
  BW_TRY(for_each(x->device, bw_numel(x), [=] __device__(int64_t i) {
    int64_t line = i / length;
    candidate own = {keys[i], (uint64_t)(i - line * length)};
    if (!candidate{targets[line].key, targets[line].offset}.comes_before(own))
      candidates[line * kept + (int64_t)atomicAdd(cursors + line, word{1})] = own;
  }));
  return for_each(x->device, last.lines * kept, [=] __device__(int64_t i) {
    int64_t line = i / kept, rank = 0;
    for (int64_t k = line * kept; k < (line + 1) * kept; k++)
      rank += candidates[k].comes_before(candidates[i]);
    out.place(line, rank, (int64_t)candidates[i].offset);
  });
}

/* Each quantile has two targets, at the ranks on either side of it. */
bw_status select_quantiles(bool *is_done, double *found, const bw_tensor *x,
                           const bw_quantiles &wanted) {
  selection ranks(x, false, 2 * wanted.count);
  *is_done = wanted.count <= MOST_QUANTILES && ranks.is_worthwhile();
  if (!*is_done) return BW_OK;
  BW_TRY(ranks.allocate());
  digit_pass pass = ranks.pass;

  /* Until the end, `found` has the position of each quantile in its line, or NaN. */
  auto aim = [=] __device__(int64_t line, int64_t numbers) {
    bool has_result = numbers > 0 && (wanted.skip_nan || numbers == pass.length);
    for (int64_t k = 0, i = line * wanted.count; k < wanted.count; k++, i++) {
      double position = has_result ? bw_quantile_position(wanted.q[k], numbers, wanted.method) : 0;
      found[i] = has_result ? position : NAN;
      pass.targets[2 * i] = {0, 0, (int64_t)floor(position)};
      pass.targets[2 * i + 1] = {0, 0, (int64_t)ceil(position)};
    }
  };
  BW_TRY(fold_lines(x, x->ndim - 1, number_count{x->data, x->dtype}, aim));
  BW_TRY(ranks.find_digits(false));
  return for_each(x->device, ranks.lines * wanted.count, [=] __device__(int64_t i) {
    if (isnan(found[i])) return;
    found[i] = bw_interpolate(pass.keys.real_of(pass.targets[2 * i].key),
                              pass.keys.real_of(pass.targets[2 * i + 1].key),
                              found[i] - floor(found[i]), wanted.method);
  });
}

} // namespace binwise
