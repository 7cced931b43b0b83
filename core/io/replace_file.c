/* Saving a file so that a failure leaves the old contents whole: write a new file beside it, and
 * rename that. Pipes, devices and open descriptors cannot be replaced, and are written to.
 *
 * The functions here that return false or -1 leave the reason in errno. */
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/io_error.h"
#include "os/files.h"
#include "tensor/tensor.h"

enum { MOST_LINKS = 40, NAME_BYTES = PATH_MAX + 64 };

struct bw_sink {
  enum { REPLACEMENT, DEVICE, HOSTS_DESCRIPTOR, HOSTS_STREAM } kind;
  int file;                   /* or -1 */
  FILE *stream;               /* only for the last kind */
  char name[PATH_MAX];        /* for messages */
  char target[PATH_MAX];      /* where the path leads */
  char temporary[NAME_BYTES]; /* empty unless a replacement has a name of its own */
};

static bool fail_with(int reason) {
  errno = reason;
  return false;
}

static bool write_all(int file, const char *bytes, size_t count) {
  while (count > 0) {
    ssize_t written = write(file, bytes, count);
    if (written >= 0)
      bytes += written, count -= (size_t)written;
    else if (errno == EAGAIN) /* the host has made its descriptor non-blocking */
      poll(&(struct pollfd){.fd = file, .events = POLLOUT}, 1, -1);
    else if (errno != EINTR)
      return false;
  }
  return true;
}

/* Keeps the first failure. */
static bool close_after(bool succeeded, int file) {
  int failure = errno;
  bool closed = close(file) == 0;
  return succeeded ? closed : fail_with(failure);
}

/* ---- Where a path leads ---- */

/* With the last slash, so 0 in the working folder. */
static int folder_length(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? (int)(slash + 1 - path) : 0;
}

static void name_folder(char folder[NAME_BYTES], const char *path) {
  snprintf(folder, NAME_BYTES, "%.*s.", folder_length(path), path);
}

/* The number of the descriptor that a link stands for, or -1 for an ordinary link. */
static int descriptor_of(const char *link) {
  char folder[NAME_BYTES];
  name_folder(folder, link);
  return bw_is_descriptor_folder(folder) ? (int)strtol(link + folder_length(link), NULL, 10) : -1;
}

/* Rewrites a path until it names no link, or one that stands for a descriptor. realpath will not
 * do: it goes on to the descriptor's file, and gives up on a link with no target yet. */
static bool follow_links(char path[PATH_MAX], int *descriptor) {
  char target[PATH_MAX];
  *descriptor = -1;
  for (int links = 0; links <= MOST_LINKS; links++) {
    ssize_t length = readlink(path, target, sizeof target);
    if (length <= 0 || (*descriptor = descriptor_of(path)) >= 0) return true;
    int start = target[0] == '/' ? 0 : folder_length(path);
    if (start + length >= PATH_MAX) return fail_with(ENAMETOOLONG);
    memcpy(path + start, target, (size_t)length);
    path[start + length] = '\0';
  }
  return fail_with(ELOOP);
}

/* ---- Replacing ---- */

/* Beside the target, because a rename cannot cross file systems. */
static void choose_name(char name[NAME_BYTES], const char *target) {
  static atomic_uint serial;
  snprintf(name, NAME_BYTES, "%.*s.binwise-%d-%u.tmp", folder_length(target), target, (int)getpid(),
           serial++);
}

/* The file has no name if the system allows that, and otherwise gets its `name` now. */
static int create_beside(const char *target, mode_t mode, char name[NAME_BYTES]) {
  char folder[NAME_BYTES];
  name_folder(folder, target);
  int file = bw_create_unnamed(folder, mode);
  while (file < 0) {
    choose_name(name, target);
    file = open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    if (file < 0 && errno != EEXIST) break;
  }
  if (file < 0) name[0] = '\0';
  return file;
}

static bool give_name(int file, const char *target, char name[NAME_BYTES]) {
  do {
    choose_name(name, target);
    if (bw_name_unnamed(file, name)) return true;
  } while (errno == EEXIST);
  name[0] = '\0';
  return false;
}

/* Only root may give a file away, but others may keep its group. Some file systems lack modes.
 * With an ACL, a mode's group bits are the mask: set before the ACL, they would grant too much. */
static bool copy_permissions(int file, const char *target) {
  struct stat old;
  if (stat(target, &old) != 0) return errno == ENOENT;
  bool has_group = fchown(file, (uid_t)-1, old.st_gid) == 0;
  if (!bw_copy_acl(file, target)) return false;
  bool has_owner = fchown(file, old.st_uid, (gid_t)-1) == 0;
  fchmod(file, old.st_mode & (01777 | (has_owner ? S_ISUID : 0) | (has_group ? S_ISGID : 0)));
  return true;
}

/* A power cut can undo a rename until the folder is synced. That cannot be done to a folder that
 * may be written but not read, nor on every file system. */
static bool sync_folder_of(const char *target) {
  char name[NAME_BYTES];
  name_folder(name, target);
  int folder = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return errno == EACCES;
  return close_after(fsync(folder) == 0 || errno == EINVAL, folder);
}

static bool put_in_place(bw_sink *sink, int file) {
  const char *target = sink->target;
  char *temporary = sink->temporary;
  bool is_ready = copy_permissions(file, target) && fsync(file) == 0 &&
                  (temporary[0] || give_name(file, target, temporary));
  if (!close_after(is_ready, file) || rename(temporary, target) != 0) return false;
  temporary[0] = '\0';
  return sync_folder_of(target);
}

/* ---- Sinks ---- */

static bool open_target(bw_sink *sink) {
  struct stat old;
  bool exists = stat(sink->name, &old) == 0;
  if (!exists && errno != ENOENT) return false; /* so links that the system forbids stay so */
  if (!follow_links(sink->target, &sink->file)) return false;
  if (sink->file >= 0) {
    sink->kind = HOSTS_DESCRIPTOR;
  } else if (exists && !S_ISREG(old.st_mode)) {
    sink->kind = DEVICE;
    sink->file = open(sink->name, O_WRONLY | O_CLOEXEC | O_NOCTTY);
  } else if (!exists || access(sink->target, W_OK) == 0) {
    sink->kind = REPLACEMENT;
    sink->file = create_beside(sink->target, exists ? 0600 : 0666, sink->temporary);
  }
  return sink->file >= 0;
}

static bw_status status_of(const bw_sink *sink, bool succeeded) {
  if (succeeded) return BW_OK;
  return bw_io_error(sink->kind == HOSTS_STREAM ? "write to" : "write", sink->name);
}

static bw_status start(bw_sink *sink, const char *path) {
  BW_REQUIRE(strlen(path) < PATH_MAX, "path must be shorter than %d bytes", PATH_MAX);
  *sink = (bw_sink){.file = -1};
  snprintf(sink->name, sizeof sink->name, "%s", path);
  snprintf(sink->target, sizeof sink->target, "%s", path);
  return status_of(sink, open_target(sink));
}

static void abandon(const bw_sink *sink) {
  if (sink->file >= 0 && sink->kind != HOSTS_DESCRIPTOR) close(sink->file);
  if (sink->temporary[0]) unlink(sink->temporary);
}

bw_status bw_sink_open(bw_sink **out, const char *path) {
  bw_sink *made = malloc(sizeof *made);
  bw_status status = made ? start(made, path) : bw_out_of_memory();
  if (status == BW_OK)
    *out = made;
  else
    free(made);
  return status;
}

bw_status bw_sink_to_stream(bw_sink **out, void *stream, const char *name) {
  bw_sink *made = malloc(sizeof *made);
  if (!made) return bw_out_of_memory();
  *made = (bw_sink){HOSTS_STREAM, .file = -1, .stream = stream};
  snprintf(made->name, sizeof made->name, "%s", name);
  *out = made;
  return BW_OK;
}

bw_status bw_sink_write(bw_sink *sink, const void *bytes, size_t count) {
  if (sink->kind == HOSTS_STREAM)
    return status_of(sink, fwrite(bytes, 1, count, sink->stream) == count);
  if (sink->kind == HOSTS_DESCRIPTOR) fflush(stdout); /* what has been printed comes first */
  return status_of(sink, write_all(sink->file, bytes, count));
}

bw_status bw_sink_finish(bw_sink *sink) {
  if (sink->kind == HOSTS_STREAM) return status_of(sink, fflush(sink->stream) == 0);
  if (sink->kind == HOSTS_DESCRIPTOR) return BW_OK;
  int file = sink->file;
  sink->file = -1;
  return status_of(sink, sink->kind == DEVICE ? close(file) == 0 : put_in_place(sink, file));
}

void bw_sink_free(bw_sink *sink) {
  if (sink) abandon(sink);
  free(sink);
}

bw_status bw_replace_file(const char *path, const char *head, size_t head_bytes,
                          const bw_tensor *body) {
  BW_REQUIRE(!body || (body->device == BW_CPU && bw_is_contiguous(body)),
             "body must be contiguous and on the CPU");
  __attribute__((cleanup(abandon))) bw_sink sink = {.file = -1};
  BW_TRY(start(&sink, path));
  BW_TRY(bw_sink_write(&sink, head, head_bytes));
  if (body)
    BW_TRY(bw_sink_write(&sink, body->data, (size_t)(bw_numel(body) * bw_size_of(body->dtype))));
  return bw_sink_finish(&sink);
}
