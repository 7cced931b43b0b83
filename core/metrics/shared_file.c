/* The locks belong to the process, which lets an unprivileged worker take them through a descriptor
 * that its master opened. That has two costs. Closing any descriptor of the file drops them all, so
 * a process keeps only one. And they do not keep threads apart, so that is done here. */
#include "metrics/shared_file.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/io_error.h"
#include "os/files.h"

/* Byte w is the lock of writer w. */
enum { DIRECTORY_BYTE = BW_MOST_WRITERS };

struct bw_shared_file {
  bw_shared_file *next;
  dev_t device;
  ino_t inode;
  int descriptor, users;
  bool read_only;
  pthread_mutex_t directory_lock;
  bw_claim *claims[BW_MOST_WRITERS]; /* this process's */
};

/* Guards the list of open files, their users and their claims. Nobody waits while holding it. */
static pthread_mutex_t files_lock = PTHREAD_MUTEX_INITIALIZER;
static bw_shared_file *files;

static void lock_files(void) { pthread_mutex_lock(&files_lock); }

static void unlock_files(void) { pthread_mutex_unlock(&files_lock); }

/* A child inherits none of the locks. */
static void forget_locks(void) {
  for (bw_shared_file *file = files; file; file = file->next) {
    pthread_mutex_init(&file->directory_lock, NULL);
    for (int writer = 0; writer < BW_MOST_WRITERS; writer++) {
      if (file->claims[writer]) *file->claims[writer] = BW_NO_CLAIM;
      file->claims[writer] = NULL;
    }
  }
  unlock_files();
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(lock_files, unlock_files, forget_locks);
}

/* ---- Opening ---- */

/* A writer may be root, in a folder where others could plant a link. */
static int open_descriptor(const char *path, bool read_only) {
  int flags = (read_only ? O_RDONLY : O_RDWR | O_NOFOLLOW) | O_CLOEXEC | O_NONBLOCK;
  int descriptor = open(path, flags);
  if (descriptor >= 0 || errno != ENOENT || read_only) return descriptor;
  /* Only now, as in a sticky folder Linux may refuse O_CREAT for a file that has been given away.
   */
  return open(path, flags | O_CREAT, S_IRUSR | S_IWUSR);
}

static bw_status add_file(bw_shared_file **out, const char *path, bool read_only) {
  int descriptor = open_descriptor(path, read_only);
  if (descriptor < 0) return bw_io_error("open", path);
  struct stat facts;
  bw_shared_file *file = fstat(descriptor, &facts) == 0 ? malloc(sizeof *file) : NULL;
  if (!file) {
    bw_status status = bw_io_error("open", path);
    close(descriptor);
    return status;
  }
  *file = (bw_shared_file){.next = files,
                           .device = facts.st_dev,
                           .inode = facts.st_ino,
                           .descriptor = descriptor,
                           .users = 1,
                           .read_only = read_only,
                           .directory_lock = PTHREAD_MUTEX_INITIALIZER};
  *out = files = file;
  return BW_OK;
}

/* Readers take no locks, so theirs can be replaced. */
static bw_status make_writable(bw_shared_file *file, const char *path) {
  int writable = open_descriptor(path, false);
  if (writable < 0) return bw_io_error("open", path);
  file->read_only = !bw_replace_descriptor(file->descriptor, writable);
  bw_status status = file->read_only ? bw_io_error("open", path) : BW_OK;
  close(writable);
  return status;
}

static bw_status find_or_add_file(bw_shared_file **out, const char *path, bool read_only) {
  struct stat facts;
  if ((read_only ? stat(path, &facts) : lstat(path, &facts)) != 0)
    return add_file(out, path, read_only);
  BW_REQUIRE(!S_ISLNK(facts.st_mode), "%s is a symbolic link; give the file's own path", path);
  BW_REQUIRE(S_ISREG(facts.st_mode), "%s is not a regular file", path);
  bw_shared_file *file = files;
  while (file && (file->device != facts.st_dev || file->inode != facts.st_ino)) file = file->next;
  if (!file) return add_file(out, path, read_only);
  if (file->read_only && !read_only) BW_TRY(make_writable(file, path));
  file->users++;
  *out = file;
  return BW_OK;
}

bw_status bw_open_shared(bw_shared_file **out, const char *path, bool read_only) {
  lock_files();
  bw_status status = find_or_add_file(out, path, read_only);
  unlock_files();
  return status;
}

void bw_close_shared(bw_shared_file *file) {
  lock_files();
  if (--file->users == 0) {
    bw_shared_file **link = &files;
    while (*link != file) link = &(*link)->next;
    *link = file->next;
    close(file->descriptor);
    free(file);
  }
  unlock_files();
}

int bw_descriptor_of(const bw_shared_file *file) { return file->descriptor; }

/* ---- Locking ---- */

static bool set_lock(const bw_shared_file *file, int command, short type, int byte) {
  struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  return fcntl(file->descriptor, command, &range) == 0;
}

bool bw_lock_directory(bw_shared_file *file) {
  pthread_mutex_lock(&file->directory_lock);
  while (!set_lock(file, F_SETLKW, F_WRLCK, DIRECTORY_BYTE)) {
    /* The kernel sees a deadlock where threads of two processes wait on two files. There is none.
     */
    if (errno == EINTR || errno == EDEADLK) continue;
    pthread_mutex_unlock(&file->directory_lock);
    return false;
  }
  return true;
}

void bw_unlock_directory(bw_shared_file *file) {
  set_lock(file, F_SETLK, F_UNLCK, DIRECTORY_BYTE);
  pthread_mutex_unlock(&file->directory_lock);
}

bool bw_claim_writer(bw_shared_file *file, bw_claim *claim) {
  lock_files();
  int writer = 0;
  while (writer < BW_MOST_WRITERS &&
         (file->claims[writer] || !set_lock(file, F_SETLK, F_WRLCK, writer)))
    writer++;
  if (writer < BW_MOST_WRITERS) {
    file->claims[writer] = claim;
    claim->writer = writer;
  }
  unlock_files();
  return writer < BW_MOST_WRITERS;
}

void bw_give_up_writer(bw_shared_file *file, bw_claim *claim) {
  lock_files();
  if (file->claims[claim->writer] == claim) {
    set_lock(file, F_SETLK, F_UNLCK, claim->writer);
    file->claims[claim->writer] = NULL;
  }
  *claim = BW_NO_CLAIM;
  unlock_files();
}
