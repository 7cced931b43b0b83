/* Memory of which each thread has its own copy. _Thread_local will not do: in a library that was
 * loaded at run time, glibc allocates it at first use, and aborts the process if it cannot. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

typedef struct {
  pthread_key_t key;
  bool has_key;
} bw_thread_data;

/* Call this once, when the library is loaded. */
static inline bw_thread_data bw_new_thread_data(void) {
  bw_thread_data data;
  data.has_key = pthread_key_create(&data.key, free) == 0;
  return data;
}

/* This thread's copy, or NULL if it has none. */
static inline void *bw_own_copy(const bw_thread_data *data) {
  return data->has_key ? pthread_getspecific(data->key) : NULL;
}

/* This thread's copy, which starts zeroed. NULL if there is no memory for it. */
static inline void *bw_make_own_copy(const bw_thread_data *data, size_t bytes) {
  void *copy = bw_own_copy(data);
  if (copy || !data->has_key) return copy;
  copy = calloc(1, bytes);
  if (copy && pthread_setspecific(data->key, copy) == 0) return copy;
  free(copy);
  return NULL;
}
