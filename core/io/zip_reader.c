#include "io/zip_reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { STREAM_BUFFER_BYTES = 1 << 16 };
/* The 16 is how zlib is told to expect gzip's header and trailer. */
enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS };

struct bw_zip {
  struct archive *archive;
  bool is_open;
  locale_t utf8; /* libarchive gives names in the thread's locale */

  FILE *file; /* of a stream */
  size_t head_length;
  z_stream gzip;
  bool is_between_members;
  struct stream_buffers {
    Bytef read[STREAM_BUFFER_BYTES], inflated[STREAM_BUFFER_BYTES];
  } * buffers;
};

static bw_zip *new_reader(void) {
  bw_zip *zip = calloc(1, sizeof *zip);
  if (!zip) return NULL;
  zip->archive = archive_read_new();
  zip->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
  if (zip->archive) return zip;
  bw_zip_close(zip);
  return NULL;
}

bw_zip *bw_zip_open(const void *bytes, int64_t length) {
  bw_zip *zip = new_reader();
  if (!zip) return NULL;
  /* This reader goes by the directory at the end, so it cannot take a truncated archive for whole.
   */
  if (archive_read_support_format_zip_seekable(zip->archive) != ARCHIVE_OK) {
    bw_zip_close(zip);
    return NULL;
  }
  zip->is_open = archive_read_open_memory(zip->archive, bytes, (size_t)length) == ARCHIVE_OK;
  return zip;
}

/* ---- Streams ---- */

static la_ssize_t fail_with(struct archive *archive, const char *problem) {
  archive_set_error(archive, EIO, "%s", problem);
  return -1;
}

static la_ssize_t read_stream(struct archive *archive, void *context, const void **bytes) {
  bw_zip *zip = context;
  size_t length = zip->head_length;
  zip->head_length = 0;
  length += fread(zip->buffers->read + length, 1, STREAM_BUFFER_BYTES - length, zip->file);
  *bytes = zip->buffers->read;
  return ferror(zip->file) ? fail_with(archive, strerror(errno)) : (la_ssize_t)length;
}

/* libarchive does not test gzip's checksum, and most damage still inflates, to other digits. */
static la_ssize_t read_gzip(struct archive *archive, void *context, const void **bytes) {
  bw_zip *zip = context;
  z_stream *gzip = &zip->gzip;
  *bytes = gzip->next_out = zip->buffers->inflated;
  gzip->avail_out = STREAM_BUFFER_BYTES;
  while (gzip->avail_out > 0) {
    if (gzip->avail_in == 0) {
      const void *read;
      la_ssize_t length = read_stream(archive, zip, &read);
      if (length < 0) return -1;
      if (length == 0 && zip->is_between_members) break;
      if (length == 0) return fail_with(archive, "it ends too soon");
      gzip->next_in = (Bytef *)read;
      gzip->avail_in = (uInt)length;
    }
    if (zip->is_between_members && *gzip->next_in == 0) { /* padding, which gzip allows */
      gzip->next_in++;
      gzip->avail_in--;
      continue;
    }
    int status = inflate(gzip, Z_NO_FLUSH);
    zip->is_between_members = status == Z_STREAM_END;
    if (zip->is_between_members) status = inflateReset(gzip);
    if (status != Z_OK) return fail_with(archive, gzip->msg ? gzip->msg : zError(status));
  }
  return STREAM_BUFFER_BYTES - gzip->avail_out;
}

bw_zip *bw_zip_open_stream(void *file, const char *head, int64_t head_length) {
  bw_zip *zip = new_reader();
  if (!zip) return NULL;
  bool is_gzip = head_length >= 2 && memcmp(head, "\x1f\x8b", 2) == 0;
  zip->buffers = malloc(sizeof *zip->buffers);
  if (!zip->buffers || (is_gzip && inflateInit2(&zip->gzip, GZIP_WINDOW_BITS) != Z_OK)) {
    bw_zip_close(zip);
    return NULL;
  }
  zip->file = file;
  zip->head_length = (size_t)head_length;
  memcpy(zip->buffers->read, head, zip->head_length);
  archive_read_support_filter_gzip(zip->archive); /* for a file that was compressed twice */
  archive_read_support_filter_bzip2(zip->archive);
  archive_read_support_filter_xz(zip->archive);
  archive_read_support_filter_zstd(zip->archive);
  archive_read_support_format_raw(zip->archive);
  archive_read_support_format_empty(zip->archive);
  zip->is_open = archive_read_open(zip->archive, zip, NULL, is_gzip ? read_gzip : read_stream,
                                   NULL) == ARCHIVE_OK;
  return zip;
}

/* ---- Reading ---- */

static int next_file(bw_zip *zip, const char **name, int64_t *size) {
  struct archive_entry *entry;
  do {
    int status = archive_read_next_header(zip->archive, &entry);
    if (status != ARCHIVE_OK) return status == ARCHIVE_EOF ? 0 : -1;
  } while (archive_entry_filetype(entry) == AE_IFDIR);
  *name = archive_entry_pathname(entry);
  *size = archive_entry_size(entry);
  return *name ? 1 : -1;
}

int bw_zip_next(bw_zip *zip, const char **name, int64_t *size) {
  if (!zip->is_open) return -1;
  locale_t previous = uselocale(zip->utf8);
  int found = next_file(zip, name, size);
  uselocale(previous);
  return found;
}

int64_t bw_zip_read(bw_zip *zip, char *into, int64_t length) {
  la_ssize_t got = archive_read_data(zip->archive, into, (size_t)length);
  return got < 0 ? -1 : got;
}

const char *bw_zip_problem(bw_zip *zip) {
  const char *problem = archive_error_string(zip->archive);
  return problem ? problem : "it is damaged";
}

void bw_zip_close(bw_zip *zip) {
  archive_read_free(zip->archive);
  if (zip->utf8) freelocale(zip->utf8);
  inflateEnd(&zip->gzip);
  free(zip->buffers);
  free(zip);
}
