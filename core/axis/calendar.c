/* The calendar axis: bins of some whole months, from the earliest that holds data to the latest.
 * Months and bins are both counted from January of the year 0. */
#include "axis/edges.h"
#include "tensor/scalar.h"

typedef struct {
  bw_axis axis;
  int64_t months; /* in each bin */
  int64_t first;  /* how many bins from the year 0 the first one starts */
} calendar_axis;

enum { SECONDS_IN_DAY = 86400, SECONDS_IN_MEAN_MONTH = 2629746, MONTHS_TO_YEAR_10000 = 120000 };

/* Far more than any use needs, and few enough that an edge's seconds fit in int64. */
#define MOST_MONTHS INT64_C(12000000000)

static const calendar_axis *own(const bw_axis *axis) { return (const calendar_axis *)axis; }

static bool is_leap(int64_t year) { return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0); }

static int64_t days_before(int64_t months) {
  static const int days_before_month[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
  int64_t year = months / 12, month = months % 12;
  int64_t earlier_leap_days = (year + 3) / 4 - (year + 99) / 100 + (year + 399) / 400;
  return 365 * year + earlier_leap_days + days_before_month[month] + (month >= 2 && is_leap(year));
}

/* In seconds since 1970. */
static double start_of_month(int64_t months) {
  return (double)((days_before(months) - days_before(INT64_C(12) * 1970)) * SECONDS_IN_DAY);
}

static bw_wide edge(const bw_axis *axis, int64_t i) {
  return (bw_wide){.real = start_of_month((own(axis)->first + i) * own(axis)->months)};
}

static bw_status count_bins_before(int64_t *bins, const calendar_axis *axis, double time) {
  BW_REQUIRE(time >= start_of_month(0) && time < start_of_month(MONTHS_TO_YEAR_10000),
             "months and years need times in the years 0 to 9999, as seconds since 1970, got %s",
             bw_show_real(time).text);
  int64_t months = (int64_t)((time - start_of_month(0)) / SECONDS_IN_MEAN_MONTH);
  while (time < start_of_month(months)) months--;
  while (time >= start_of_month(months + 1)) months++;
  *bins = months / axis->months;
  return BW_OK;
}

/* An axis with its own bins, and those from `first` up to `end`. */
static bw_status cover(const bw_axis **out, const bw_axis *axis, int64_t first, int64_t end) {
  if (axis->bins > 0) {
    first = bw_min(first, own(axis)->first);
    end = bw_max(end, own(axis)->first + axis->bins);
  }
  if (end - first == axis->bins) return bw_give_axis(out, axis);
  BW_TRY(bw_check_bin_limit("the calendar axis", (double)(end - first)));
  calendar_axis grown = *own(axis);
  grown.first = first;
  grown.axis.bins = end - first;
  return bw_copy_axis((bw_axis **)out, &grown.axis, sizeof grown, 0);
}

static bw_status grow(const bw_axis **grown, const bw_axis *axis, bw_dtype type,
                      const bw_wide *values, int64_t n) {
  double earliest = INFINITY, latest = -INFINITY;
  for (int64_t i = 0; i < n; i++) {
    double time = bw_round_to_real(type, values[i], false);
    if (isfinite(time)) earliest = fmin(earliest, time), latest = fmax(latest, time);
  }
  if (earliest > latest) return bw_give_axis(grown, axis);
  int64_t first, last;
  BW_TRY(count_bins_before(&first, own(axis), earliest));
  BW_TRY(count_bins_before(&last, own(axis), latest));
  return cover(grown, axis, first, last + 1);
}

static bw_status join(const bw_axis **joined, const bw_axis *axis, const bw_axis *other) {
  BW_REQUIRE(own(axis)->months == own(other)->months,
             "other must have equal axes, got periods of %s and %s months",
             bw_show_integer(own(axis)->months).text, bw_show_integer(own(other)->months).text);
  if (other->bins == 0) return bw_give_axis(joined, axis);
  return cover(joined, axis, own(other)->first, own(other)->first + other->bins);
}

static bw_status undo_growth(const bw_axis **emptied, const bw_axis *axis) {
  return bw_calendar_axis(emptied, own(axis)->months);
}

static int64_t bin_after_growth(const bw_axis *axis, int64_t bin, const bw_axis *grown,
                                int64_t *run) {
  *run = axis->bins - bin;
  return own(axis)->first + bin - own(grown)->first;
}

static const bw_axis_kind kind = {.name = "calendar",
                                  .index = bw_search_edges,
                                  .edge = edge,
                                  .prepare = bw_prepare_lookup,
                                  .grow = grow,
                                  .join = join,
                                  .undo_growth = undo_growth,
                                  .bin_after_growth = bin_after_growth,
                                  .grows_by_extremes = true};

bw_status bw_calendar_axis(const bw_axis **out, int64_t months) {
  BW_REQUIRE(months >= 1 && months <= MOST_MONTHS, "months must be from 1 to %s, got %s",
             bw_show_integer(MOST_MONTHS).text, bw_show_integer(months).text);
  calendar_axis empty = {.axis = {.kind = &kind, .edge_dtype = BW_FLOAT64, .flags = BW_OPEN_END},
                         .months = months};
  return bw_copy_axis((bw_axis **)out, &empty.axis, sizeof empty, 0);
}
