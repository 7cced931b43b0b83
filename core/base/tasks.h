/* Running items that can fail on several threads. */
#pragma once

#include "base/threads.h"
#include "binwise.h"

/* Does one item, and says whether that succeeded. */
typedef bool bw_task(const void *context, int64_t number);

/* bw_parallel for items that can fail. It stops soon after one does, and then returns false. */
bool bw_run_tasks(int workers, int64_t count, int64_t grain, bw_task *task, const void *context);

/* The same for items that fail with a message. The caller gets that of the first to fail in order.
 */
typedef bw_status bw_reporting_task(const void *context, int64_t number);
bw_status bw_try_tasks(int workers, int64_t count, int64_t grain, bw_reporting_task *task,
                       const void *context);
