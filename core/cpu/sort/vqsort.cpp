/* Highway's vectorised quicksort, for C. It gets only integers, as some of its releases turn an
 * infinity into the greatest finite float. */
#include <hwy/contrib/sort/vqsort.h>

extern "C" {
#include "cpu/sort/vqsort.h"
}

void bw_vqsort(bw_dtype type, void *keys, int64_t length) {
  hwy::Sorter sort;
  if (type == BW_INT32)
    sort(static_cast<int32_t *>(keys), (size_t)length, hwy::SortAscending());
  else
    sort(static_cast<int64_t *>(keys), (size_t)length, hwy::SortAscending());
}
