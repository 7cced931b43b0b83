#include "io/write/part.h"

#include "base/error.h"

/* Longer parts gain nothing, and Parquet's row groups can end only where a part does. */
enum { MOST_ROWS = 1 << 14 };

static bw_status add_text_bytes(bw_part *part, const bw_export_column *column) {
  for (int64_t row = part->first; row < part->end; row++) {
    bw_value value = bw_text_at(column, row);
    BW_REQUIRE(value.text || ((const int32_t *)column->values)[row] < 0,
               "column \"%s\" has a code that stands for no text", column->name);
    part->text_bytes += (int64_t)value.length;
  }
  return BW_OK;
}

bw_status bw_cut_part(bw_part *part, const bw_export_column *columns, int count, int64_t first,
                      int64_t rows, int64_t row_bytes, int64_t most_bytes) {
  int64_t taken = bw_min(rows - first, bw_clamp(most_bytes / (row_bytes + 1), 1, MOST_ROWS));
  for (;; taken /= 2) {
    *part = (bw_part){.first = first, .end = first + taken};
    for (int k = 0; k < count; k++)
      if (columns[k].type == BW_TEXTS) BW_TRY(add_text_bytes(part, &columns[k]));
    if (taken <= 1 || part->text_bytes <= most_bytes) return BW_OK;
  }
}
