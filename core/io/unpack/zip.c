/* Zip archives, through libzip. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zip.h>
#include <zlib.h>

#include "io/unpack/stream.h"

/* A piece is still in the cache when its checksum is taken. */
enum { PIECE_BYTES = 1 << 18, PROBLEM_BYTES = 200 };
enum { METHOD_LZMA = 14, METHOD_ZSTD = 93, METHOD_XZ = 95 };

struct bw_zip {
  zip_t *archive;     /* NULL if it could not be opened */
  zip_file_t *member; /* the chosen one */
  bw_stream *stream;  /* of that member, unless libzip unpacks it */
  uLong checksum, stated_checksum;
  char problem[PROBLEM_BYTES];
};

static int fail(bw_zip *zip, const char *problem) {
  snprintf(zip->problem, PROBLEM_BYTES, "%s", problem);
  return -1;
}

static int fail_with(bw_zip *zip, zip_error_t *error) {
  const char *format = "%s";
  switch (zip_error_code_zip(error)) {
  case ZIP_ER_MEMORY: return fail(zip, "out of memory");
  case ZIP_ER_NOPASSWD:
  case ZIP_ER_ENCRNOTSUPP: return fail(zip, "it is encrypted");
  case ZIP_ER_COMPNOTSUPP: return fail(zip, "its method of compression is not supported");
  case ZIP_ER_NOZIP: return fail(zip, "the archive is truncated or damaged: it has no directory");
  case ZIP_ER_OPEN:
  case ZIP_ER_READ:
  case ZIP_ER_MULTIDISK: break;
  default: format = "the archive is truncated or damaged: %s";
  }
  snprintf(zip->problem, PROBLEM_BYTES, format, zip_error_strerror(error));
  return -1;
}

/* ---- The archive ---- */

/* Takes over the source, which is NULL after a failure, and the error. */
static bw_zip *open_source(zip_source_t *source, zip_error_t *error) {
  bw_zip *zip = calloc(1, sizeof *zip);
  if (zip && source) zip->archive = zip_open_from_source(source, ZIP_RDONLY, error);
  if (zip && !zip->archive) fail_with(zip, error);
  if (!zip || !zip->archive) zip_source_free(source);
  zip_error_fini(error);
  return zip;
}

bw_zip *bw_zip_of_path(const char *path) {
  zip_error_t error;
  zip_error_init(&error);
  return open_source(zip_source_file_create(path, 0, -1, &error), &error);
}

bw_zip *bw_zip_of_bytes(const void *bytes, int64_t length) {
  zip_error_t error;
  zip_error_init(&error);
  return open_source(zip_source_buffer_create(bytes, (zip_uint64_t)length, false, &error), &error);
}

int64_t bw_zip_count(const bw_zip *zip) {
  return zip->archive ? zip_get_num_entries(zip->archive, 0) : -1;
}

static int find_member(bw_zip *zip, int64_t member, zip_stat_t *facts) {
  if (zip_stat_index(zip->archive, (zip_uint64_t)member, ZIP_FL_ENC_RAW, facts) == 0) return 0;
  return fail_with(zip, zip_get_error(zip->archive));
}

int64_t bw_zip_describe(bw_zip *zip, int64_t member, const char **name) {
  zip_stat_t facts;
  if (find_member(zip, member, &facts) < 0) return -1;
  *name = facts.name;
  return facts.size < INT64_MAX ? (int64_t)facts.size : INT64_MAX;
}

const char *bw_zip_problem(const bw_zip *zip) { return zip->problem; }

static void close_member(bw_zip *zip) {
  if (zip->stream) bw_stream_close(zip->stream);
  if (zip->member) zip_fclose(zip->member);
  zip->stream = NULL;
  zip->member = NULL;
}

void bw_zip_close(bw_zip *zip) {
  close_member(zip);
  if (zip->archive) zip_discard(zip->archive);
  free(zip);
}

/* ---- A member ---- */

/* These are the methods that libzip is often built without, as it is in Debian 12. */
static const bw_decoder *own_decoder(int method) {
  switch (method) {
  case METHOD_LZMA: return &bw_lzma_decoder;
  case METHOD_ZSTD: return &bw_zstd_decoder;
  case METHOD_XZ: return &bw_xz_decoder;
  default: return NULL;
  }
}

static int64_t read_from_libzip(void *context, char *into, int64_t length, const char **problem) {
  bw_zip *zip = context;
  int64_t got = zip_fread(zip->member, into, (zip_uint64_t)length);
  *problem = zip->problem;
  return got < 0 ? fail_with(zip, zip_file_get_error(zip->member)) : got;
}

/* In a zip archive, LZMA's properties follow a version and their own length. liblzma wants them
 * first, and then the unpacked size. */
enum { LZMA_PREFIX_BYTES = 4, LZMA_PROPERTY_BYTES = 5, LZMA_HEAD_BYTES = 13 };

static int read_lzma_head(bw_zip *zip, uint64_t size, char head[LZMA_HEAD_BYTES]) {
  char stored[LZMA_PREFIX_BYTES + LZMA_PROPERTY_BYTES];
  if (zip_fread(zip->member, stored, sizeof stored) != sizeof stored)
    return fail(zip, "the archive is truncated or damaged: a member ends too soon");
  memcpy(head, stored + LZMA_PREFIX_BYTES, LZMA_PROPERTY_BYTES);
  for (int i = LZMA_PROPERTY_BYTES; i < LZMA_HEAD_BYTES; i++, size >>= 8) head[i] = (char)size;
  return 0;
}

int bw_zip_choose(bw_zip *zip, int64_t member) {
  close_member(zip);
  zip_stat_t facts;
  if (find_member(zip, member, &facts) < 0) return -1;
  const bw_decoder *decoder = own_decoder(facts.comp_method);
  zip->member = zip_fopen_index(zip->archive, facts.index, decoder ? ZIP_FL_COMPRESSED : 0);
  if (!zip->member) return fail_with(zip, zip_get_error(zip->archive));
  if (!decoder) return 0;

  char head[LZMA_HEAD_BYTES];
  bool is_lzma = facts.comp_method == METHOD_LZMA;
  if (is_lzma && read_lzma_head(zip, facts.size, head) < 0) return -1;
  zip->checksum = 0;
  zip->stated_checksum = facts.crc;
  zip->stream = bw_new_stream(decoder, (bw_supplier){read_from_libzip, zip}, head,
                              is_lzma ? LZMA_HEAD_BYTES : 0);
  return zip->stream ? 0 : fail(zip, "out of memory");
}

/* Returns 0 only at the end, where the checksum is tested. */
static int64_t read_piece(bw_zip *zip, char *into, int64_t length) {
  const char *problem;
  if (!zip->stream) return read_from_libzip(zip, into, length, &problem);
  int64_t got = bw_stream_read(zip->stream, into, length);
  if (got < 0) return fail(zip, bw_stream_problem(zip->stream));
  zip->checksum = crc32(zip->checksum, (const Bytef *)into, (uInt)got);
  if (got > 0 || zip->checksum == zip->stated_checksum) return got;
  return fail(zip, "the archive is truncated or damaged: CRC error");
}

int64_t bw_zip_read(bw_zip *zip, char *into, int64_t length) {
  int64_t done = 0;
  while (done < length) {
    int64_t left = length - done;
    int64_t got = read_piece(zip, into + done, left < PIECE_BYTES ? left : PIECE_BYTES);
    if (got < 0) return -1;
    if (got == 0) break;
    done += got;
  }
  return done;
}
