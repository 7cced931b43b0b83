/* An axis that grows and a cell that does not add, each one file that the core knows nothing of, go
 * through every call of bw_hist. The results are compared with a plain loop. */
#include "own_kinds.h"

#include "checks.h"

/* The values reach from -100 to 299, which takes 51 bins of width 8 from -104. */
enum { LENGTH = 600000, GROUPS = 4, BINS = 51, FIRST_EDGE = -104, WIDTH = 8 };

static int64_t values[LENGTH], groups[LENGTH], counts[BINS][GROUPS];
static double samples[LENGTH], greatest[BINS][GROUPS];

/* The spread widens, so that the axis has to grow many times. Some points are in no group. */
static void make_points(void) {
  uint64_t state = 1;
  for (int64_t i = 0; i < LENGTH; i++) {
    state = state * 6364136223846793005 + 1442695040888963407;
    int64_t spread = bw_min(1 + i / 40, 100), bits = (int64_t)(state >> 33);
    values[i] = bits % (4 * spread) - spread;
    groups[i] = bits / 1024 % (GROUPS + 1);
    samples[i] = -1 - (double)(bits % 99991);
    if (groups[i] == GROUPS) continue;
    int64_t bin = (values[i] - FIRST_EDGE) / WIDTH;
    double *most = &greatest[bin][groups[i]];
    *most = counts[bin][groups[i]]++ == 0 ? samples[i] : fmax(*most, samples[i]);
  }
}

static bw_hist *new_hist(const bw_cell_kind *cell) {
  const bw_axis *axes[2];
  must(new_doubling_axis(&axes[0]));
  must(bw_integer_axis(&axes[1], 0, GROUPS));
  bw_hist *h;
  must(bw_hist_of_cells(&h, 2, axes, cell));
  bw_axis_release(axes[0]);
  bw_axis_release(axes[1]);
  return h;
}

static bw_status fill(bw_hist *h, int64_t start, int64_t end) {
  bw_tensor x[] = {bw_host_view(values + start, BW_INT64, end - start),
                   bw_host_view(groups + start, BW_INT64, end - start),
                   bw_host_view(samples + start, BW_FLOAT64, end - start)};
  return bw_hist_fill(h, x, NULL);
}

static void check_field(const bw_hist *h, const char *field, const void *expected, int64_t cells) {
  bw_tensor found;
  must(bw_hist_read(&found, h, field, BW_BINS));
  require(bw_numel(&found) == cells && memcmp(found.data, expected, (size_t)cells * 8) == 0, field);
  bw_release(&found);
}

static void check_and_free(bw_hist *h) {
  check_field(h, "counts", counts, (int64_t)BINS * GROUPS);
  if (h->table.cell == &maximum_cell) check_field(h, "greatest", greatest, (int64_t)BINS * GROUPS);
  bw_scalar total;
  must(bw_hist_total(&total, h, BW_WITH_FLOW));
  require(total.integer == LENGTH, "the total");
  bw_hist_free(h);
}

static void fill_in_many_ways(const bw_cell_kind *cell) {
  bw_hist *at_once = new_hist(cell), *in_pieces = new_hist(cell), *merged = new_hist(cell);
  must(fill(at_once, 0, LENGTH));
  check_and_free(at_once);

  for (int64_t i = 0; i < 3000; i++)
    must(bw_hist_add(
        in_pieces,
        (bw_scalar[]){bw_real((double)values[i]), bw_integer(groups[i]), bw_real(samples[i])},
        NULL));
  must(fill(in_pieces, 3000, 3000));
  must(fill(in_pieces, 3000, LENGTH));
  check_and_free(in_pieces);

  /* Finer and coarser axes each get a turn as the receiver. */
  int64_t cuts[][2] = {{100, 900}, {0, 0}, {0, 100}, {2000, LENGTH}, {900, 2000}};
  for (int k = 0; k < 5; k++) {
    bw_hist *piece = new_hist(cell);
    must(fill(piece, cuts[k][0], cuts[k][1]));
    must(bw_hist_merge(merged, piece));
    bw_hist_free(piece);
  }
  check_and_free(merged);
}

static void derive_and_reset(void) {
  bw_hist *h = new_hist(&maximum_cell), *by_group, *by_pair;
  must(fill(h, 0, LENGTH));
  must(bw_hist_project(&by_group, h, 1, (int[]){1}));
  must(bw_hist_rebin(&by_pair, by_group, 0, 2));
  double expected[] = {-INFINITY, -INFINITY};
  for (int bin = 0; bin < BINS; bin++)
    for (int group = 0; group < GROUPS; group++)
      expected[group / 2] = fmax(expected[group / 2], greatest[bin][group]);
  check_field(by_pair, "greatest", expected, 2);
  must(bw_hist_reset(by_pair));
  check_field(by_pair, "greatest", (double[]){-INFINITY, -INFINITY}, 2);
  bw_hist_free(by_pair);
  bw_hist_free(by_group);
  bw_hist_free(h);
}

static void refuse_and_keep(void) {
  bw_hist *h = new_hist(&maximum_cell), *counted = new_hist(&bw_count_cell), *none;
  bw_tensor density;
  must(fill(h, 0, 50));
  int64_t bins = h->axes[0]->bins, limit = bw_max_bins();
  must(bw_set_max_bins(100));
  must_refuse(fill(h, 50, LENGTH), "past the limit");
  require(h->axes[0]->bins == bins, "a refused fill has changed the axis");
  must(bw_set_max_bins(limit));
  must_refuse(bw_hist_merge(h, counted), "the same kind of cell");
  must_refuse(bw_hist_add(h, (bw_scalar[3]){{0}}, &(double){2}), "weights cannot be given");
  must_refuse(bw_hist_rebin(&none, h, 0, 1), "needs edges");
  must_refuse(bw_hist_density(&density, h), "needs edges");
  must(fill(h, 50, LENGTH));
  check_and_free(h);
  bw_hist_free(counted);
}

int main(void) {
  make_points();
  for (int threads = 1; threads <= 7; threads += 3) {
    must(bw_set_threads(threads));
    fill_in_many_ways(&bw_count_cell);
    fill_in_many_ways(&maximum_cell);
  }
  derive_and_reset();
  refuse_and_keep();
  printf("%lld bytes in use\n", (long long)bw_bytes_in_use());
}
