#include "metrics/exposition.h"

bw_status bw_make_room(bw_body *body, size_t bytes) {
  if (bytes <= body->room - body->used) return BW_OK;
  size_t room = 2 * body->room + bytes;
  char *grown = realloc(body->start, room);
  if (!grown) return bw_out_of_memory();
  body->start = grown;
  body->room = room;
  return BW_OK;
}

static bw_status write_all(bw_body *body, bw_metrics *metrics, const bw_exposition_format *format) {
  BW_TRY(bw_list_series(metrics));
  for (bw_family *family = metrics->first_family; family; family = family->next) {
    const bw_entry *help = bw_newest_help(metrics, family);
    if (help) BW_TRY(format->write_metric(body, bw_metric_of(help), help->key));
  }
  return metrics->first_family ? format->write_dropped(body, metrics) : BW_OK;
}

bw_status bw_expose(bw_tensor *out, bw_metrics *metrics, const bw_exposition_format *format) {
  bw_body body = {0};
  bw_status status = write_all(&body, metrics, format);
  int64_t length = (int64_t)body.used;
  if (status == BW_OK)
    status = bw_wrap(out, body.start, 1, &length, NULL, BW_UINT8, BW_CPU, free, body.start);
  if (status != BW_OK) free(body.start);
  return status;
}
