/* The memory behind tensors: owned or borrowed, and shared by reference count. */
#include <stdatomic.h>
#include <stdlib.h>

#include "base/memory.h"
#include "device/device.h"
#include "tensor/tensor.h"

struct bw_storage {
  atomic_int_least64_t references;
  int64_t outside_bytes;   /* a device's or a lender's, counted while this lives */
  void *device_memory;     /* owned; host elements follow the storage itself */
  void (*release)(void *); /* the lender's */
  void *context;
  int device;
  _Atomic bw_users users;
  bool is_read_only;
};

enum { HEADER_BYTES = 64 };
_Static_assert(sizeof(bw_storage) <= HEADER_BYTES, "elements start on the next cache line");

static bw_status check_request(int ndim, const int64_t *shape, bw_dtype dtype, int device) {
  BW_TRY(bw_check_shape(ndim, shape));
  BW_TRY(bw_check_dtype(dtype));
  return device == BW_CPU ? BW_OK : bw_gpu.check(device);
}

static void describe(bw_tensor *t, int ndim, const int64_t *shape, bw_dtype dtype, int device) {
  t->dtype = dtype;
  t->device = device;
  bw_set_row_major(t, ndim, shape);
}

static bw_status attach_storage(bw_tensor *t, int64_t own_bytes, bool zeroed,
                                int64_t outside_bytes) {
  void *memory;
  BW_TRY(bw_allocate(&memory, (size_t)(HEADER_BYTES + own_bytes), zeroed));
  t->storage = memory;
  *t->storage = (bw_storage){.references = 1, .outside_bytes = outside_bytes, .device = t->device};
  if (outside_bytes > 0) bw_count_outside_bytes(outside_bytes);
  return BW_OK;
}

static bw_status make(bw_tensor *out, int ndim, const int64_t *shape, bw_dtype dtype, int device,
                      bool zeroed) {
  BW_TRY(check_request(ndim, shape, dtype, device));
  BW_LOCAL(t);
  describe(&t, ndim, shape, dtype, device);
  int64_t bytes = bw_numel(&t) * bw_size_of(dtype);
  if (device == BW_CPU) {
    if (attach_storage(&t, bytes, zeroed, 0) != BW_OK)
      return BW_FAIL(BW_OUT_OF_MEMORY, "out of memory for a %s tensor of shape %s",
                     bw_dtype_name(dtype), bw_show_shape(ndim, shape).text);
    t.data = (char *)t.storage + HEADER_BYTES;
  } else {
    BW_TRY(attach_storage(&t, 0, false, bytes));
    BW_TRY(bw_gpu.allocate(&t.data, device, (size_t)bytes, zeroed));
    t.storage->device_memory = t.data;
  }
  return bw_give(out, &t);
}

bw_status bw_empty(bw_tensor *out, int ndim, const int64_t *shape, bw_dtype dtype, int device) {
  return make(out, ndim, shape, dtype, device, false);
}

bw_status bw_zeros(bw_tensor *out, int ndim, const int64_t *shape, bw_dtype dtype, int device) {
  return make(out, ndim, shape, dtype, device, true);
}

static bw_status set_strides(bw_tensor *t, const int64_t *strides) {
  for (int d = 0; d < t->ndim; d++) {
    if (t->shape[d] < 2) continue;
    int64_t limit = BW_MAX_ELEMENTS / t->shape[d];
    BW_REQUIRE(strides[d] >= -limit && strides[d] <= limit, "strides %s reach past 2^48 elements",
               bw_show_shape(t->ndim, strides).text);
    t->strides[d] = strides[d];
  }
  return BW_OK;
}

bw_status bw_wrap(bw_tensor *out, void *data, int ndim, const int64_t *shape,
                  const int64_t *strides, bw_dtype dtype, int device, void (*release)(void *),
                  void *context) {
  BW_TRY(check_request(ndim, shape, dtype, device));
  bw_tensor t;
  describe(&t, ndim, shape, dtype, device);
  if (strides) BW_TRY(set_strides(&t, strides));
  int64_t size = bw_size_of(dtype), count = bw_numel(&t), lowest, highest;
  BW_REQUIRE(data || count == 0, "pointer must not be NULL");
  BW_REQUIRE((uintptr_t)data % (uintptr_t)size == 0, "pointer must be aligned for %s, got %p",
             bw_dtype_name(dtype), data);
  bw_reach(&t, &lowest, &highest);
  BW_TRY(attach_storage(&t, 0, false, bw_min(count, highest - lowest + 1) * size));
  t.data = data ? data : t.storage;
  t.storage->release = release;
  t.storage->context = context;
  return bw_give(out, &t);
}

void bw_share(bw_tensor *out, const bw_tensor *t) {
  if (t->storage) atomic_fetch_add_explicit(&t->storage->references, 1, memory_order_relaxed);
  *out = *t;
}

int64_t bw_references(const bw_tensor *t) {
  return t->storage ? atomic_load(&t->storage->references) : 0;
}

bool bw_has_lender(const bw_tensor *t) { return t->storage && t->storage->release; }

void bw_release_nothing(void *context) {}

void bw_note_export(const bw_tensor *t) {
  if (t->storage) t->storage->users = BW_ANY_LIBRARY;
}

void bw_forbid_writing(const bw_tensor *t) { t->storage->is_read_only = true; }

bool bw_is_read_only(const bw_tensor *t) { return t->storage && t->storage->is_read_only; }

bw_status bw_check_writable(const bw_tensor *t) {
  BW_REQUIRE(!bw_is_read_only(t), "the destination was lent as read-only; clone it first");
  for (int d = 0; d < t->ndim; d++)
    BW_REQUIRE(t->shape[d] < 2 || t->strides[d] != 0,
               "the destination is expanded, so its elements share memory; clone it first");
  return BW_OK;
}

static void give_up_device_memory(const bw_storage *storage) {
  bw_users users = storage->users;
  if (storage->device_memory)
    bw_gpu.free(storage->device_memory, storage->device, (size_t)storage->outside_bytes, users);
  else if (storage->release || users == BW_ANY_LIBRARY)
    bw_gpu.finish(storage->device, users); /* the lender may reuse it at once, on any stream */
}

static void release_storage(bw_storage *storage) {
  /* The only owner has nobody to race with, and spares the locked subtraction. */
  if (storage->references > 1 && atomic_fetch_sub(&storage->references, 1) > 1) return;

  if (storage->device != BW_CPU) give_up_device_memory(storage);
  if (storage->release) storage->release(storage->context);
  if (storage->outside_bytes > 0) bw_count_outside_bytes(-storage->outside_bytes);
  bw_free(storage);
}

void bw_release(bw_tensor *t) {
  bw_storage *storage = t->storage;
  if (!storage) return;
  /* What is left is an empty tensor, which a finalizer that runs later can still use safely. */
  t->storage = NULL;
  describe(t, 1, &(int64_t){0}, t->dtype, BW_CPU);
  release_storage(storage);
}

void bw_release_storages(bw_storage *const *storages, int64_t count) {
  for (int64_t k = 0; k < count; k++)
    if (storages[k]) release_storage(storages[k]);
}
