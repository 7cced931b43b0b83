/* Files. A call that fails returns false or -1, and leaves the reason in errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#pragma GCC visibility push(default) /* the metrics, a library of their own, call some of these */

/* Takes room on the disk for a part of a file, and never writes to it. */
bool bw_reserve_room(int file, size_t offset, size_t bytes);
/* Makes `descriptor` stand for the same file as `other`, and keeps it from other programs. */
bool bw_replace_descriptor(int descriptor, int other);

/* Creates a file with no name, which vanishes if the process is killed. Not every system can. */
int bw_create_unnamed(const char *folder, mode_t mode);
/* Fails with EEXIST if the name is taken. */
bool bw_name_unnamed(int file, const char *name);

/* Whether this is the folder that has a link for each of the process's descriptors. /dev/stdout and
 * /dev/fd lead there. */
bool bw_is_descriptor_folder(const char *folder);

/* Gives the file the access control list of the one at `path`, or takes away its own if that has
 * none. */
bool bw_copy_acl(int file, const char *path);

#pragma GCC visibility pop
