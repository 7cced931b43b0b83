/* The functions that Debian's builds of zlib, PCRE2, LuaFileSystem and LLVM's unwinder call, and
 * that musl has only under their standard names. binwise itself uses none of them. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int checked_fprintf(FILE *file, int level, const char *format, ...) __asm__("__fprintf_chk");
int checked_snprintf(char *text, size_t size, int level, size_t room, const char *format,
                     ...) __asm__("__snprintf_chk");
int checked_vsnprintf(char *text, size_t size, int level, size_t room, const char *format,
                      va_list arguments) __asm__("__vsnprintf_chk");
void *checked_memcpy(void *to, const void *from, size_t size, size_t room) __asm__("__memcpy_chk");
int large_file_fcntl(int descriptor, int command, void *argument) __asm__("fcntl64");

int checked_fprintf(FILE *file, int level, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int written = vfprintf(file, format, arguments);
  va_end(arguments);
  return written;
}

int checked_snprintf(char *text, size_t size, int level, size_t room, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int written = vsnprintf(text, size, format, arguments);
  va_end(arguments);
  return written;
}

int checked_vsnprintf(char *text, size_t size, int level, size_t room, const char *format,
                      va_list arguments) {
  return vsnprintf(text, size, format, arguments);
}

void *checked_memcpy(void *to, const void *from, size_t size, size_t room) {
  return memcpy(to, from, size);
}

int large_file_fcntl(int descriptor, int command, void *argument) {
  return fcntl(descriptor, command, argument);
}
