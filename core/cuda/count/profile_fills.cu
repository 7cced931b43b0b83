/* The passes of a profile, over the columns of a program. */
#include "cuda/count/fills.cuh"
#include "cuda/count/profiles.cuh"

namespace binwise {

bw_status profile_program(bool *is_done, const bw_table *table, const bw_program *compiled,
                          const bw_tensor *outline, const bw_program_fill *fill) {
  described_fills all(outline, compiled);
  profile_findings found(table);
  BW_TRY(all.describe(fill, 1));
  *is_done = false;
  if (!all.builder.fits || !found.suits(bw_numel(outline))) return BW_OK;
  BW_TRY(make_profile_passes(table, found, [&](const auto &cells, auto terms, uint32_t fields) {
    return all.add_to(cells, fields * found.cells, terms, fields);
  }));
  return all.builder.check_rows(is_done);
}

} // namespace binwise
