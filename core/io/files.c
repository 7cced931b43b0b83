/* Mapping a file, and replacing one so that a failure leaves the old contents whole. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "tensor/tensor.h"

static bw_status io_error(const char *action, const char *path) {
  return BW_FAIL(BW_IO_ERROR, "cannot %s %s: %s", action, path, strerror(errno));
}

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
  if (fstat(file, &facts) != 0) return io_error("map", path);
  BW_REQUIRE(offset >= 0 && bytes > 0 && bytes <= facts.st_size - offset,
             "%s does not hold %s bytes from byte %s", path, bw_show_integer(bytes).text,
             bw_show_integer(offset).text);
  BW_SCRATCH(memory);
  BW_TRY(bw_allocate(&memory, sizeof(mapping), false));
  mapping *mapped = memory;
  mapped->bytes = (size_t)(offset + bytes);
  mapped->start =
      mmap(NULL, mapped->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file, 0);
  if (mapped->start == MAP_FAILED) return io_error("map", path);
  memory = NULL;
  bw_status status = bw_wrap(out, (char *)mapped->start + offset, 1, &bytes, NULL, BW_UINT8, BW_CPU,
                             unmap, mapped);
  if (status != BW_OK) unmap(mapped);
  return status;
}

bw_status bw_map_file(bw_tensor *out, const char *path, int64_t offset, int64_t bytes) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return io_error("open", path);
  bw_status status = map_open_file(out, file, path, offset, bytes);
  close(file);
  return status;
}

/* Closes the file, and leaves the first failure in errno. */
static bool write_and_close(FILE *file, const char *head, size_t head_bytes, const bw_tensor *body,
                            bool durable) {
  size_t body_bytes = body ? (size_t)(bw_numel(body) * bw_size_of(body->dtype)) : 0;
  bool written = fwrite(head, 1, head_bytes, file) == head_bytes &&
                 (!body || fwrite(body->data, 1, body_bytes, file) == body_bytes) &&
                 fflush(file) == 0 && (!durable || fsync(fileno(file)) == 0);
  int failure = errno;
  bool closed = fclose(file) == 0;
  if (!written) errno = failure;
  return written && closed;
}

/* Beside the target, because a rename cannot cross file systems. */
static FILE *create_temporary(char *name, size_t size, const char *target) {
  static atomic_uint serial;
  const char *slash = strrchr(target, '/');
  int folder_length = slash ? (int)(slash + 1 - target) : 0;
  FILE *file;
  do {
    snprintf(name, size, "%.*s.binwise-%d-%u.tmp", folder_length, target, (int)getpid(), serial++);
    file = fopen(name, "wbxe");
  } while (!file && errno == EEXIST);
  return file;
}

bw_status bw_replace_file(const char *path, const char *head, size_t head_bytes,
                          const bw_tensor *body) {
  BW_REQUIRE(!body || (body->device == BW_CPU && bw_is_contiguous(body)),
             "body must be contiguous and on the CPU");
  BW_REQUIRE(strlen(path) < PATH_MAX, "path must be shorter than %d bytes", PATH_MAX);
  struct stat old;
  bool exists = stat(path, &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) { /* a pipe or a device is written to, never replaced */
    FILE *file = fopen(path, "wbe");
    bool written = file && write_and_close(file, head, head_bytes, body, false);
    return written ? BW_OK : io_error("write", path);
  }
  if (exists && access(path, W_OK) != 0) return io_error("write", path);

  char resolved[PATH_MAX], temporary[PATH_MAX + 64];
  const char *target = realpath(path, resolved) ? resolved : path; /* a link stays a link */
  FILE *file = create_temporary(temporary, sizeof temporary, target);
  if (!file) return io_error("write", path);
  if (exists) fchmod(fileno(file), old.st_mode & 0777);
  if (write_and_close(file, head, head_bytes, body, true) && rename(temporary, target) == 0)
    return BW_OK;
  bw_status status = io_error("write", path);
  unlink(temporary);
  return status;
}
