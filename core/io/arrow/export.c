/* Making an ArrowArrayStream. A consumer may keep any schema, array or child for as long as it
 * likes, so each owns its memory. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "io/arrow/exchange.h"
#include "io/arrow/interface.h"
#include "io/rows/buffer.h"
#include "io/write/part.h"

enum { NULLABLE = 2, MOST_BUFFERS = 3, PART_BYTES = 4 << 20 };

/* ---- Schemas. Each function that makes something is false if memory ran out. ---- */

static void release_schema(struct ArrowSchema *schema) {
  struct ArrowSchema *inner = schema->private_data;
  for (int64_t k = 0; inner && k <= schema->n_children; k++)
    if (inner[k].release) inner[k].release(&inner[k]);
  free(inner);
  free((void *)schema->children);
  free((char *)schema->name);
  schema->release = NULL;
}

/* Its private data has room for its children, and then for a dictionary. */
static bool start_schema(struct ArrowSchema *schema, const char *format, const char *name,
                         int64_t children) {
  struct ArrowSchema *inner = calloc((size_t)children + 1, sizeof *inner);
  *schema = (struct ArrowSchema){format,
                                 strdup(name),
                                 .flags = NULLABLE,
                                 .n_children = children,
                                 .release = release_schema,
                                 .private_data = inner};
  schema->children = (struct ArrowSchema **)calloc((size_t)children + 1, sizeof(void *));
  for (int64_t k = 0; inner && schema->children && k < children; k++)
    schema->children[k] = &inner[k];
  return inner && schema->name && schema->children;
}

static bool describe_column(struct ArrowSchema *schema, const char *name, const char *format) {
  if (!start_schema(schema, format, name, 0)) return false;
  if (strcmp(format, "i") != 0) return true;
  schema->dictionary = schema->private_data;
  return start_schema(schema->dictionary, "U", "", 0);
}

static bool copy_schema(struct ArrowSchema *copy, const struct ArrowSchema *schema) {
  bool is_made = start_schema(copy, schema->format, "", schema->n_children);
  for (int64_t k = 0; is_made && k < schema->n_children; k++)
    is_made =
        describe_column(copy->children[k], schema->children[k]->name, schema->children[k]->format);
  return is_made;
}

/* ---- Arrays ---- */

static void release_array(struct ArrowArray *array) {
  struct ArrowArray *inner = array->private_data;
  for (int64_t k = 0; inner && k <= array->n_children; k++)
    if (inner[k].release) inner[k].release(&inner[k]);
  for (int k = 0; array->buffers && k < MOST_BUFFERS; k++) free((void *)array->buffers[k]);
  free(inner);
  free((void *)array->buffers);
  free((void *)array->children);
  array->release = NULL;
}

static bool start_array(struct ArrowArray *array, int64_t length, int buffers, int64_t children) {
  struct ArrowArray *inner = calloc((size_t)children + 1, sizeof *inner);
  *array = (struct ArrowArray){length, .n_buffers = buffers, .n_children = children,
                               .release = release_array, .private_data = inner};
  array->buffers = (const void **)calloc(MOST_BUFFERS, sizeof(void *));
  array->children = (struct ArrowArray **)calloc((size_t)children + 1, sizeof(void *));
  for (int64_t k = 0; inner && array->children && k < children; k++) array->children[k] = &inner[k];
  return inner && array->buffers && array->children;
}

static void *add_buffer(struct ArrowArray *array, int number, int64_t bytes) {
  void *buffer = calloc((size_t)bytes + 1, 1);
  array->buffers[number] = buffer;
  return buffer;
}

static bool write_dictionary(struct ArrowArray *array, const bw_axis *axis) {
  int64_t count = bw_axis_bins(axis);
  int64_t *offsets = start_array(array, count, 3, 0) ? add_buffer(array, 1, 8 * (count + 1)) : NULL;
  bw_value value;
  for (int64_t k = 0; offsets && k < count; k++) {
    bw_axis_category(&value, axis, k);
    offsets[k + 1] = offsets[k] + (int64_t)value.length;
  }
  char *text = offsets ? add_buffer(array, 2, offsets[count]) : NULL;
  for (int64_t k = 0; text && k < count; k++) {
    bw_axis_category(&value, axis, k);
    memcpy(text + offsets[k], value.text, value.length);
  }
  return text;
}

/* Writes row `row` as element `i`, and says whether it has a value. */
static bool write_value(void *into, int64_t i, const bw_export_column *column, int64_t row) {
  if (column->type == BW_TEXTS) {
    int32_t code = ((const int32_t *)column->values)[row];
    ((int32_t *)into)[i] = code < 0 ? 0 : code;
    return code >= 0;
  }
  if (column->type == BW_INTEGERS) {
    ((int64_t *)into)[i] = ((const int64_t *)column->values)[row];
    return !(column->missing && column->missing[row]);
  }
  double value = ((const double *)column->values)[row];
  if (column->type == BW_NUMBERS) ((double *)into)[i] = value;
  if (column->type == BW_BOOLS) ((uint8_t *)into)[i / 8] |= (uint8_t)((value == 1) << i % 8);
  if (column->type != BW_TIMES) return !isnan(value);
  bool fits = fabs(value) < 9e12;
  if (fits)
    ((int64_t *)into)[i] = (int64_t)floor(value) * 1000000 + llround((value - floor(value)) * 1e6);
  return fits;
}

static void mark_validity(struct ArrowArray *array, int64_t i, bool has_value) {
  ((uint8_t *)array->buffers[0])[i / 8] |= (uint8_t)(has_value << i % 8);
  array->null_count += !has_value;
}

static bool write_column(struct ArrowArray *array, const bw_export_column *column, bw_part part) {
  int64_t rows = part.end - part.first;
  if (!start_array(array, rows, 2, 0) || !add_buffer(array, 0, rows / 8)) return false;
  int64_t bytes = column->type == BW_BOOLS ? rows / 8 : rows * (column->type == BW_TEXTS ? 4 : 8);
  void *values = add_buffer(array, 1, bytes);
  if (!values) return false;
  for (int64_t i = 0; i < rows; i++)
    mark_validity(array, i, write_value(values, i, column, part.first + i));
  if (column->type != BW_TEXTS) return true;
  array->dictionary = array->private_data;
  return write_dictionary(array->dictionary, column->dictionary);
}

/* Other programs refuse a whole Parquet file for one string that is not UTF-8. */
static bool write_strings(struct ArrowArray *array, const bw_export_column *column, bw_part part) {
  int64_t rows = part.end - part.first;
  if (!start_array(array, rows, 3, 0) || !add_buffer(array, 0, rows / 8)) return false;
  int64_t *offsets = add_buffer(array, 1, 8 * (rows + 1));
  bw_buffer all = {0};
  bool is_made = offsets && bw_reserve(&all, 0);
  for (int64_t i = 0; is_made && i < rows; i++) {
    bw_value value = bw_text_at(column, part.first + i);
    is_made = bw_reserve(&all, 3 * value.length);
    if (is_made) all.size += bw_valid_utf8(all.bytes + all.size, value.text, value.length);
    offsets[i + 1] = (int64_t)all.size;
    mark_validity(array, i, value.text);
  }
  array->buffers[2] = all.bytes;
  return is_made;
}

/* ---- The stream ---- */

typedef struct {
  struct ArrowSchema schema;
  struct ArrowArray batch;
} contents;

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
  if (copy_schema(out, &((contents *)stream->private_data)->schema)) return 0;
  out->release(out);
  return ENOMEM;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
  contents *own = stream->private_data;
  *out = own->batch;
  own->batch.release = NULL;
  return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream) { return "out of memory"; }

static void release_stream(struct ArrowArrayStream *stream) {
  contents *own = stream->private_data;
  if (own->schema.release) own->schema.release(&own->schema);
  if (own->batch.release) own->batch.release(&own->batch);
  free(own);
  stream->release = NULL;
}

void *bw_new_arrow_stream(void) { return calloc(1, sizeof(struct ArrowArrayStream)); }

void bw_free_arrow_stream(void *stream) {
  struct ArrowArrayStream *own = stream;
  if (own && own->release) own->release(own);
  free(own);
}

static bw_status make_stream(void **stream, const bw_export_column *columns, int count,
                             bw_part part, bool keeps_codes) {
  static const char *const FORMATS[] = {[BW_NUMBERS] = "g",
                                        [BW_INTEGERS] = "l",
                                        [BW_BOOLS] = "b",
                                        [BW_TIMES] = "tsu:UTC",
                                        [BW_TEXTS] = "i"};
  struct ArrowArrayStream *made = bw_new_arrow_stream();
  contents *own = made ? calloc(1, sizeof *own) : NULL;
  if (own)
    *made = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, own};
  bool is_made = own && start_schema(&own->schema, "+s", "", count) &&
                 start_array(&own->batch, part.end - part.first, 1, count);
  for (int k = 0; is_made && k < count; k++) {
    bool as_strings = columns[k].type == BW_TEXTS && !keeps_codes;
    const char *format = as_strings ? "U" : FORMATS[columns[k].type];
    is_made =
        describe_column(own->schema.children[k], columns[k].name, format) &&
        (as_strings ? write_strings : write_column)(own->batch.children[k], &columns[k], part);
  }
  if (!is_made) {
    bw_free_arrow_stream(made);
    return bw_out_of_memory();
  }
  *stream = made;
  return BW_OK;
}

bw_status bw_export(void **stream, const bw_export_column *columns, int count, int64_t rows) {
  return make_stream(stream, columns, count, (bw_part){.end = rows}, true);
}

bw_status bw_export_next(void **stream, int64_t *first, const bw_export_column *columns, int count,
                         int64_t rows) {
  bw_part part;
  BW_TRY(bw_cut_part(&part, columns, count, *first, rows, 8 * (int64_t)count, PART_BYTES));
  BW_TRY(make_stream(stream, columns, count, part, false));
  *first = part.end;
  return BW_OK;
}
