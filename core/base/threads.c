/* A pool of threads, started on first need. It serves one loop at a time: a second caller does
 * its own work alone, and so never waits. */
#include "base/threads.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "os/cpus.h"

enum { STACK_BYTES = 1 << 20, YIELDS_BEFORE_SLEEP = 400 };

typedef struct {
  bw_piece *piece;
  const void *context;
  int64_t count, grain;
  atomic_int_least64_t next;
  int helpers;
  atomic_int helpers_busy;
  bw_cpu_set cpus; /* those that the caller may run on; none if the system will not say */
} loop;

typedef struct {
  pthread_t thread;
  pthread_cond_t woken;
  bool is_invited; /* to the current loop, and has not begun */
} helper;

static struct {
  pthread_mutex_t lock;
  pthread_cond_t finished;
  loop *current;
  int threads;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .finished = PTHREAD_COND_INITIALIZER};

static helper helpers[BW_MOST_THREADS];

static void take_pieces(loop *work, int worker) {
  for (int64_t start; (start = atomic_fetch_add(&work->next, work->grain)) < work->count;)
    work->piece(work->context, start, bw_min(start + work->grain, work->count), worker);
}

static void *help(void *context) {
  helper *self = context;
  pthread_mutex_lock(&pool.lock);
  for (;;) {
    while (!self->is_invited) pthread_cond_wait(&self->woken, &pool.lock);
    self->is_invited = false;
    loop *work = pool.current;
    work->helpers_busy++;
    pthread_mutex_unlock(&pool.lock);
    bw_run_on(self->thread, &work->cpus);
    take_pieces(work, 1 + (int)(self - helpers));
    pthread_mutex_lock(&pool.lock);
    if (--work->helpers_busy == 0) pthread_cond_signal(&pool.finished);
  }
  return NULL;
}

/* A forked child has none of the pool's threads, and the lock may have been held by one. */
static void forget_threads(void) {
  pthread_mutex_init(&pool.lock, NULL);
  pthread_cond_init(&pool.finished, NULL);
  pool.current = NULL;
  pool.threads = 0;
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(NULL, NULL, forget_threads);
}

/* If the system refuses a thread, the others take its pieces. */
static void grow_pool(int threads) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  sigset_t all, previous; /* signals belong to the program's own threads */
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  for (; pool.threads < threads; pool.threads++) {
    helper *added = &helpers[pool.threads];
    added->is_invited = false;
    pthread_cond_init(&added->woken, NULL);
    if (pthread_create(&added->thread, &attributes, help, added) != 0) break;
  }
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  pthread_attr_destroy(&attributes);
}

/* Returns how many helpers the loop gets. Unless that is none, the pool is now the loop's. */
static int reserve_helpers(loop *work, int wanted) {
  bw_find_allowed_cpus(&work->cpus);
  if (bw_count_cpus(&work->cpus) == 1) return 0; /* they could only take turns with the caller */
  int granted = 0;
  pthread_mutex_lock(&pool.lock);
  if (!pool.current) {
    if (pool.threads < wanted) grow_pool(wanted);
    granted = (int)bw_min(wanted, pool.threads);
    if (granted > 0) pool.current = work;
  }
  pthread_mutex_unlock(&pool.lock);
  return granted;
}

/* Linux, in a virtual machine above all, tends to wake a thread on the waker's own CPU, where it
 * adds nothing. So a helper is kept off that CPU until it is awake. */
static void invite_helpers(const loop *work) {
  bw_cpu_set elsewhere = work->cpus;
  bw_leave_out_own_cpu(&elsewhere);
  for (helper *who = helpers; who < helpers + work->helpers; who++) {
    bw_run_on(who->thread, &elsewhere);
    pthread_mutex_lock(&pool.lock);
    who->is_invited = true;
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_signal(&who->woken);
  }
}

/* Waits only for helpers that have begun. Their last pieces are short, so it yields at first. */
static void dismiss_helpers(const loop *work) {
  for (int k = 0; k < YIELDS_BEFORE_SLEEP && work->helpers_busy > 0; k++) sched_yield();
  pthread_mutex_lock(&pool.lock);
  for (helper *who = helpers; who < helpers + work->helpers; who++) {
    if (who->is_invited) bw_run_on(who->thread, &work->cpus);
    who->is_invited = false;
  }
  while (work->helpers_busy > 0) pthread_cond_wait(&pool.finished, &pool.lock);
  pool.current = NULL;
  pthread_mutex_unlock(&pool.lock);
}

static void run_loop(loop *work) {
  if (work->helpers > 0) invite_helpers(work);
  take_pieces(work, 0);
  if (work->helpers > 0) dismiss_helpers(work);
}

void bw_parallel(int workers, int64_t count, int64_t grain, bw_piece *piece, const void *context) {
  if (count <= grain) {
    if (count > 0) piece(context, 0, count, 0);
    return;
  }
  loop work = {.piece = piece, .context = context, .count = count, .grain = grain};
  workers = (int)bw_min(workers, bw_divide_up(count, grain));
  if (workers > 1) work.helpers = reserve_helpers(&work, workers - 1);
  run_loop(&work);
}

void bw_split_evenly(int count, bw_piece *piece, const void *context) {
  if (count == 1) {
    piece(context, 0, 1, 0);
    return;
  }
  loop work = {.piece = piece, .context = context, .count = count};
  work.helpers = reserve_helpers(&work, count - 1);
  work.grain = bw_divide_up(count, bw_clamp(bw_count_cpus(&work.cpus), 1, 1 + work.helpers));
  run_loop(&work);
}
