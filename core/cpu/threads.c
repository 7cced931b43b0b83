/* A pool of threads, started on first need. It serves one loop at a time: a second caller does
 * its own work alone, and so never waits. */
#include "cpu/threads.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/inline.h"

enum { STACK_BYTES = 1 << 20, YIELDS_BEFORE_SLEEP = 400 };

typedef struct {
  bw_piece *piece;
  const void *context;
  int64_t count, grain;
  atomic_int_least64_t next;
  int workers, seats_taken;
  atomic_int helpers_busy;
} loop;

static struct {
  pthread_mutex_t lock;
  pthread_cond_t offered, finished;
  loop *current;
  int threads;
  int avoided_cpu; /* the one that the helpers keep off, or -1 */
  pthread_t helpers[BW_MOST_THREADS];
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .offered = PTHREAD_COND_INITIALIZER,
          .finished = PTHREAD_COND_INITIALIZER};

static void take_pieces(loop *work, int worker) {
  for (int64_t start; (start = atomic_fetch_add(&work->next, work->grain)) < work->count;)
    work->piece(work->context, start, bw_min(start + work->grain, work->count), worker);
}

static void *help(void *unused) {
  pthread_mutex_lock(&pool.lock);
  for (;;) {
    while (!pool.current || pool.current->seats_taken == pool.current->workers)
      pthread_cond_wait(&pool.offered, &pool.lock);
    loop *work = pool.current;
    int worker = work->seats_taken++;
    work->helpers_busy++;
    pthread_mutex_unlock(&pool.lock);
    take_pieces(work, worker);
    pthread_mutex_lock(&pool.lock);
    if (--work->helpers_busy == 0) pthread_cond_broadcast(&pool.finished);
  }
  return NULL;
}

/* A forked child has none of the pool's threads, and the lock may have been held by one. */
static void forget_threads(void) {
  pthread_mutex_init(&pool.lock, NULL);
  pthread_cond_init(&pool.offered, NULL);
  pthread_cond_init(&pool.finished, NULL);
  pool.current = NULL;
  pool.threads = 0;
}

static void watch_forks(void) { pthread_atfork(NULL, NULL, forget_threads); }

/* If the system refuses a thread, the others take its pieces. */
static void grow_pool(int threads) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  sigset_t all, previous; /* signals belong to the program's own threads */
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  while (pool.threads < threads &&
         !pthread_create(&pool.helpers[pool.threads], &attributes, help, NULL))
    pool.threads++;
  pool.avoided_cpu = -1;
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  pthread_attr_destroy(&attributes);
}

/* Linux, in a virtual machine above all, tends to wake a thread on the waker's own CPU, where it
 * adds nothing. So helpers may run wherever the caller may, except there. */
static void steer_helpers(void) {
  int cpu = sched_getcpu();
  cpu_set_t allowed;
  if (cpu == pool.avoided_cpu || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  if (CPU_COUNT(&allowed) > 1) CPU_CLR((size_t)cpu, &allowed);
  for (int k = 0; k < pool.threads; k++)
    pthread_setaffinity_np(pool.helpers[k], sizeof allowed, &allowed);
  pool.avoided_cpu = cpu;
}

static void offer(loop *work) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  pthread_mutex_lock(&pool.lock);
  if (!pool.current) {
    if (pool.threads < work->workers - 1) grow_pool(work->workers - 1);
    steer_helpers();
    pool.current = work;
  }
  pthread_mutex_unlock(&pool.lock);
  for (int k = 1; k < work->workers; k++) pthread_cond_signal(&pool.offered);
}

/* Waits only for helpers that have begun. Their last pieces are short, so it yields at first. */
static void withdraw(loop *work) {
  for (int k = 0; k < YIELDS_BEFORE_SLEEP && work->helpers_busy > 0; k++) sched_yield();
  pthread_mutex_lock(&pool.lock);
  if (pool.current == work) pool.current = NULL;
  while (work->helpers_busy > 0) pthread_cond_wait(&pool.finished, &pool.lock);
  pthread_mutex_unlock(&pool.lock);
}

void bw_parallel(int workers, int64_t count, int64_t grain, bw_piece *piece, const void *context) {
  if (count <= grain) {
    if (count > 0) piece(context, 0, count, 0);
    return;
  }
  loop work = {.piece = piece, .context = context, .count = count, .grain = grain};
  work.workers = (int)bw_min(workers, bw_divide_up(count, grain));
  work.seats_taken = 1;
  if (work.workers > 1) offer(&work);
  take_pieces(&work, 0);
  if (work.workers > 1) withdraw(&work);
}
