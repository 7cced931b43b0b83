/* A file that processes share, and its locks: one for each writer, and one for adding names and
 * series. They are byte-range locks, so the kernel frees those of a process that dies. */
#pragma once

#include "metrics/metrics.h"

typedef struct bw_shared_file bw_shared_file;

/* A writer's number, for as long as its lock is held. Each claim ever made has a token of its own.
 */
typedef struct {
  int writer;
  uint64_t token;
} bw_claim;

#define BW_NO_CLAIM ((bw_claim){.writer = 0, .token = UINT64_MAX})

/* Opening for writing creates a file that is missing. */
bw_status bw_open_shared(bw_shared_file **out, const char *path, bool read_only);
void bw_close_shared(bw_shared_file *file);
int bw_descriptor_of(const bw_shared_file *file);

/* Waits for the lock. False, with the reason in errno, if the system has none to give. */
bool bw_lock_directory(bw_shared_file *file);
void bw_unlock_directory(bw_shared_file *file);

/* Sets the claim's writer to the first that is free, without waiting, and says whether one was. In
 * a forked child the claim becomes BW_NO_CLAIM, so it must stay in place until it is given up. */
bool bw_claim_writer(bw_shared_file *file, bw_claim *claim);
void bw_give_up_writer(bw_shared_file *file, bw_claim *claim);
