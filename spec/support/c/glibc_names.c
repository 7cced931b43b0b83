/* The two functions that Debian's builds of LLVM's unwinder and of LuaFileSystem call, and that
 * musl has only under their standard names. binwise itself uses neither. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>

int checked_fprintf(FILE *file, int level, const char *format, ...) __asm__("__fprintf_chk");
int large_file_fcntl(int descriptor, int command, void *argument) __asm__("fcntl64");

int checked_fprintf(FILE *file, int level, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int written = vfprintf(file, format, arguments);
  va_end(arguments);
  return written;
}

int large_file_fcntl(int descriptor, int command, void *argument) {
  return fcntl(descriptor, command, argument);
}
