#include "metrics/log.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/io_error.h"
#include "os/files.h"
#include "os/pages.h"

enum { GROWTH_BYTES = 1 << 16 };
/* So that the number of a line fits 32 bits. */
#define MOST_BYTES ((uint64_t)BW_LINE_BYTES << 32)

static const bw_header_page new_header = {.magic = "binwise metrics\n",
                                          .format = BW_METRICS_FORMAT,
                                          .reserved = BW_HEADER_BYTES,
                                          .appended = BW_HEADER_BYTES};

static uint64_t load(const uint64_t *word) { return __atomic_load_n(word, __ATOMIC_ACQUIRE); }

static void raise_to(uint64_t *word, uint64_t least) {
  uint64_t seen = load(word);
  while (seen < least &&
         !__atomic_compare_exchange_n(word, &seen, least, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
    ;
}

/* ---- Room ---- */

static bw_status size_of(size_t *size, const bw_log *log) {
  struct stat facts = {0};
  if (fstat(bw_descriptor_of(log->file), &facts) != 0) return bw_io_error("read", log->name);
  *size = (size_t)facts.st_size;
  return BW_OK;
}

static bw_status check_holds(const bw_log *log, size_t bytes) {
  size_t size = bytes;
  if (log->file) BW_TRY(size_of(&size, log));
  BW_REQUIRE(size >= bytes, "%s is truncated: it has %zu of its %zu bytes", log->name, size, bytes);
  return BW_OK;
}

bw_status bw_check_not_truncated(const bw_log *log) { return check_holds(log, log->mapped); }

/* Touching a page that a full disk has no room for is a SIGBUS, so room is taken beforehand. */
static bw_status reserve(const bw_log *log, size_t from, size_t to) {
  if (!log->file || bw_reserve_room(bw_descriptor_of(log->file), from, to - from)) return BW_OK;
  return bw_io_error("reserve room for", log->name);
}

static bw_status map_up_to(bw_log *log, size_t bytes) {
  if (bytes <= log->mapped) return BW_OK;
  BW_REQUIRE_SOUND(log, bytes % BW_LINE_BYTES == 0 && bytes <= MOST_BYTES);
  BW_TRY(check_holds(log, bytes));
  void *moved = bw_extend_mapping(log->start, log->mapped, bytes);
  if (!moved) return bw_io_error("map", log->name);
  log->start = moved;
  log->mapped = bytes;
  return BW_OK;
}

static bw_status map_reserved(bw_log *log) {
  return map_up_to(log, load(&bw_header_of(log)->reserved));
}

static bw_status grow_to_hold(bw_log *log, size_t bytes) {
  if (bytes <= log->mapped) return BW_OK;
  bytes = (bytes + GROWTH_BYTES - 1) / GROWTH_BYTES * GROWTH_BYTES;
  BW_REQUIRE(bytes <= MOST_BYTES, "%s has reached its limit of 256 GiB", log->name);
  BW_TRY(reserve(log, log->mapped, bytes));
  BW_TRY(map_up_to(log, bytes));
  raise_to(&bw_header_of(log)->reserved, bytes);
  return BW_OK;
}

/* ---- Opening ---- */

/* The caller has the lock. A kill cannot split a write of one page, though a full disk can. */
static bw_status write_header_if_empty(const bw_log *log) {
  size_t size = 0;
  BW_TRY(size_of(&size, log));
  if (size > 0) return BW_OK;
  char page[BW_HEADER_BYTES] = {0};
  memcpy(page, &new_header, sizeof new_header);
  errno = ENOSPC; /* which a short write does not set */
  if (pwrite(bw_descriptor_of(log->file), page, sizeof page, 0) == sizeof page) return BW_OK;
  bw_status status = bw_io_error("write", log->name);
  return ftruncate(bw_descriptor_of(log->file), 0) == 0 ? status : bw_io_error("empty", log->name);
}

static bw_status start_if_empty(const bw_log *log) {
  size_t size = 0;
  BW_TRY(size_of(&size, log));
  if (size > 0) return BW_OK;
  BW_REQUIRE(!log->read_only, "%s is empty", log->name);
  if (!bw_lock_directory(log->file)) return bw_io_error("lock", log->name);
  bw_status status = write_header_if_empty(log);
  bw_unlock_directory(log->file);
  return status;
}

static bw_status check_header(const bw_log *log) {
  bw_header_page header = {0};
  ssize_t bytes = pread(bw_descriptor_of(log->file), &header, sizeof header, 0);
  if (bytes < 0) return bw_io_error("read", log->name);
  BW_REQUIRE(memcmp(header.magic, new_header.magic, sizeof header.magic) == 0,
             "%s is not a file of binwise metrics", log->name);
  BW_REQUIRE(bytes < (ssize_t)sizeof header ||
                 (header.format >= 1 && header.format <= BW_METRICS_FORMAT),
             "%s has format version %zu, and this binwise reads versions 1 to %d", log->name,
             (size_t)header.format, BW_METRICS_FORMAT);
  return check_holds(log, BW_HEADER_BYTES);
}

static bw_status map_header(bw_log *log) {
  int protection = log->read_only ? PROT_READ : PROT_READ | PROT_WRITE;
  void *start = log->file ? mmap(NULL, BW_HEADER_BYTES, protection, MAP_SHARED,
                                 bw_descriptor_of(log->file), 0)
                          : bw_map_zeros(BW_HEADER_BYTES);
  if (!start || start == MAP_FAILED) return bw_io_error("map", log->name);
  log->start = start;
  log->mapped = log->end = BW_HEADER_BYTES;
  return BW_OK;
}

bw_status bw_open_log(bw_log *log, const char *path, bool read_only) {
  log->read_only = read_only;
  log->name = strdup(path ? path : "the metrics");
  if (!log->name) return bw_out_of_memory();
  if (!path) {
    BW_TRY(map_header(log));
    *bw_header_of(log) = new_header;
    return BW_OK;
  }
  BW_TRY(bw_open_shared(&log->file, path, read_only));
  BW_TRY(start_if_empty(log));
  BW_TRY(check_header(log));
  BW_TRY(map_header(log));
  BW_TRY(map_reserved(log));
  return read_only ? BW_OK : reserve(log, 0, log->mapped); /* a copy of the file may have holes */
}

void bw_close_log(bw_log *log) {
  if (log->start) munmap(log->start, log->mapped);
  if (log->file) bw_close_shared(log->file);
  free(log->name);
}

/* ---- Records ---- */

static uint64_t *word_at_end(const bw_log *log) { return (uint64_t *)(log->start + log->end); }

bw_status bw_peek_record(bw_record *record, bw_log *log) {
  uint64_t appended = load(&bw_header_of(log)->appended);
  BW_TRY(map_reserved(log));
  record->word = log->end < log->mapped ? load(word_at_end(log)) : 0;
  if (!record->word) {
    BW_REQUIRE_SOUND(log, log->end >= appended);
    return BW_OK;
  }
  BW_TRY(map_reserved(log)); /* its room may have been taken only just now */
  BW_REQUIRE_SOUND(log, record->lines > 0 && bw_record_bytes(*record) <= log->mapped - log->end);
  return BW_OK;
}

bw_status bw_offer_record(bw_log *log, bw_record record) {
  size_t new_end = log->end + bw_record_bytes(record);
  BW_TRY(grow_to_hold(log, new_end));
  uint64_t none = 0;
  if (__atomic_compare_exchange_n(word_at_end(log), &none, record.word, false, __ATOMIC_ACQ_REL,
                                  __ATOMIC_ACQUIRE))
    raise_to(&bw_header_of(log)->appended, new_end);
  return BW_OK;
}
