/* Prints how many pieces bw_split_evenly makes of 8 items: with the pool free, then busy. */
#include <stdatomic.h>
#include <stdio.h>

#include "base/threads.h"

static atomic_int pieces, items;

static void count_piece(const void *context, int64_t start, int64_t end, int worker) {
  pieces++;
  items += (int)(end - start);
}

static void split_and_print(const void *context, int64_t start, int64_t end, int worker) {
  if (start > 0) return;
  pieces = items = 0;
  bw_split_evenly(8, count_piece, NULL);
  printf("%d items in %d\n", items, pieces);
}

int main(void) {
  split_and_print(NULL, 0, 1, 0);
  bw_parallel(2, 2, 1, split_and_print, NULL);
}
