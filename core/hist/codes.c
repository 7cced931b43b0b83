#include "hist/codes.h"

#include "axis/category.h"
#include "base/memory.h"

static void index_codes(const bw_axis *axis, bw_dtype type, const bw_wide *values, int n,
                        uint32_t *restrict slots) {
  const bw_coded_axis *coded = (const bw_coded_axis *)axis;
  for (int i = 0; i < n; i++)
    slots[i] = (uint64_t)values[i].integer < (uint64_t)coded->codes
                   ? coded->slots[values[i].integer]
                   : bw_nan_slot((uint32_t)axis->bins);
}

static const bw_axis_kind kind = {.name = "category", .index = index_codes, .is_unordered = true};

static bw_status check_codes(const bw_tensor *codes, const bw_axis *dictionary) {
  bw_extremes found;
  BW_TRY(bw_backend_of(codes)->extremes(&found, codes));
  int64_t least = found.least.integer, greatest = found.greatest.integer;
  BW_REQUIRE(least >= -1 && greatest < dictionary->bins, "codes must be from -1 to %s, got %s",
             bw_show_integer(dictionary->bins - 1).text,
             bw_show_integer(least < -1 ? least : greatest).text);
  return BW_OK;
}

bw_status bw_code_axis(bw_coded_axis *coded, bool *could_grow, const bw_axis *axis,
                       const bw_axis *dictionary) {
  *coded = (bw_coded_axis){{.kind = &kind, .bins = axis->bins}, axis, dictionary->bins, NULL};
  BW_TRY(bw_allocate((void **)&coded->slots, (size_t)dictionary->bins * sizeof(uint32_t), false));
  *could_grow = false;
  for (int64_t code = 0; code < dictionary->bins; code++) {
    bw_value category = bw_category_at(dictionary, code);
    coded->slots[code] = bw_category_slot(axis, &category);
    *could_grow |= axis->kind->grow && coded->slots[code] > axis->bins;
  }
  return BW_OK;
}

static bw_status grow_by_codes(const bw_axis **axis, const bw_tensor *codes,
                               const bw_axis *dictionary) {
  BW_LOCAL_AXIS(seen); /* the missing code, and then the others in order of first appearance */
  BW_TRY(bw_category_axis(&seen, &(bw_value){.number = bw_integer(-1)}, 1, true));
  BW_TRY(bw_grow_by_all(&seen, codes));
  BW_SCRATCH(categories);
  BW_TRY(bw_allocate(&categories, (size_t)seen->bins * sizeof(bw_value), false));
  for (int64_t i = 1; i < seen->bins; i++)
    ((bw_value *)categories)[i - 1] =
        bw_category_at(dictionary, bw_category_at(seen, i).number.integer);
  const bw_axis *grown;
  BW_TRY(bw_append_categories(&grown, *axis, categories, seen->bins - 1));
  bw_replace_axis(axis, grown);
  return BW_OK;
}

bw_status bw_decode_axis(bw_coded_axis *coded, const bw_axis **axis, const bw_tensor *codes,
                         const bw_axis *dictionary) {
  BW_TRY(check_codes(codes, dictionary));
  bool could_grow;
  BW_TRY(bw_code_axis(coded, &could_grow, *axis, dictionary));
  if (!could_grow) return BW_OK;
  BW_TRY(grow_by_codes(axis, codes, dictionary));
  bw_free(coded->slots);
  return bw_code_axis(coded, &could_grow, *axis, dictionary);
}
