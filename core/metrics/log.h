/* The metrics file: a header, and then a log of records that only grows. A record starts as zeros,
 * and one compare-and-swap of its first word appends it. So nobody waits to append, and a process
 * that is killed leaves no record half made. */
#pragma once

#include "base/error.h"
#include "metrics/shared_file.h"

enum { BW_METRICS_FORMAT = 2, BW_HEADER_BYTES = 4096, BW_JOURNAL_LENGTH = 256 };
/* Records are whole cache lines, so that no two writers share one. */
enum { BW_LINE_BYTES = 64 };

typedef struct {
  char magic[16];
  uint64_t format;
  uint64_t reserved;                /* the bytes that are known to have room on the disk */
  uint64_t appended;                /* the log reaches at least this far */
  uint64_t claims;                  /* how many have been made */
  uint64_t tokens[BW_MOST_WRITERS]; /* of each writer's latest claim */
  uint64_t padding[2];              /* up to a cache line, as every update reads a token */
  /* How many times a slot has been changed, and the numbers of the slots that were changed last.
   * Format 1 has zeros here. */
  uint64_t changes;
  uint32_t journal[BW_JOURNAL_LENGTH];
} bw_header_page;

/* A record's first word. The record is a part of the directory, a slot or a shard. */
typedef union {
  struct {
    uint32_t type;   /* the number of an entry in the directory; see format1.h */
    uint16_t writer; /* or BW_DIRECTORY_PART */
    uint16_t lines;
  };
  uint64_t word;
} bw_record;

enum { BW_DIRECTORY_PART = UINT16_MAX };

/* One view of it. The mapping moves as the log grows, so places in it are kept as offsets. */
typedef struct {
  char *start;
  size_t mapped;
  size_t end;           /* of the records that have been read */
  bw_shared_file *file; /* NULL for memory of this process's own */
  char *name;           /* for messages */
  bool read_only;
} bw_log;

static inline bw_header_page *bw_header_of(const bw_log *log) {
  return (bw_header_page *)log->start;
}

static inline uint16_t bw_lines_for(size_t bytes) {
  return (uint16_t)((bytes + BW_LINE_BYTES - 1) / BW_LINE_BYTES);
}

static inline size_t bw_record_bytes(bw_record record) {
  return (size_t)record.lines * BW_LINE_BYTES;
}

/* A reader that takes no lock checks a slot's id after its loads, and a writer has changed that id
 * before its stores. ThreadSanitizer has no fences, and sees no race between two mappings anyway.
 */
#ifdef __SANITIZE_THREAD__
static inline void bw_order_loads(void) { __atomic_signal_fence(__ATOMIC_ACQUIRE); }
static inline void bw_order_stores(void) { __atomic_signal_fence(__ATOMIC_RELEASE); }
#else
static inline void bw_order_loads(void) { __atomic_thread_fence(__ATOMIC_ACQUIRE); }
static inline void bw_order_stores(void) { __atomic_thread_fence(__ATOMIC_RELEASE); }
#endif

/* Any process that can write the file can spoil it, so nothing in it is taken on trust. */
#define BW_REQUIRE_SOUND(log, condition) BW_REQUIRE(condition, "%s is damaged", (log)->name)

/* `log` starts as zeros, and must be closed even after a failure. */
bw_status bw_open_log(bw_log *log, const char *path, bool read_only);
void bw_close_log(bw_log *log);
/* Reading a file that has been cut short would be a SIGBUS. */
bw_status bw_check_not_truncated(const bw_log *log);

/* The record at the log's `end`, or a word of 0. Moving `end` past it is left to the caller. */
bw_status bw_peek_record(bw_record *record, bw_log *log);
/* Puts a record at `end`, unless another process has. Either way, one is there after a success. */
bw_status bw_offer_record(bw_log *log, bw_record record);
