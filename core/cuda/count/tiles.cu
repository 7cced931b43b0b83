/* Counting any points that have no weights. */
#include "cuda/count/tile_reader.cuh"

namespace binwise {

bw_status count_tiles(const bw_table *table, bool overwrite, const points &all) {
  device_scope scope(table->first.device);
  BW_TRY(scope.status);
  tile_reader<count_terms> reader(all, {}, 1);
  count_needs needs = reader.needs();
  needs.spare_rows = 1;
  count_layout layout = choose_layout(needs, scope.facts);
  if (layout.is_whole) return count_whole(scope, table, overwrite, layout, reader);

  wide_table wide;
  BW_TRY(wide.start(table, overwrite));
  count_cells counts = {static_cast<word *>(wide.table.first.data)};
  BW_TRY(launch_count<private_table<count_cells>>(scope, layout, counts, reader));
  return wide.finish();
}

} // namespace binwise
