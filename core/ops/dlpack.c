/* DLPack in both directions, with its DLManagedTensor and its DLManagedTensorVersioned. */
#include "base/memory.h"
#include "ops/ops.h"

enum { DL_CPU = 1, DL_CUDA = 2, DL_CUDA_HOST = 3, DL_CUDA_MANAGED = 13 };
enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_BFLOAT = 4, DL_BOOL = 6 };
enum { DL_MAJOR_VERSION = 1, DL_READ_ONLY = 1, DL_IS_COPIED = 2 };

typedef struct {
  void *data;
  int32_t device_type, device_id;
  int32_t ndim;
  uint8_t code, bits;
  uint16_t lanes;
  int64_t *shape, *strides;
  uint64_t byte_offset;
} dl_tensor;

typedef struct dl_managed {
  dl_tensor tensor;
  void *manager;
  void (*deleter)(struct dl_managed *);
} dl_managed;

typedef struct dl_versioned {
  uint32_t major, minor;
  void *manager;
  void (*deleter)(struct dl_versioned *);
  uint64_t flags;
  dl_tensor tensor;
} dl_versioned;

static const uint8_t codes[] = {
    [BW_BOOL] = DL_BOOL,       [BW_UINT8] = DL_UINT,    [BW_INT8] = DL_INT,
    [BW_UINT16] = DL_UINT,     [BW_INT16] = DL_INT,     [BW_UINT32] = DL_UINT,
    [BW_INT32] = DL_INT,       [BW_INT64] = DL_INT,     [BW_FLOAT16] = DL_FLOAT,
    [BW_BFLOAT16] = DL_BFLOAT, [BW_FLOAT32] = DL_FLOAT, [BW_FLOAT64] = DL_FLOAT,
};

static bw_status find_dtype(bw_dtype *found, const dl_tensor *source) {
  for (bw_dtype dtype = BW_BOOL; dtype <= BW_FLOAT64; dtype++) {
    *found = dtype;
    if (codes[dtype] == source->code && 8 * bw_size_of(dtype) == source->bits && source->lanes == 1)
      return BW_OK;
  }
  return BW_FAIL(BW_INVALID, "no dtype matches DLPack's type code %d with %d bits and %d lanes",
                 source->code, source->bits, source->lanes);
}

static bw_status borrow(bw_tensor *out, const dl_tensor *source, void (*release)(void *),
                        void *managed) {
  BW_REQUIRE(source->shape || source->ndim == 0, "the DLPack shape must not be NULL");
  bool on_host = source->device_type == DL_CPU || source->device_type == DL_CUDA_HOST;
  bool on_gpu = source->device_type == DL_CUDA || source->device_type == DL_CUDA_MANAGED;
  BW_REQUIRE(on_host || (on_gpu && source->device_id >= 0),
             "the device must be a CPU or a CUDA GPU, got DLPack's device type %d, number %d",
             source->device_type, source->device_id);
  bw_dtype dtype;
  BW_TRY(find_dtype(&dtype, source));
  void *data = source->data ? (char *)source->data + source->byte_offset : NULL;
  return bw_wrap(out, data, source->ndim, source->shape, source->strides, dtype,
                 on_host ? BW_CPU : source->device_id, release, managed);
}

static void call_deleter(void *context) {
  dl_managed *source = context;
  if (source->deleter) source->deleter(source);
}

bw_status bw_from_dlpack(bw_tensor *out, void *managed) {
  dl_managed *source = managed;
  BW_REQUIRE(source, "the DLManagedTensor pointer must not be NULL");
  return borrow(out, &source->tensor, call_deleter, source);
}

static void call_versioned_deleter(void *context) {
  dl_versioned *source = context;
  if (source->deleter) source->deleter(source);
}

bw_status bw_from_versioned_dlpack(bw_tensor *out, void *managed) {
  dl_versioned *source = managed;
  BW_REQUIRE(source, "the DLManagedTensorVersioned pointer must not be NULL");
  BW_REQUIRE(source->major == DL_MAJOR_VERSION, "the DLPack version must be 1.x, got %u.%u",
             source->major, source->minor);
  BW_TRY(borrow(out, &source->tensor, call_versioned_deleter, source));
  if (source->flags & DL_READ_ONLY) bw_forbid_writing(out);
  return BW_OK;
}

typedef struct {
  union {
    dl_managed managed;
    dl_versioned versioned;
  };
  bw_tensor tensor;
} exported;

/* PyTorch ends the process when it is given a negative stride. */
static bool is_flipped(const bw_tensor *t) {
  for (int d = 0; d < t->ndim; d++)
    if (t->strides[d] < 0 && t->shape[d] > 1) return bw_numel(t) > 0;
  return false;
}

/* t is not flipped, so a negative stride is one that is never taken. */
static bw_status lend(exported **own, dl_tensor *described, const bw_tensor *t) {
  BW_TRY(bw_allocate((void **)own, sizeof **own, false));
  bw_share(&(*own)->tensor, t);
  for (int d = 0; d < t->ndim; d++) (*own)->tensor.strides[d] = llabs(t->strides[d]);
  bw_note_export(t);
  *described = (dl_tensor){
      .data = t->data,
      .device_type = t->device == BW_CPU ? DL_CPU : DL_CUDA,
      .device_id = t->device == BW_CPU ? 0 : t->device,
      .ndim = t->ndim,
      .code = codes[t->dtype],
      .bits = (uint8_t)(8 * bw_size_of(t->dtype)),
      .lanes = 1,
      .shape = (*own)->tensor.shape,
      .strides = (*own)->tensor.strides,
  };
  return BW_OK;
}

/* The consumer may call from any thread. */
static void take_back(exported *own) {
  bw_release(&own->tensor);
  bw_free(own);
}

static void delete_managed(dl_managed *managed) { take_back(managed->manager); }
static void delete_versioned(dl_versioned *managed) { take_back(managed->manager); }

bw_status bw_to_dlpack(void **managed, const bw_tensor *t) {
  BW_REQUIRE(!bw_is_read_only(t), "the tensor is read-only, which only versioned DLPack can say");
  BW_REQUIRE(!is_flipped(t), "a flipped view cannot be lent; make it contiguous first");
  exported *own;
  dl_tensor described;
  BW_TRY(lend(&own, &described, t));
  own->managed = (dl_managed){described, own, delete_managed};
  *managed = &own->managed;
  return BW_OK;
}

bw_status bw_to_versioned_dlpack(void **managed, const bw_tensor *t) {
  BW_LOCAL(copy);
  uint64_t flags = bw_is_read_only(t) ? DL_READ_ONLY : 0;
  if (is_flipped(t)) {
    BW_TRY(bw_convert(&copy, t, t->dtype));
    t = &copy;
    flags = DL_IS_COPIED;
  }
  exported *own;
  dl_tensor described;
  BW_TRY(lend(&own, &described, t));
  own->versioned = (dl_versioned){DL_MAJOR_VERSION, 0, own, delete_versioned, flags, described};
  *managed = &own->versioned;
  return BW_OK;
}
