/* All reading of JSON, by simdjson. A library of its own, called from lua/binwise/io/json.lua and
 * lua/binwise/sources/json.lua. It also takes NaN and Infinity, which Python writes. */
#pragma once

#include "binwise.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

enum { BW_JSON_MOST_DEPTH = 64 };

/* ---- A whole document ---- */

typedef enum {
  BW_JSON_NULL,
  BW_JSON_FALSE,
  BW_JSON_TRUE,
  BW_JSON_REAL,
  BW_JSON_INTEGER, /* only one that float64 might round */
  BW_JSON_STRING,
  BW_JSON_ARRAY,  /* its values follow it */
  BW_JSON_OBJECT, /* a string and a value follow it for each key */
} bw_json_kind;

typedef struct {
  bw_json_kind kind;
  uint32_t length; /* of a string, an array or an object */
  union {
    double real;
    int64_t integer;
    const char *text;
  };
} bw_json_item;

typedef struct {
  int64_t array_length;
  int64_t containers; /* arrays, objects and strings, which take far more memory than their text */
} bw_json_limits;

typedef struct bw_json bw_json;

/* NULL if memory ran out. */
bw_json *bw_json_parse(const char *text, size_t length, const bw_json_limits *limits);
void bw_json_free(bw_json *document);
/* NULL if there is none. */
const char *bw_json_problem(const bw_json *document);
/* The items in the order of the text. They last as long as the document. */
const bw_json_item *bw_json_items(const bw_json *document);

/* ---- Objects as rows, for io/rows/ ---- */

typedef enum {
  BW_JSON_LINES,    /* an object on each line */
  BW_JSON_OBJECTS,  /* one after another, over any lines */
  BW_JSON_ELEMENTS, /* of an array, whose opening bracket has been passed over */
} bw_json_framing;

/* A row's fields are the values of the keys. A nested key is written a.b, and an array is text. */
typedef struct {
  bw_json_framing framing;
  const bw_value *keys;
  int32_t key_count;
} bw_json_layout;

/* Its layout is a bw_json_layout. */
const void *bw_json_splitter(void);

/* The keys of the rows in some padded text, in order of first appearance, as an array of strings.
 * It stops at one more than `most`. NULL if memory ran out. */
bw_json *bw_json_keys(const char *text, int64_t length, bool is_last, bw_json_framing framing,
                      int32_t most);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
