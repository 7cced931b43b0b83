/* Reading an ArrowArrayStream, batch by batch. */
#include <stdio.h>

#include "base/error.h"
#include "io/arrow/decode.h"
#include "io/arrow/exchange.h"
#include "io/rows/buffer.h"

enum { MOST_NESTING = 64 };

/* The path leads from the batch, through any structs, to the column's array. */
typedef struct {
  bw_import_column described;
  int depth;
  int32_t *path;
} leaf;

struct bw_import {
  struct ArrowArrayStream stream;
  struct ArrowSchema schema;
  struct ArrowArray batch;
  bw_buffer leaves;
};

static leaf *leaves_of(const bw_import *import) { return (leaf *)import->leaves.bytes; }
static int leaf_count(const bw_import *import) { return (int)(import->leaves.size / sizeof(leaf)); }

static bw_status stream_error(bw_import *import) {
  const char *reason = import->stream.get_last_error(&import->stream);
  return BW_FAIL(BW_IO_ERROR, "%s", reason ? reason : "the Arrow stream has failed");
}

static bool is_struct(const struct ArrowSchema *schema) {
  return strcmp(schema->format, "+s") == 0;
}

/* Takes over the name. */
static bw_status add_leaf(bw_import *import, const struct ArrowSchema *schema, char *name,
                          const int32_t *path, int depth) {
  leaf added = {
      {name, schema->format, .top_level = path[0]}, depth, calloc((size_t)depth, sizeof *path)};
  added.described.is_readable = bw_arrow_type(&added.described.type, schema);
  if (added.path && bw_append(&import->leaves, &added, sizeof added)) {
    memcpy(added.path, path, (size_t)depth * sizeof *path);
    return BW_OK;
  }
  free(added.path);
  free(name);
  return bw_out_of_memory();
}

static bw_status add_leaves(bw_import *import, const struct ArrowSchema *parent, const char *outer,
                            int32_t *path, int depth) {
  BW_REQUIRE(depth < MOST_NESTING, "its columns are nested past the limit of %d levels",
             MOST_NESTING);
  for (path[depth] = 0; path[depth] < parent->n_children; path[depth]++) {
    const struct ArrowSchema *child = parent->children[path[depth]];
    const char *own_name = child->name ? child->name : "";
    char *name = malloc(strlen(outer) + strlen(own_name) + sizeof ".");
    if (!name) return bw_out_of_memory();
    sprintf(name, "%s%s%s", outer, depth ? "." : "", own_name);
    if (!is_struct(child)) {
      BW_TRY(add_leaf(import, child, name, path, depth + 1));
      continue;
    }
    bw_status status = add_leaves(import, child, name, path, depth + 1);
    free(name);
    BW_TRY(status);
  }
  return BW_OK;
}

static bw_status read_schema(bw_import *import) {
  if (import->stream.get_schema(&import->stream, &import->schema)) return stream_error(import);
  BW_REQUIRE(is_struct(&import->schema), "the stream must be of record batches, not of one array");
  int32_t path[MOST_NESTING];
  return add_leaves(import, &import->schema, "", path, 0);
}

bw_status bw_import_new(bw_import **out, void *stream) {
  struct ArrowArrayStream *given = stream;
  BW_REQUIRE(given && given->release, "the stream has been released, or has been read already");
  bw_import *import = calloc(1, sizeof *import);
  if (!import) {
    given->release(given);
    return bw_out_of_memory();
  }
  import->stream = *given;
  given->release = NULL;
  bw_status status = read_schema(import);
  if (status == BW_OK)
    *out = import;
  else
    bw_import_free(import);
  return status;
}

void bw_import_free(bw_import *import) {
  for (int k = 0; k < leaf_count(import); k++) {
    free((char *)leaves_of(import)[k].described.name);
    free(leaves_of(import)[k].path);
  }
  free(import->leaves.bytes);
  if (import->batch.release) import->batch.release(&import->batch);
  if (import->schema.release) import->schema.release(&import->schema);
  import->stream.release(&import->stream);
  free(import);
}

const bw_import_column *bw_import_describe(const bw_import *import, int column) {
  return column < leaf_count(import) ? &leaves_of(import)[column].described : NULL;
}

bw_status bw_import_next(int64_t *rows, bw_import *import) {
  if (import->batch.release) import->batch.release(&import->batch);
  import->batch.release = NULL;
  if (import->stream.get_next(&import->stream, &import->batch)) return stream_error(import);
  *rows = import->batch.release ? import->batch.length : -1;
  return BW_OK;
}

bw_status bw_import_take(void *values, bool *missing, const bw_import *import, int column,
                         int64_t first, int64_t count, bw_dictionary *dictionary) {
  const leaf *wanted = &leaves_of(import)[column];
  const struct ArrowSchema *schema = &import->schema;
  const struct ArrowArray *array = &import->batch;
  memset(missing, false, (size_t)count);
  for (int level = 0; level < wanted->depth; level++) {
    bw_mark_nulls(missing, array, first, count);
    first += array->offset;
    schema = schema->children[wanted->path[level]];
    array = array->children[wanted->path[level]];
  }
  return bw_decode_array(values, missing, schema, array, first, count, dictionary);
}
