/* Adding a metric to the directory, and making it the newest of its name. */
#include <stdlib.h>

#include "metrics/directory.h"

/* A declaration that is new in any way ends in a new help entry. */
static bool allows_declaration(const bw_metrics *metrics, const bw_entry *wanted, int64_t most) {
  return metrics->help_count < most;
}

static bw_status declare_entry(bw_entry **out, bw_metrics *metrics, bw_entry_kind kind,
                               bw_entry *parent, const void *key, size_t key_bytes) {
  bw_entry wanted = {.kind = kind, .parent = parent, .key = key, .key_bytes = key_bytes};
  BW_TRY(bw_find_or_add_entry(out, metrics, &wanted, allows_declaration, BW_MOST_DECLARATIONS));
  BW_REQUIRE(*out, "there are already %d different declarations in %s, which is the limit",
             BW_MOST_DECLARATIONS, metrics->log.name);
  return BW_OK;
}

static bw_status declare_layout(bw_entry **out, bw_metrics *metrics, bw_entry *family,
                                const bw_declaration *given) {
  size_t edge_bytes = ((size_t)given->buckets + 1) * sizeof *given->edges,
         name_bytes = strlen(given->label_names),
         bytes = sizeof(bw_layout) + edge_bytes + name_bytes;
  bw_layout *layout = malloc(bytes);
  if (!layout) return bw_out_of_memory();
  *layout = (bw_layout){given->buckets, given->is_exponential, (int16_t)given->scale};
  memcpy(mempcpy(layout->edges, given->edges, edge_bytes), given->label_names, name_bytes);
  bw_status status = declare_entry(out, metrics, BW_METRIC, family, layout, bytes);
  free(layout);
  return status;
}

bw_status bw_declare(bw_metric **out, bw_metrics *metrics, const bw_declaration *declaration) {
  BW_REQUIRE(!metrics->log.read_only, "%s was opened with read_only", metrics->log.name);
  const char *name = declaration->name, *text = declaration->help;
  bw_entry *family, *metric, *help;
  BW_TRY(declare_entry(&family, metrics, BW_FAMILY, NULL, name, strlen(name)));
  BW_TRY(declare_layout(&metric, metrics, family, declaration));
  BW_TRY(declare_entry(&help, metrics, BW_HELP, metric, text, strlen(text)));
  __atomic_store_n(&bw_state_of(metrics, (bw_family *)family)->newest_help, help->number,
                   __ATOMIC_RELEASE);
  *out = (bw_metric *)metric;
  return BW_OK;
}
