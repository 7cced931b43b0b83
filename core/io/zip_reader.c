#include "io/zip_reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <stdbool.h>
#include <stdlib.h>

#include "io/stream_input.h"

struct bw_zip {
  struct archive *archive;
  bool is_open;
  locale_t utf8;          /* libarchive gives names in the thread's locale */
  bw_stream_input *input; /* of a stream */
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

bw_zip *bw_zip_open_stream(void *file, const char *head, int64_t head_length) {
  bw_zip *zip = new_reader();
  if (!zip) return NULL;
  zip->input = bw_new_stream_input(file, head, (size_t)head_length);
  if (!zip->input) {
    bw_zip_close(zip);
    return NULL;
  }
  archive_read_support_filter_gzip(zip->archive); /* for a file that was compressed twice */
  archive_read_support_filter_bzip2(zip->archive);
  archive_read_support_filter_xz(zip->archive);
  archive_read_support_filter_zstd(zip->archive);
  archive_read_support_format_raw(zip->archive);
  archive_read_support_format_empty(zip->archive);
  zip->is_open =
      archive_read_open(zip->archive, zip->input, NULL, bw_read_stream_input, NULL) == ARCHIVE_OK;
  return zip;
}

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
  bw_free_stream_input(zip->input);
  free(zip);
}
