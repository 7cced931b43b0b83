/* Preloaded into a process, this fails chosen allocations and thread creations. LuaJIT's own heap
 * does not come from malloc, and is left alone. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name) */
void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *memory, size_t bytes);

static atomic_long requests, first_failure, failures;

/* Lets `successes` requests through, and fails the `count` after them. */
void fail_after(long successes, long count) {
  requests = 0;
  first_failure = successes;
  failures = count;
}

/* Says whether any request has failed. */
bool stop_failing(void) {
  failures = 0;
  return requests > first_failure;
}

static bool fails(void) {
  long number = requests++ - first_failure;
  if (number < 0 || number >= failures) return false;
  errno = ENOMEM;
  return true;
}

void *malloc(size_t bytes) { return fails() ? NULL : __libc_malloc(bytes); }

void *calloc(size_t count, size_t bytes) { return fails() ? NULL : __libc_calloc(count, bytes); }

void *realloc(void *memory, size_t bytes) { return fails() ? NULL : __libc_realloc(memory, bytes); }

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                   void *context) {
  __typeof__(pthread_create) *create = dlsym(RTLD_NEXT, "pthread_create");
  return fails() ? EAGAIN : create(thread, attributes, start, context);
}
/* NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name) */
