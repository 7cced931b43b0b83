#include "base/tasks.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/error.h"

typedef struct {
  bw_task *task;
  const void *context;
  atomic_bool *failed;
} tasks;

static void run_piece(const void *context, int64_t number, int64_t end, int worker) {
  const tasks *all = context;
  for (; number < end && !*all->failed; number++)
    if (!all->task(all->context, number)) *all->failed = true;
}

bool bw_run_tasks(int workers, int64_t count, int64_t grain, bw_task *task, const void *context) {
  atomic_bool failed = false;
  bw_parallel(workers, count, grain, run_piece, &(tasks){task, context, &failed});
  return !failed;
}

/* A message stays with the thread that failed, so it is copied here for the caller. */
typedef struct {
  pthread_mutex_t lock;
  atomic_int_least64_t number;
  bw_status status;
  char message[BW_MESSAGE_BYTES];
} first_failure;

typedef struct {
  bw_reporting_task *task;
  const void *context;
  first_failure *first;
} reporting_tasks;

static void note_failure(first_failure *first, int64_t number, bw_status status) {
  pthread_mutex_lock(&first->lock);
  if (number < first->number) {
    first->number = number;
    first->status = status;
    snprintf(first->message, sizeof first->message, "%s", bw_error_message());
  }
  pthread_mutex_unlock(&first->lock);
}

static void try_piece(const void *context, int64_t number, int64_t end, int worker) {
  const reporting_tasks *all = context;
  for (; number < end && number < all->first->number; number++) {
    bw_status status = all->task(all->context, number);
    if (status != BW_OK) note_failure(all->first, number, status);
  }
}

bw_status bw_try_tasks(int workers, int64_t count, int64_t grain, bw_reporting_task *task,
                       const void *context) {
  if (count == 1) return task(context, 0);
  first_failure first = {.lock = PTHREAD_MUTEX_INITIALIZER, .number = count};
  bw_parallel(workers, count, grain, try_piece, &(reporting_tasks){task, context, &first});
  return first.status == BW_OK ? BW_OK : BW_FAIL(first.status, "%s", first.message);
}
