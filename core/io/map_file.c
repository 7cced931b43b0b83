/* Mapping a file as a tensor. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "io/io_error.h"
#include "os/pages.h"
#include "tensor/tensor.h"

typedef struct {
  void *start;
  size_t bytes;
} mapping;

static void unmap(void *context) {
  mapping *mapped = context;
  munmap(mapped->start, mapped->bytes);
  bw_free(mapped);
}

static bw_status map_open_file(bw_tensor *out, int file, const char *path, int64_t offset,
                               int64_t bytes) {
  struct stat facts;
  if (fstat(file, &facts) != 0) return bw_io_error("map", path);
  BW_REQUIRE(offset >= 0 && bytes > 0 && bytes <= facts.st_size - offset,
             "%s does not hold %s bytes from byte %s", path, bw_show_integer(bytes).text,
             bw_show_integer(offset).text);
  BW_SCRATCH(memory);
  BW_TRY(bw_allocate(&memory, sizeof(mapping), false));
  mapping *mapped = memory;
  mapped->bytes = (size_t)(offset + bytes);
  mapped->start = bw_map_private_copy(file, mapped->bytes);
  if (!mapped->start) return bw_io_error("map", path);
  memory = NULL;
  bw_status status = bw_wrap(out, (char *)mapped->start + offset, 1, &bytes, NULL, BW_UINT8, BW_CPU,
                             unmap, mapped);
  if (status != BW_OK) unmap(mapped);
  return status;
}

bw_status bw_map_file(bw_tensor *out, const char *path, int64_t offset, int64_t bytes) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return bw_io_error("open", path);
  bw_status status = map_open_file(out, file, path, offset, bytes);
  close(file);
  return status;
}
