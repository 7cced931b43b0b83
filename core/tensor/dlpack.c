/* DLPack in both directions. The layouts are those of its unversioned DLManagedTensor. */
#include "base/memory.h"
#include "device/device.h"
#include "tensor/tensor.h"

enum { DL_CPU = 1, DL_CUDA = 2, DL_CUDA_HOST = 3, DL_CUDA_MANAGED = 13 };
enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_BFLOAT = 4, DL_BOOL = 6 };

typedef struct dl_managed {
  void *data;
  int32_t device_type, device_id;
  int32_t ndim;
  uint8_t code, bits;
  uint16_t lanes;
  int64_t *shape, *strides;
  uint64_t byte_offset;
  void *manager;
  void (*deleter)(struct dl_managed *);
} dl_managed;

static const uint8_t codes[] = {
    [BW_BOOL] = DL_BOOL,       [BW_UINT8] = DL_UINT,    [BW_INT8] = DL_INT,
    [BW_UINT16] = DL_UINT,     [BW_INT16] = DL_INT,     [BW_UINT32] = DL_UINT,
    [BW_INT32] = DL_INT,       [BW_INT64] = DL_INT,     [BW_FLOAT16] = DL_FLOAT,
    [BW_BFLOAT16] = DL_BFLOAT, [BW_FLOAT32] = DL_FLOAT, [BW_FLOAT64] = DL_FLOAT,
};

static bw_status find_dtype(bw_dtype *found, const dl_managed *source) {
  for (bw_dtype dtype = BW_BOOL; dtype <= BW_FLOAT64; dtype++) {
    *found = dtype;
    if (codes[dtype] == source->code && 8 * bw_size_of(dtype) == source->bits && source->lanes == 1)
      return BW_OK;
  }
  return BW_FAIL(BW_INVALID, "no dtype matches DLPack's type code %d with %d bits and %d lanes",
                 source->code, source->bits, source->lanes);
}

static void call_deleter(void *context) {
  dl_managed *source = context;
  if (source->deleter) source->deleter(source);
}

bw_status bw_from_dlpack(bw_tensor *out, void *managed) {
  dl_managed *source = managed;
  BW_REQUIRE(source, "the DLManagedTensor pointer must not be NULL");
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
                 on_host ? BW_CPU : source->device_id, call_deleter, source);
}

typedef struct {
  dl_managed managed;
  bw_tensor tensor;
} exported;

static void delete_exported(dl_managed *managed) {
  exported *own = managed->manager;
  /* The consumer may have work in flight on any stream, and may call from any thread. */
  if (own->tensor.device != BW_CPU) bw_gpu.finish(own->tensor.device);
  bw_release(&own->tensor);
  bw_free(own);
}

bw_status bw_to_dlpack(void **managed, const bw_tensor *t) {
  void *memory;
  BW_TRY(bw_allocate(&memory, sizeof(exported), false));
  exported *own = memory;
  bw_share(&own->tensor, t);
  own->managed = (dl_managed){
      .data = t->data,
      .device_type = t->device == BW_CPU ? DL_CPU : DL_CUDA,
      .device_id = t->device == BW_CPU ? 0 : t->device,
      .ndim = t->ndim,
      .code = codes[t->dtype],
      .bits = (uint8_t)(8 * bw_size_of(t->dtype)),
      .lanes = 1,
      .shape = own->tensor.shape,
      .strides = own->tensor.strides,
      .manager = own,
      .deleter = delete_exported,
  };
  *managed = &own->managed;
  return BW_OK;
}
