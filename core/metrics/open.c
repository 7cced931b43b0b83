/* Opening and closing the metrics, and who else may open their file. */
#include <pwd.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/io_error.h"
#include "metrics/directory.h"
#include "metrics/entries.h"
#include "metrics/format1.h"

#define NO_USER ((uid_t)-1)

static bw_status find_user(uid_t *user, const char *owner) {
  char *end, strings[1 << 14];
  unsigned long number = strtoul(owner, &end, 10);
  struct passwd entry, *found = NULL;
  getpwnam_r(owner, &entry, strings, sizeof strings, &found);
  BW_REQUIRE(found || (end > owner && !*end && number < NO_USER), "owner must be a user, got %s",
             bw_show_value(&(bw_value){.text = owner, .length = strlen(owner)}).text);
  *user = found ? found->pw_uid : (uid_t)number;
  return BW_OK;
}

/* Only what differs is changed, so a worker may ask for what its master has already set. */
static bw_status grant(const bw_log *log, int mode, uid_t user) {
  int descriptor = bw_descriptor_of(log->file);
  struct stat facts;
  if (fstat(descriptor, &facts) != 0) return bw_io_error("read", log->name);
  if (mode >= 0 && (int)(facts.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO)) != mode &&
      fchmod(descriptor, (mode_t)mode) != 0)
    return bw_io_error("set the mode of", log->name);
  if (user != NO_USER && facts.st_uid != user && fchown(descriptor, user, (gid_t)-1) != 0)
    return bw_io_error("set the owner of", log->name);
  return BW_OK;
}

static bw_status open_into(bw_metrics *metrics, const char *path, bool read_only, int mode,
                           const char *owner) {
  uid_t user = NO_USER;
  if (owner) BW_TRY(find_user(&user, owner));
  BW_TRY(bw_open_log(&metrics->log, path, read_only));
  BW_TRY(bw_catch_up(metrics)); /* which checks all of it, before anything about it is changed */
  if (path) BW_TRY(grant(&metrics->log, mode, user));
  return read_only ? BW_OK : bw_upgrade_file(metrics);
}

bw_status bw_metrics_open(bw_metrics **out, const char *path, bool read_only, int mode,
                          const char *owner) {
  bw_metrics *metrics = calloc(1, sizeof *metrics);
  if (!metrics) return bw_out_of_memory();
  metrics->claim = BW_NO_CLAIM;
  bw_status status = open_into(metrics, path, read_only, mode, owner);
  if (status == BW_OK)
    *out = metrics;
  else
    bw_metrics_close(metrics);
  return status;
}

void bw_metrics_close(bw_metrics *metrics) {
  if (metrics->log.file) bw_give_up_writer(metrics->log.file, &metrics->claim);
  bw_free_entries(metrics);
  for (uint32_t i = 0; i < metrics->slot_count; i++) free(metrics->slots[i]);
  free(metrics->slots);
  free(metrics->shards);
  free(metrics->lookup.places);
  bw_close_log(&metrics->log);
  free(metrics);
}

size_t bw_metrics_file_id(const bw_metrics *metrics) { return (size_t)metrics->log.file; }
