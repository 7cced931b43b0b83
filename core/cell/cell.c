/* The table of kinds of cell. */
#include "cell/cell.h"

#include "cell/moments.h"

static const bw_cell_kind *const KINDS[] = {
    &bw_count_cell, &bw_sum_cell, &bw_weighted_cell, &bw_moments_cell, &bw_weighted_moments_cell,
    NULL,
};

bw_status bw_find_cell_kind(const bw_cell_kind **kind, const char *name) {
  const bw_cell_kind *const *listed = KINDS;
  while (*listed && strcmp((*listed)->name, name) != 0) listed++;
  BW_REQUIRE(*listed, "there is no kind of cell named \"%s\"", name);
  *kind = *listed;
  return BW_OK;
}

int bw_find_field(const bw_cell_kind *kind, const char *name) {
  int number = kind->field_count - 1;
  while (number >= 0 && strcmp(kind->fields[number].name, name) != 0) number--;
  return number;
}

const char *bw_cell_field(const char *cell, int number) {
  const bw_cell_kind *kind;
  if (bw_find_cell_kind(&kind, cell) != BW_OK) return NULL;
  return number >= 0 && number < kind->field_count ? kind->fields[number].name : NULL;
}

void bw_empty_cells(const bw_cell_kind *kind, bw_cells cells, int64_t n) {
  for (int field = 0; field < kind->field_count; field++) {
    bw_wide *words = bw_field_of(cells, field), empty = kind->fields[field].empty;
    if (empty.integer == 0)
      memset(words, 0, (size_t)n * sizeof *words);
    else
      for (int64_t i = 0; i < n; i++) words[i] = empty;
  }
}
