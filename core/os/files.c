#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#define DESCRIPTORS "/proc/self/fd"
/* The extended attribute in which Linux keeps a file's ACL, and the most that it can hold. */
#define ACL "system.posix_acl_access"
enum { MOST_ATTRIBUTE_BYTES = 1 << 16 };

/* posix_fallocate will not do: where the file system lacks the call, glibc writes zeros instead. */
bool bw_reserve_room(int file, size_t offset, size_t bytes) {
  while (fallocate(file, 0, (off_t)offset, (off_t)bytes) != 0)
    if (errno != EINTR) return false;
  return true;
}

bool bw_replace_descriptor(int descriptor, int other) {
  return dup3(other, descriptor, O_CLOEXEC) >= 0;
}

/* ---- Files with no name ---- */

/* Naming the file later takes /proc, so without that it is no use. */
int bw_create_unnamed(const char *folder, mode_t mode) {
  return access(DESCRIPTORS, X_OK) == 0 ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode) : -1;
}

bool bw_name_unnamed(int file, const char *name) {
  char link[64];
  snprintf(link, sizeof link, DESCRIPTORS "/%d", file);
  return linkat(AT_FDCWD, link, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

bool bw_is_descriptor_folder(const char *folder) {
  char resolved[PATH_MAX], own[PATH_MAX];
  return realpath(folder, resolved) &&
         ((realpath(DESCRIPTORS, own) && strcmp(resolved, own) == 0) ||
          (realpath("/proc/thread-self/fd", own) && strcmp(resolved, own) == 0));
}

/* ---- Access control lists ---- */

static bool means_no_acl(int reason) { return reason == ENODATA || reason == ENOTSUP; }

/* A new file may have inherited an ACL from its folder. */
bool bw_copy_acl(int file, const char *path) {
  char *acl = malloc(MOST_ATTRIBUTE_BYTES);
  if (!acl) return false;
  ssize_t bytes = getxattr(path, ACL, acl, MOST_ATTRIBUTE_BYTES);
  bool copied = bytes >= 0
                    ? fsetxattr(file, ACL, acl, (size_t)bytes, 0) == 0
                    : means_no_acl(errno) && (fremovexattr(file, ACL) == 0 || means_no_acl(errno));
  int failure = errno;
  free(acl);
  errno = failure;
  return copied;
}
