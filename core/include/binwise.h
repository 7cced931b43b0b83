/* binwise: exact, fast histograms over a small strided tensor.
 *
 * Positions and dimensions count from 0 here. A call that can fail returns a status, leaves its
 * reason in bw_error_message(), and changes nothing. A call fills its result tensors without
 * releasing what they held; the caller releases each result with bw_release(). */
#ifndef BINWISE_H
#define BINWISE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

enum {
  BW_MAX_DIMS = 16,
  BW_REAL_TEXT_BYTES = 32,
  BW_CPU = -1, /* as a device, this is the CPU; CUDA devices count from 0 */
  BW_ALL = -1, /* as a dimension, this means the flattened tensor */
};

typedef enum { BW_OK, BW_INVALID, BW_OUT_OF_MEMORY, BW_DEVICE_ERROR, BW_IO_ERROR } bw_status;

typedef enum {
  BW_BOOL,
  BW_UINT8,
  BW_INT8,
  BW_UINT16,
  BW_INT16,
  BW_UINT32,
  BW_INT32,
  BW_INT64,
  BW_FLOAT16,
  BW_BFLOAT16,
  BW_FLOAT32,
  BW_FLOAT64,
} bw_dtype;

typedef struct bw_storage bw_storage;

/* A view of reference-counted storage. Read the fields freely; only binwise writes them. */
typedef struct {
  void *data; /* the element at position 0, ..., 0 */
  bw_storage *storage;
  bw_dtype dtype;
  int device;
  int ndim;
  int64_t shape[BW_MAX_DIMS];
  int64_t strides[BW_MAX_DIMS]; /* in elements; may be zero or negative */
} bw_tensor;

/* One number, kept exact: `integer` if `is_integer`, else `real`. */
typedef struct {
  int64_t integer;
  double real;
  bool is_integer;
} bw_scalar;

/* ---- Library ---- */

/* Says why this thread's latest failed call failed. */
const char *bw_error_message(void);
const char *bw_version(void);
/* Gives the text of this header, for a foreign function interface. */
const char *bw_header(void);
/* Writes 15 significant digits, or as many more as it takes to read back exactly, in any locale. */
void bw_format_real(char text[BW_REAL_TEXT_BYTES], double value);
/* Copies text, with U+FFFD for what is not UTF-8, and returns the length of the copy. `out` must
 * have room for three times `length`. */
size_t bw_valid_utf8(char *out, const char *text, size_t length);
/* Copies text as bw_valid_utf8 does, and also replaces the characters that could end a line or
 * steer a terminal. */
size_t bw_printable(char *out, const char *text, size_t length);
/* How many bytes of UTF-8 fit in `most_columns` of a terminal, in any locale. `columns` gets how
 * many they take. */
size_t bw_fit_text(int64_t *columns, const char *text, size_t length, int64_t most_columns);
/* Reports a bad BINWISE_THREADS, BINWISE_ISA or BINWISE_AVX512, which are otherwise ignored. */
bw_status bw_check_environment(void);
int bw_threads(void);
bw_status bw_set_threads(int64_t count);
/* Gives the name of the instruction set in use, which is "scalar" or "avx2". */
const char *bw_isa(void);
bw_status bw_set_isa(const char *name);
/* Under "avx2", some kernels use AVX-512 where the CPU has it, unless that is disallowed. */
bool bw_uses_avx512(void);
void bw_allow_avx512(bool allowed);
int64_t bw_max_bins(void);
bw_status bw_set_max_bins(int64_t bins);
/* Gives the bytes that live tensors own or borrow, on every device, together with those of axes,
 * histograms and the scratch of running calls. */
int64_t bw_bytes_in_use(void);
/* Gives the part of bw_bytes_in_use that binwise has allocated in host memory. */
int64_t bw_host_bytes(void);

/* ---- CUDA ---- */

/* Counts the GPUs. There are none in a build without CUDA, or on a machine without a driver. */
int bw_cuda_devices(void);
/* Counts the GPUs without starting CUDA, so that a child that is forked later can still use it. */
int bw_cuda_visible_devices(void);
/* Sends this thread's later work on `device` to a cudaStream_t, after its earlier work. */
bw_status bw_cuda_set_stream(int device, void *stream);
bw_status bw_cuda_synchronize(int device);

/* ---- Making and releasing ---- */

bw_status bw_empty(bw_tensor *out, int ndim, const int64_t *shape, bw_dtype dtype, int device);
bw_status bw_zeros(bw_tensor *out, int ndim, const int64_t *shape, bw_dtype dtype, int device);
/* Makes start, start + step and so on, short of stop. They are int64 if all three numbers are
 * integers, and otherwise float64. With a step of at most 11 significant digits, each is the float
 * nearest to its exact decimal value. */
bw_status bw_arange(bw_tensor *out, const bw_scalar *start, const bw_scalar *stop,
                    const bw_scalar *step);
bw_status bw_linspace(bw_tensor *out, double lo, double hi, int64_t count);
/* Borrows memory. NULL strides mean row-major. After a success, `release(context)` runs, unless it
 * is NULL, when the last view is released. On a GPU that first waits for binwise's queued work. */
bw_status bw_wrap(bw_tensor *out, void *data, int ndim, const int64_t *shape,
                  const int64_t *strides, bw_dtype dtype, int device, void (*release)(void *),
                  void *context);
/* Pass this to bw_wrap as `release` if nothing needs freeing, but releasing the last view should
 * still wait for the GPU. */
void bw_release_nothing(void *context);
/* Makes another reference to t's view. */
void bw_share(bw_tensor *out, const bw_tensor *t);
/* Gives up t's reference. That is safe on a tensor that is zeroed or already released. */
void bw_release(bw_tensor *t);
/* Releases tensors by their `storage` fields, for a collector that has freed the structs. */
void bw_release_storages(bw_storage *const *storages, int64_t count);
/* How many tensors share t's storage. */
int64_t bw_references(const bw_tensor *t);
/* Says whether t's memory is borrowed with a `release`, which releasing t could therefore run. */
bool bw_has_lender(const bw_tensor *t);
int64_t bw_numel(const bw_tensor *t);

/* Takes over a DLManagedTensor on success, and calls its deleter when the last view is released. */
bw_status bw_from_dlpack(bw_tensor *out, void *managed);
/* Makes a DLManagedTensor, whose deleter the consumer calls once. It refuses a flipped view, whose
 * negative stride PyTorch cannot take. */
bw_status bw_to_dlpack(void **managed, const bw_tensor *t);
/* The next two exchange a DLManagedTensorVersioned, which can be read-only. A flipped view goes as
 * a copy, and is flagged as one. */
bw_status bw_from_versioned_dlpack(bw_tensor *out, void *managed);
bw_status bw_to_versioned_dlpack(void **managed, const bw_tensor *t);

/* ---- Random numbers: each call overwrites a contiguous CPU tensor and advances `drawn` ---- */

typedef struct {
  uint64_t seed;
  uint64_t drawn;
} bw_random;

bw_status bw_random_uniform(bw_random *random, const bw_tensor *t, double lo, double hi);
bw_status bw_random_normal(bw_random *random, const bw_tensor *t, double mean, double sd);
bw_status bw_random_integers(bw_random *random, const bw_tensor *t, int64_t low, int64_t high);

/* ---- Views ---- */

/* One entry of `shape` may be -1. Copies only if no view has that shape. */
bw_status bw_reshape(bw_tensor *out, const bw_tensor *t, int ndim, const int64_t *shape);
bw_status bw_slice(bw_tensor *out, const bw_tensor *t, int dim, int64_t start, int64_t stop,
                   int64_t step);
bw_status bw_select(bw_tensor *out, const bw_tensor *t, int dim, int64_t position);
bw_status bw_transpose(bw_tensor *out, const bw_tensor *t, int dim1, int dim2);
/* Views the elements at positions i and i + `offset` of two dimensions. Those dimensions are
 * replaced by one, which comes last. */
bw_status bw_diagonal(bw_tensor *out, const bw_tensor *t, int64_t offset, int dim1, int dim2);
bw_status bw_flip(bw_tensor *out, const bw_tensor *t, int dim);
bw_status bw_expand(bw_tensor *out, const bw_tensor *t, int ndim, const int64_t *shape);

/* ---- Elements and copies ---- */

/* `position` has one entry for each dimension. Any NaN is read as NAN, without its payload. */
bw_status bw_get(bw_scalar *value, const bw_tensor *t, const int64_t *position);
/* Reads all the elements in row-major order, with NaN as bw_get reads it. `values` is an array in
 * host memory, of float64 if t has a float dtype, and otherwise of int64. */
bw_status bw_get_all(void *values, const bw_tensor *t);
bw_status bw_set(const bw_tensor *t, const int64_t *position, const bw_scalar *value);
bw_status bw_fill(const bw_tensor *t, const bw_scalar *value);
/* Broadcasts and casts `source` into t. The two may overlap. */
bw_status bw_copy(const bw_tensor *t, const bw_tensor *source);
/* Makes a contiguous copy in another dtype. Floats truncate, and a value that an integer dtype
 * cannot hold is an error. */
bw_status bw_cast(bw_tensor *out, const bw_tensor *t, bw_dtype dtype);
/* bw_contiguous and bw_to_device share t's storage where no copy is needed. */
bw_status bw_contiguous(bw_tensor *out, const bw_tensor *t);
bw_status bw_to_device(bw_tensor *out, const bw_tensor *t, int device);

/* ---- Elementwise operations, with NumPy's broadcasting and promotion. But sums, differences,
 * products, powers, negatives and absolute values of integers are int64, and never wrap. Quotients,
 * roots and other functions of integers are float64. ---- */

typedef enum {
  BW_ADD,
  BW_SUBTRACT,
  BW_MULTIPLY,
  BW_DIVIDE,
  BW_FLOOR_DIVIDE, /* an integer divided by 0 gives 0 */
  BW_REMAINDER,
  BW_POWER,
  BW_MINIMUM,
  BW_MAXIMUM,
  BW_EQUAL,
  BW_NOT_EQUAL,
  BW_LESS,
  BW_LESS_EQUAL,
  BW_AND,
  BW_OR,
  BW_ATAN2,
  BW_HYPOT,
  BW_BITWISE_AND, /* the bitwise operations and the shifts refuse floats */
  BW_BITWISE_OR,
  BW_BITWISE_XOR,
  BW_LEFT_SHIFT, /* as a product with a power of two, it gives int64 and never wraps */
  BW_RIGHT_SHIFT,
  BW_PRODUCT_ERROR, /* what a * b loses when it is rounded to float64 */
  /* The operations from here on take one operand. */
  BW_NOT,
  BW_IS_NAN,
  BW_IS_INF,
  BW_IS_FINITE,
  BW_NEGATE,
  BW_ABS,
  BW_SIGN,
  BW_FLOOR,
  BW_CEIL,
  BW_ROUND, /* to the nearest whole number, and from halfway to the even one */
  BW_TRUNC,
  BW_SQRT,
  BW_EXP,
  BW_EXPM1,
  BW_LOG,
  BW_LOG2,
  BW_LOG10,
  BW_LOG1P,
  BW_SIN,
  BW_COS,
  BW_TAN,
  BW_ASIN,
  BW_ACOS,
  BW_ATAN,
  BW_SINH,
  BW_COSH,
  BW_TANH,
  BW_ASINH,
  BW_ACOSH,
  BW_ATANH,
} bw_op;

/* These give an operation's name in Lua, and how many operands it takes. For a number past the last
 * operation, they give NULL and 0. */
const char *bw_op_name(bw_op op);
int bw_op_operand_count(bw_op op);
bw_dtype bw_promote(bw_dtype a, bw_dtype b);
bw_status bw_unary(bw_tensor *out, bw_op op, const bw_tensor *a);
bw_status bw_binary(bw_tensor *out, bw_op op, const bw_tensor *a, const bw_tensor *b);
/* This is bw_binary where one operand is a number, which is taken as a value of `dtype`. */
bw_status bw_binary_with_number(bw_tensor *out, bw_op op, const bw_tensor *t,
                                const bw_scalar *number, bw_dtype dtype, bool number_is_first);
bw_status bw_where(bw_tensor *out, const bw_tensor *mask, const bw_tensor *a, const bw_tensor *b);
bw_status bw_masked_select(bw_tensor *out, const bw_tensor *t, const bw_tensor *mask);
/* The int64 offsets, in the flattened t, of the elements that are not 0. */
bw_status bw_nonzero(bw_tensor *out, const bw_tensor *t);

/* ---- Reductions ---- */

typedef enum {
  BW_SUM,
  BW_MEAN,
  BW_MIN,
  BW_MAX,
  BW_ARGMAX,
  BW_ARGMIN,
  BW_ANY_TRUE,
  BW_ALL_TRUE,
} bw_reduction;

/* With BW_ALL the result has no dimensions, and is int64 or float64, or bool for BW_ANY_TRUE and
 * BW_ALL_TRUE. Here and in bw_cumsum, a sum of integers that passes int64 is an error. */
bw_status bw_reduce(bw_tensor *out, bw_reduction reduction, const bw_tensor *t, int dim);
/* A variance or a standard deviation has the shape and dtype that a mean would. It divides by the
 * count less `ddof`, and is NaN unless that is positive. */
bw_status bw_variance(bw_tensor *out, const bw_tensor *t, int dim, double ddof);
bw_status bw_standard_deviation(bw_tensor *out, const bw_tensor *t, int dim, double ddof);
bw_status bw_cumsum(bw_tensor *out, const bw_tensor *t, int dim);
/* A product has the shape and dtype that a sum would. Floats multiply in float64, and a product of
 * integers that passes int64 is an error. */
bw_status bw_prod(bw_tensor *out, const bw_tensor *t, int dim);
bw_status bw_cumprod(bw_tensor *out, const bw_tensor *t, int dim);
/* NumPy's matmul, by OpenBLAS or cuBLAS, which the first call loads. Integers and bools give int64,
 * and never wrap. */
bw_status bw_matmul(bw_tensor *out, const bw_tensor *a, const bw_tensor *b);
/* The least and greatest value, NaN left out. With no values, least > greatest. */
bw_status bw_bounds(bw_scalar *least, bw_scalar *greatest, bool *has_nan, const bw_tensor *t);

/* ---- Indexing ---- */

typedef enum { BW_PUT_ASSIGN, BW_PUT_ADD, BW_PUT_MIN, BW_PUT_MAX } bw_put;

/* Writes `values` into t at `index` along `dim`, in place. Floats add in float64 and round once.
 * A sum that an integer dtype cannot hold is an error. */
bw_status bw_scatter(const bw_tensor *t, const bw_tensor *index, const bw_tensor *values, int dim,
                     bw_put put);
bw_status bw_take_along_axis(bw_tensor *out, const bw_tensor *t, const bw_tensor *index, int dim);
/* Takes the slices of t along `dim` that `index` names. In the result, the index's dimensions take
 * the place of `dim`. */
bw_status bw_take(bw_tensor *out, const bw_tensor *t, const bw_tensor *index, int dim);
bw_status bw_searchsorted(bw_tensor *out, const bw_tensor *sorted, const bw_tensor *x, bool right);
/* This is bw_searchsorted with a result of any integer dtype that holds the length of `sorted`. */
bw_status bw_searchsorted_as(bw_tensor *out, const bw_tensor *sorted, const bw_tensor *x,
                             bool right, bw_dtype dtype);

/* ---- Sorting and selecting. NaN is the greatest value, -0 equals 0, and equal values
 * keep their order in both directions. Offsets are int64. ---- */

bw_status bw_sort(bw_tensor *out, const bw_tensor *t, int dim, bool descending);
bw_status bw_argsort(bw_tensor *out, const bw_tensor *t, int dim, bool descending);
/* Finds the k greatest values of each line if `largest`, and otherwise the k least, best first. */
bw_status bw_topk(bw_tensor *values, bw_tensor *offsets, const bw_tensor *t, int64_t k, int dim,
                  bool largest);
/* A counting sort of the flattened ids. Group g is order[offsets[g]] up to order[offsets[g + 1]],
 * and from order[offsets[groups]] come the ids outside 0 to groups - 1. */
bw_status bw_group(bw_tensor *order, bw_tensor *offsets, const bw_tensor *ids, int64_t groups);
/* The distinct values, ascending, and how often each occurs. All NaNs are one value. */
bw_status bw_unique(bw_tensor *values, bw_tensor *counts, const bw_tensor *x);
/* t has a float dtype, which the result keeps. */
bw_status bw_softmax(bw_tensor *out, const bw_tensor *t, int dim);

/* These are NumPy's methods of the same names. In BW_QUANTILE_INVERTED_CDF, a q that is the float
 * nearest to k / n has rank k. */
typedef enum {
  BW_QUANTILE_LINEAR,
  BW_QUANTILE_LOWER,
  BW_QUANTILE_HIGHER,
  BW_QUANTILE_NEAREST,
  BW_QUANTILE_MIDPOINT,
  BW_QUANTILE_INVERTED_CDF,
} bw_quantile_method;

typedef struct {
  const double *q; /* each from 0 to 1 */
  int64_t count;
  bw_quantile_method method;
  bool skip_nan; /* otherwise a line with a NaN gives NaN, as one with no values does */
} bw_quantiles;

/* Exact quantiles, as float64. The result has a dimension for q, and then t's other dimensions. */
bw_status bw_quantile(bw_tensor *out, const bw_tensor *t, const bw_quantiles *wanted, int dim);

/* ---- Counting. `weights` may be NULL; a `dim` other than BW_ALL counts each line, and then
 * one line of weights can serve them all. ---- */

/* Where the edges of equal bins lie. */
typedef enum {
  /* Decimal edges if both ends have at most 11 significant digits, and otherwise NumPy's. */
  BW_DEFAULT_EDGES,
  /* The ends are read as their shortest decimals, and each edge is the float nearest to its exact
   * place. */
  BW_DECIMAL_EDGES,
  BW_NUMPY_EDGES, /* the edges that bw_linspace gives */
} bw_edge_rule;

/* Says whether BW_DEFAULT_EDGES means BW_DECIMAL_EDGES or BW_NUMPY_EDGES for this range. */
bw_edge_rule bw_default_edge_rule(double lo, double hi);

/* The bins of one axis: explicit `edges`, or else `count` equal bins over `range` or the data. */
typedef struct {
  int64_t count;
  const bw_tensor *edges;
  bool has_range;
  bw_scalar range[2];
  bw_edge_rule rule;
} bw_bins;

bw_status bw_histogram(bw_tensor *counts, bw_tensor *edges, const bw_tensor *x, const bw_bins *bins,
                       const bw_tensor *weights, int dim, bool density);
/* Counts each line in equal bins over that line's own range. The edges have the shape [lines...,
 * bins + 1]. */
bw_status bw_histogram_each(bw_tensor *counts, bw_tensor *edges, const bw_tensor *x, int64_t bins,
                            const bw_tensor *weights, int dim, bool density, bw_edge_rule rule);
bw_status bw_histogram_bin_edges(bw_tensor *edges, const bw_tensor *x, const bw_bins *bins);
/* Finds a histogram's edges by the rule BW_DECIMAL_EDGES, and leaves them in host memory, as
 * bw_variable_axis needs them. */
bw_status bw_decimal_edges(bw_tensor *edges, const bw_tensor *x, const bw_bins *bins);
/* The float64 edges lo * (hi/lo)^(i/bins), in host memory. One whose exact value is a float64, or a
 * decimal of up to 15 digits, is that number. */
bw_status bw_log_edges(bw_tensor *edges, double lo, double hi, int64_t bins);
/* Counts points of D coordinates. x has the shape [..., D], and `edges` and `bins` are arrays of D
 * elements. */
bw_status bw_histogramdd(bw_tensor *counts, bw_tensor *edges, const bw_tensor *x,
                         const bw_bins *bins, const bw_tensor *weights, bool density);
bw_status bw_bincount(bw_tensor *counts, const bw_tensor *x, const bw_tensor *weights,
                      int64_t minlength, int dim);
/* `dtype` is BW_INT32 or BW_INT64, and is not used with weights. */
bw_status bw_int_bincount(bw_tensor *counts, const bw_tensor *x, int64_t low, int64_t high,
                          bw_dtype dtype, const bw_tensor *weights, int dim);
/* Adds each row of `values` [n, k] to the group that each of its `ids` [n, f] names, and gives
 * [f, groups, k]. An argument of one dimension leaves out its k or f. Ids outside 0 to groups - 1
 * are left out. `rows` is NULL, or has the offsets of the rows to use. Values add as weights do. */
bw_status bw_segment_sum(bw_tensor *sums, const bw_tensor *values, const bw_tensor *ids,
                         int64_t groups, const bw_tensor *rows);

typedef enum {
  BW_STATISTIC_COUNT,
  BW_STATISTIC_SUM,
  BW_STATISTIC_MEAN,
  BW_STATISTIC_STD,
  BW_STATISTIC_VARIANCE,
  BW_STATISTIC_MIN,
  BW_STATISTIC_MAX,
  BW_STATISTIC_MEDIAN,
} bw_statistic;

/* A float64 statistic of the `values` in each bin of x. NaN values are left out. An
 * empty bin has the count and sum 0, and NaN for the others. Variances divide by the count. */
bw_status bw_binned_statistic(bw_tensor *result, bw_tensor *edges, const bw_tensor *x,
                              const bw_tensor *values, const bw_bins *bins, bw_statistic statistic);

/* ---- Axes. An axis never changes, so histograms and threads can share it. ---- */

typedef struct bw_axis bw_axis;

/* These are the flags of an axis. Without them a bin holds its left edge, and the last bin its
 * right edge too. */
enum {
  BW_CLOSED_RIGHT = 1, /* a bin holds its right edge, and the first bin its left edge too */
  BW_OPEN_END = 2,     /* the outermost bin does not hold both of its edges */
  /* A bin holds the edge that is further from 0. No other flag goes with this one. */
  BW_CLOSED_OUTWARD = 4,
};

/* These make an axis of equal bins. bw_regular_axis uses BW_DEFAULT_EDGES. */
bw_status bw_regular_axis(const bw_axis **out, int64_t bins, double lo, double hi, int flags);
bw_status bw_regular_axis_by_rule(const bw_axis **out, int64_t bins, double lo, double hi,
                                  int flags, bw_edge_rule rule);
/* Copies bins + 1 increasing edges, such as bw_decimal_edges and bw_log_edges make. */
bw_status bw_variable_axis(const bw_axis **out, const double *edges, int64_t bins, int flags);
/* One bin for each of low to high - 1. */
bw_status bw_integer_axis(const bw_axis **out, int64_t low, int64_t high);
/* The bins of an axis that is closed on the left, repeated without end, as angles are. */
bw_status bw_circular_axis(const bw_axis **out, const bw_axis *period);

/* A number, or `length` bytes of text if `text` is not NULL. */
typedef struct {
  bw_scalar number;
  const char *text;
  size_t length;
} bw_value;

/* Makes an axis with a bin for each of the values, which are copied. They must be distinct, and all
 * integers or all text. Any other value goes to the overflow, or if the axis `grows` gets a new
 * bin, in order of first appearance. */
bw_status bw_category_axis(const bw_axis **out, const bw_value *values, int64_t count, bool grows);
/* Grows to hold the finite data. Its edges are the floats nearest to origin + k * width, with both
 * read as their shortest decimals. A bin holds its left edge. */
bw_status bw_step_axis(const bw_axis **out, double width, double origin);
/* Grows to hold the finite data, which is seconds since 1970 in UTC, in the years 0 to 9999. A bin
 * is this many months, counted from January of the year 0, and holds its left edge. */
bw_status bw_calendar_axis(const bw_axis **out, int64_t months);
/* Grows to hold the finite data, in OpenTelemetry's buckets: (b^k, b^(k+1)] with b = 2^(2^-scale),
 * mirrored for negative values, and a middle bin for sizes up to `zero`. The scale drops rather
 * than let either sign pass `max_bins`. */
bw_status bw_exponential_axis(const bw_axis **out, int scale, int64_t max_bins, double zero);

/* The buckets numbered k = first to first + count - 1. */
typedef struct {
  int64_t first, count;
} bw_span;

/* All that describes an exponential axis. */
typedef struct {
  int first_scale, scale; /* the scale that the axis was made with, and the one that it has now */
  int64_t max_bins;
  double zero;
  bw_span negative, positive;
  bool has_middle;
} bw_buckets;

bw_status bw_axis_buckets(bw_buckets *buckets, const bw_axis *axis);
bw_status bw_axis_on_buckets(const bw_axis **out, const bw_buckets *buckets);

/* Makes another reference to the axis. */
const bw_axis *bw_axis_share(const bw_axis *axis);
/* Call this once for each reference. NULL is allowed. */
void bw_axis_release(const bw_axis *axis);
int64_t bw_axis_bins(const bw_axis *axis);
int bw_axis_flags(const bw_axis *axis);
/* Gives the edges as float64, in host memory. An axis with no bins has none. */
bw_status bw_axis_edges(bw_tensor *edges, const bw_axis *axis);
/* The number of the edge that `value` is, or differs from by rounding. */
bw_status bw_axis_find_edge(int64_t *number, const bw_axis *axis, double value);
/* Gives the value of one bin of a category axis. If that is text, it is valid for as long as the
 * axis is. */
bw_status bw_axis_category(bw_value *category, const bw_axis *axis, int64_t bin);

/* ---- Histograms that are filled in pieces. Nobody else may use one while it is changed.
 * A cell is what a histogram keeps for one bin, such as a count. ---- */

typedef struct bw_hist bw_hist;

/* An empty histogram, which takes references of its own to the axes. `cell` is one of
 *   "count", whose field "counts" is int64, and which becomes "weighted" at its first weight;
 *   "weighted", with the float64 sums of weights and of their squares, "counts" and "variances";
 *   "sum", with only the sums of weights, "counts";
 *   "moments", which makes a profile: it also describes a sample, and becomes "weighted moments".
 * An axis that grows is replaced as it does, so ask bw_hist_axis for the present one. */
bw_status bw_hist_new(bw_hist **out, int axis_count, const bw_axis *const *axes, const char *cell);
bw_status bw_hist_clone(bw_hist **out, const bw_hist *h);
/* Frees the histogram, which may be NULL. */
void bw_hist_free(bw_hist *h);
/* Gives axis k, or NULL if there is no such axis. The reference stays h's own. */
const bw_axis *bw_hist_axis(const bw_hist *h, int k);
const char *bw_hist_cell(const bw_hist *h);
/* The name of one of the fields of a kind of cell. NULL if there is no such kind or field. */
const char *bw_cell_field(const char *cell, int number);
int bw_hist_device(const bw_hist *h);

/* x has a tensor for each axis, and for a profile one more of samples. h moves to their device.
 * `weights` may be NULL. Here and below, a count that would pass int64 is an error. */
bw_status bw_hist_fill(bw_hist *h, const bw_tensor *x, const bw_tensor *weights);
/* Fills as bw_hist_fill does, and is the way to fill with text. Where dictionaries[k] is a category
 * axis and not NULL, x[k] holds codes, which are the numbers of that axis's bins, or -1 for a
 * missing value. */
bw_status bw_hist_fill_codes(bw_hist *h, const bw_tensor *x, const bw_axis *const *dictionaries,
                             const bw_tensor *weights);
/* These add one point, on the CPU. bw_hist_add_values takes text too. */
bw_status bw_hist_add(bw_hist *h, const bw_scalar *point, const double *weight);
bw_status bw_hist_add_values(bw_hist *h, const bw_value *point, const double *weight);
/* Adds a histogram with the same bins. Edges may differ by rounding, BW_OPEN_END may differ, and
 * categories may be in another order. An axis that grows takes the union. */
bw_status bw_hist_merge(bw_hist *h, const bw_hist *other);
/* Empties the histogram. That also undoes the growth of its axes, and the change of its kind of
 * cell at the first weight. */
bw_status bw_hist_reset(bw_hist *h);

/* Keeps `count` axes, in the given order, and merges the cells along the others, flow included. */
bw_status bw_hist_project(bw_hist **out, const bw_hist *h, int count, const int *kept);
/* Projects as bw_hist_project does, but leaves out the flow of the axes that are not kept. */
bw_status bw_hist_project_bins(bw_hist **out, const bw_hist *h, int count, const int *kept);
/* Gives the histogram of the other axes, at the bin or the flow of axis k that holds the value. If
 * there are no other axes, the result has an integer axis whose one bin is that cell. A category
 * must be one of the axis's. */
bw_status bw_hist_at(bw_hist **out, const bw_hist *h, int k, const bw_value *value);

/* After bw_hist_rebin, bw_hist_rebin_onto and bw_hist_slice, the axis no longer grows, and what is
 * cut off it is in its flow. */
/* Joins every `factor` neighbouring bins of axis k. But on an exponential axis a factor of 2^n
 * lowers the scale by n, and the axis goes on growing. */
bw_status bw_hist_rebin(bw_hist **out, const bw_hist *h, int k, int64_t factor);
/* Keeps `count` of the edges of axis k, which are found as by bw_axis_find_edge. */
bw_status bw_hist_rebin_onto(bw_hist **out, const bw_hist *h, int k, const double *edges,
                             int64_t count);
/* Keeps the bins from `start` up to `stop`. */
bw_status bw_hist_slice(bw_hist **out, const bw_hist *h, int k, int64_t start, int64_t stop);

/* h + other, h - other or h / other, with the variances of independent operands. In a quotient, NaN
 * has joined the overflow. Profiles and sketches have only the sum. */
bw_status bw_hist_combine(bw_hist **out, const bw_hist *h, bw_op op, const bw_hist *other);
/* h * number or h / number. */
bw_status bw_hist_scale(bw_hist **out, const bw_hist *h, bw_op op, double number);

/* Which cells are meant, along each axis. */
typedef enum {
  BW_BINS,
  BW_WITH_FLOW, /* underflow, except for categories; the bins; and overflow together with NaN */
  BW_ALL_SLOTS, /* underflow, the bins, overflow and NaN */
} bw_slots;

/* Copies one field of the cells, such as "counts". */
bw_status bw_hist_read(bw_tensor *out, const bw_hist *h, const char *field, bw_slots slots);
/* Replaces all cells. `fields` has a tensor of all slots for each field of `cell`, which is the
 * kind that h was made with, or what that becomes at a weight. */
bw_status bw_hist_write(bw_hist *h, const char *cell, const bw_tensor *fields);
bw_status bw_hist_total(bw_scalar *total, const bw_hist *h, bw_slots slots);
/* Gives the count, or the weight, of the points that had a NaN on any axis. */
bw_status bw_hist_nans(bw_scalar *total, const bw_hist *h);
/* Each bin's share of the total inside the axes, divided by its size. */
bw_status bw_hist_density(bw_tensor *out, const bw_hist *h);
/* A quantile or a cdf needs a histogram of one axis, and is NaN if h is empty. Both are linear
 * inside a bin, or steps on an integer axis, and put the flow at the infinities. q is read as its
 * shortest decimal. */
bw_status bw_hist_quantile(double *value, const bw_hist *h, double q);
bw_status bw_hist_cdf(double *share, const bw_hist *h, double x);

/* A float64 statistic of a profile's sample in each cell; any but the median. With weights w,
 * variances divide by sum(w) - ddof * sum(w^2) / sum(w), and are NaN unless that is positive. */
bw_status bw_profile_statistic(bw_tensor *out, const bw_hist *h, bw_statistic statistic,
                               double ddof, bw_slots slots);

/* ---- Sketches: histograms on one exponential axis that keep a summary of their values too ---- */

/* The coarsest exponential axis that keeps this relative error, with room for 19 decades. */
bw_status bw_sketch_axis(const bw_axis **out, double relative_error);
/* Makes a sketch. It is a bw_hist like any other, but its quantiles keep the axis's relative error.
 */
bw_status bw_sketch_new(bw_hist **out, const bw_axis *axis);
bool bw_is_sketch(const bw_hist *h);

/* A sketch's summary leaves out NaN, and any value whose weight is 0. With no values, min > max. */
typedef struct {
  double sum, min, max;
} bw_summary;

bw_status bw_sketch_summary(bw_summary *summary, const bw_hist *h);
/* Gives how many values the summary covers, or the sum of their weights. */
bw_status bw_sketch_count(bw_scalar *count, const bw_hist *h);
/* Gives the bound on the relative error that holds now. It is larger once the scale has dropped. */
bw_status bw_sketch_relative_error(double *error, const bw_hist *h);
/* Replaces a sketch's cells as bw_hist_write does, and its summary too. */
bw_status bw_sketch_write(bw_hist *h, const char *cell, const bw_tensor *fields,
                          const bw_summary *summary);

/* ---- Expressions: elementwise work that has not been done yet. Whatever takes one reads its
 * tensors then, a block at a time, and gets the values that the same calls on tensors give. ---- */

/* An expression never changes, so threads can share it. Each call that makes one gives a new
 * reference. */
typedef struct bw_expr bw_expr;

/* Makes an expression that stands for t, and shares its storage. */
bw_status bw_lazy(const bw_expr **out, const bw_tensor *t);
/* A constant, which goes with tensors on any device. */
bw_status bw_expr_number(const bw_expr **out, const bw_scalar *value, bw_dtype dtype);
bw_status bw_expr_unary(const bw_expr **out, bw_op op, const bw_expr *a);
bw_status bw_expr_binary(const bw_expr **out, bw_op op, const bw_expr *a, const bw_expr *b);
bw_status bw_expr_where(const bw_expr **out, const bw_expr *mask, const bw_expr *a,
                        const bw_expr *b);
bw_status bw_expr_cast(const bw_expr **out, const bw_expr *e, bw_dtype dtype);
/* The entries of a 1-D table, which is copied now, at the offsets that `index` gives. */
bw_status bw_expr_take(const bw_expr **out, const bw_tensor *table, const bw_expr *index);
/* The lower edge of each value's bin on bw_step_axis(width, 0), as float64. */
bw_status bw_expr_bin(const bw_expr **out, const bw_expr *x, double width);
/* Chooses one position along a dimension, as bw_select does. */
bw_status bw_expr_select(const bw_expr **out, const bw_expr *e, int dim, int64_t position);
/* This is BW_AND of two bools. Used as a `where`, it computes the second only where the first is
 * true. */
bw_status bw_expr_and_then(const bw_expr **out, const bw_expr *first, const bw_expr *second);

const bw_expr *bw_expr_share(const bw_expr *e);
/* Call this once for each reference. NULL is allowed. */
void bw_expr_release(const bw_expr *e);
/* Gives a tensor that has the shape, dtype and device of e's result, but no elements. It lasts as
 * long as e does. */
const bw_tensor *bw_expr_outline(const bw_expr *e);

bw_status bw_eval(bw_tensor *out, const bw_expr *e);
/* Copies the expression's values into t, as bw_copy does. The expression may read t. */
bw_status bw_copy_expr(const bw_tensor *t, const bw_expr *source);

/* From here on, `where` is NULL, or is a bool that broadcasts to the points and chooses some. The
 * others count for nothing, and raise no error. */

/* The chosen values of `count` expressions of one shape, each as a 1-D tensor. */
bw_status bw_collect(bw_tensor *out, const bw_expr *const *columns, int count,
                     const bw_expr *where);
/* These reduce all the chosen values. A position is an offset among all the values. */
bw_status bw_reduce_expr(bw_scalar *result, bw_reduction reduction, const bw_expr *e,
                         const bw_expr *where);
bw_status bw_variance_expr(bw_scalar *result, const bw_expr *e, const bw_expr *where, double ddof);
bw_status bw_standard_deviation_expr(bw_scalar *result, const bw_expr *e, const bw_expr *where,
                                     double ddof);

/* Points to count. One of their expressions that has no dimensions serves for every point. */
typedef struct {
  const bw_expr *x[BW_MAX_DIMS + 1]; /* one for each axis, and then any samples */
  /* Only bw_hist_fill_all takes dictionaries, which work as in bw_hist_fill_codes. */
  const bw_axis *dictionaries[BW_MAX_DIMS];
  const bw_expr *weights, *where; /* or NULL */
} bw_lazy_points;

/* These work as the calls without _expr do. bw_histogram_expr also stands for bw_histogramdd, and
 * takes a `dim` only with one axis. */
bw_status bw_histogram_expr(bw_tensor *counts, bw_tensor *edges, const bw_lazy_points *points,
                            int axis_count, const bw_bins *bins, int dim, bool density);
bw_status bw_bincount_expr(bw_tensor *counts, const bw_lazy_points *points, int64_t minlength,
                           int dim);
bw_status bw_int_bincount_expr(bw_tensor *counts, const bw_lazy_points *points, int64_t low,
                               int64_t high, bw_dtype dtype, int dim);
bw_status bw_binned_statistic_expr(bw_tensor *result, bw_tensor *edges,
                                   const bw_lazy_points *points, const bw_bins *bins,
                                   bw_statistic statistic);
/* Fills each histogram with its own points, which all have one shape, in one pass. After a failure
 * none has changed. */
bw_status bw_hist_fill_all(bw_hist *const *hists, const bw_lazy_points *points, int count);

/* ---- Files ---- */

/* Maps `bytes` of a file, from `offset`, as a copy-on-write uint8 tensor. */
bw_status bw_map_file(bw_tensor *out, const char *path, int64_t offset, int64_t bytes);
/* Writes `head`, then the bytes of `body` unless it is NULL, to a temporary file, and renames that
 * to `path`: a failure leaves the old file whole. Links are followed. A pipe, a device or a
 * descriptor such as /dev/stdout is written to instead. */
bw_status bw_replace_file(const char *path, const char *head, size_t head_bytes,
                          const bw_tensor *body);

/* A sink saves a file as bw_replace_file does, for contents that come in pieces. After a failure,
 * it can only be freed. */
typedef struct bw_sink bw_sink;
bw_status bw_sink_open(bw_sink **out, const char *path);
/* Makes a sink that writes to a FILE *, and leaves that open. Messages say "cannot write to
 * `name`". */
bw_status bw_sink_to_stream(bw_sink **out, void *stream, const char *name);
bw_status bw_sink_write(bw_sink *sink, const void *bytes, size_t count);
/* Puts the new file in place, or flushes the stream. */
bw_status bw_sink_finish(bw_sink *sink);
/* Frees the sink. Unless it has been finished, the old file stays as it was. */
void bw_sink_free(bw_sink *sink);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
