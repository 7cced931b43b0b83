-- The C side: every declaration, and the loading of each library.
local ffi = require("ffi")

local VERSION = "0.2.0"

-- By library.
local declarations = {}

-- As in binwise.h, but enums are plain ints, and the tensor's fields make way for its methods.
declarations.binwise = [[
typedef int bw_status, bw_dtype, bw_op, bw_reduction, bw_put;
typedef struct bw_storage bw_storage;
typedef struct bw_tensor {
  void *_data;
  bw_storage *_storage;
  int _dtype, _device, _ndim;
  int _slot; /* padding in C, so it can be set only after C has filled the tensor */
  int64_t _shape[16], _strides[16];
} bw_tensor;
typedef struct { int64_t integer; double real; bool is_integer; } bw_scalar;
typedef struct { uint64_t seed, drawn; } bw_random;
typedef struct {
  int64_t count;
  const bw_tensor *edges;
  bool has_range;
  bw_scalar range[2];
} bw_bins;
typedef struct {
  const double *edges;
  int64_t bins;
  bool regular, closed_right, include_end;
} bw_flow_axis;

const char *bw_error_message(void);
const char *bw_version(void);
bw_status bw_check_environment(void);
int bw_threads(void);
bw_status bw_set_threads(int64_t);
const char *bw_isa(void);
bw_status bw_set_isa(const char *);
bool bw_uses_avx512(void);
void bw_allow_avx512(bool);
int64_t bw_max_bins(void);
bw_status bw_set_max_bins(int64_t);
int64_t bw_bytes_in_use(void);
int64_t bw_host_bytes(void);
int bw_cuda_devices(void);
bw_status bw_cuda_set_stream(int, void *);
bw_status bw_cuda_synchronize(int);
bw_status bw_empty(bw_tensor *, int, const int64_t *, bw_dtype, int);
bw_status bw_zeros(bw_tensor *, int, const int64_t *, bw_dtype, int);
bw_status bw_arange(bw_tensor *, const bw_scalar *, const bw_scalar *, const bw_scalar *);
bw_status bw_linspace(bw_tensor *, double, double, int64_t);
bw_status bw_wrap(bw_tensor *, void *, int, const int64_t *, const int64_t *, bw_dtype, int, void
  (*)(void *), void *);
void bw_share(bw_tensor *, const bw_tensor *);
void bw_release(bw_tensor *);
void bw_release_storages(bw_storage *const *, int64_t);
int64_t bw_references(const bw_tensor *);
bool bw_has_lender(const bw_tensor *);
int64_t bw_numel(const bw_tensor *);
bw_status bw_from_dlpack(bw_tensor *, void *);
bw_status bw_to_dlpack(void **, const bw_tensor *);
bw_status bw_random_uniform(bw_random *, const bw_tensor *, double, double);
bw_status bw_random_normal(bw_random *, const bw_tensor *, double, double);
bw_status bw_random_integers(bw_random *, const bw_tensor *, int64_t, int64_t);
bw_status bw_reshape(bw_tensor *, const bw_tensor *, int, const int64_t *);
bw_status bw_slice(bw_tensor *, const bw_tensor *, int, int64_t, int64_t, int64_t);
bw_status bw_select(bw_tensor *, const bw_tensor *, int, int64_t);
bw_status bw_transpose(bw_tensor *, const bw_tensor *, int, int);
bw_status bw_flip(bw_tensor *, const bw_tensor *, int);
bw_status bw_expand(bw_tensor *, const bw_tensor *, int, const int64_t *);
bw_status bw_get(bw_scalar *, const bw_tensor *, const int64_t *);
bw_status bw_set(const bw_tensor *, const int64_t *, const bw_scalar *);
bw_status bw_fill(const bw_tensor *, const bw_scalar *);
bw_status bw_copy(const bw_tensor *, const bw_tensor *);
bw_status bw_cast(bw_tensor *, const bw_tensor *, bw_dtype);
bw_status bw_contiguous(bw_tensor *, const bw_tensor *);
bw_status bw_to_device(bw_tensor *, const bw_tensor *, int);
bw_dtype bw_promote(bw_dtype, bw_dtype);
bw_status bw_unary(bw_tensor *, bw_op, const bw_tensor *);
bw_status bw_binary(bw_tensor *, bw_op, const bw_tensor *, const bw_tensor *);
bw_status bw_where(bw_tensor *, const bw_tensor *, const bw_tensor *, const bw_tensor *);
bw_status bw_masked_select(bw_tensor *, const bw_tensor *, const bw_tensor *);
bw_status bw_reduce(bw_tensor *, bw_reduction, const bw_tensor *, int);
bw_status bw_cumsum(bw_tensor *, const bw_tensor *, int);
bw_status bw_bounds(bw_scalar *, bw_scalar *, bool *, const bw_tensor *);
bw_status bw_scatter(const bw_tensor *, const bw_tensor *, const bw_tensor *, int, bw_put);
bw_status bw_take_along_axis(bw_tensor *, const bw_tensor *, const bw_tensor *, int);
bw_status bw_searchsorted(bw_tensor *, const bw_tensor *, const bw_tensor *, bool);
bw_status bw_histogram(bw_tensor *, bw_tensor *, const bw_tensor *, const bw_bins *, const bw_tensor
  *, int, bool);
bw_status bw_histogram_bin_edges(bw_tensor *, const bw_tensor *, const bw_bins *);
bw_status bw_decimal_edges(bw_tensor *, const bw_tensor *, const bw_bins *);
bw_status bw_log_edges(bw_tensor *, double, double, int64_t);
bw_status bw_histogramdd(bw_tensor *, bw_tensor *, const bw_tensor *, const bw_bins *, const
  bw_tensor *, bool);
bw_status bw_bincount(bw_tensor *, const bw_tensor *, const bw_tensor *, int64_t, int);
bw_status bw_int_bincount(bw_tensor *, const bw_tensor *, int64_t, int64_t, bw_dtype, const
  bw_tensor *, int);
bw_status bw_accumulate(const bw_tensor *, const bw_tensor *, int, const bw_flow_axis *, const
  bw_tensor *, const bw_tensor *);
int32_t bw_flow_slot(const bw_flow_axis *, double);
int32_t bw_flow_slot_of_integer(const bw_flow_axis *, int64_t);
void bw_add_weight(const bw_tensor *, const bw_tensor *, int32_t, double);
bw_status bw_map_file(bw_tensor *, const char *, int64_t, int64_t);
bw_status bw_replace_file(const char *, const char *, size_t, const bw_tensor *);
]]

declarations.binwise_csv = [[
typedef struct { int fault; int64_t line, cell; char text[64]; } bw_csv_problem;
typedef struct {
  char delimiter, decimal;
  bool has_header;
  int64_t first_line;
  int32_t least_cells, cells, wanted;
} bw_csv_layout;
typedef struct bw_csv_reader bw_csv_reader;
int64_t bw_csv_split(char *, const char *, int64_t, bool, const bw_csv_layout *, int,
  bw_csv_problem *);
bw_csv_reader *bw_csv_open(const bw_csv_layout *, const int32_t *);
int64_t bw_csv_feed(bw_csv_reader *, const char *, int64_t, double *, int, bw_csv_problem *);
void bw_csv_close(bw_csv_reader *);
]]

declarations.binwise_mpi = [[
bool bw_mpi_start(int *, int *);
void bw_mpi_finish(void);
void bw_mpi_abort(int);
void bw_mpi_reduce(void *, int64_t, bool, bool);
]]

declarations.libc = [[
double bw_libm_pow(double, double) __asm__("pow");
int bw_libc_isatty(int) __asm__("isatty");
int bw_libc_ioctl(int, unsigned long, ...) __asm__("ioctl");
]]

local native = {
  CPU = -1,
  ALL = -1,
  MAX_DIMS = 16,
  OUT_OF_MEMORY = 2,
  ---@type table<string, any>
  libc = ffi.C --[[@as any]],
}

---What `make` returned the first time that this Lua state asked for `name`. C types cannot be made
---twice, and what was made before binwise is loaded again must still be recognised after.
---@generic T
---@param name string
---@param make fun(): T
---@return T
function native.once(name, make)
  local registry, key = debug.getregistry(), ("binwise %s: %s"):format(VERSION, name)
  registry[key] = registry[key] or make()
  return registry[key]
end

local function declare(name)
  return native.once("the declarations of " .. name, function()
    if name == "binwise" and pcall(ffi.typeof, "bw_tensor") then
      error("binwise.require: this Lua state has already loaded another version of binwise", 0)
    end
    ffi.cdef(declarations[name])
    return true
  end)
end

local function version_of(library)
  if not pcall(function() return library.bw_version end) then
    ffi.cdef("const char *bw_version(void);")
  end
  local has_one, version = pcall(function() return ffi.string(library.bw_version()) end)
  return has_one and "version " .. version or "an older version"
end

---Loads a library that is installed beside the module.
---@param name string
---@param remedy string what to do if it is missing
---@param global? boolean
---@return any? library
---@return string? problem
function native.load(name, remedy, global)
  local path = package.searchpath("binwise.lib" .. name, package.cpath)
  if not path then
    return nil, ("%s (binwise/lib%s.so is not on package.cpath)"):format(remedy, name)
  end
  local loaded, library = pcall(ffi.load, path, global)
  if not loaded then return nil, ("%s (%s)"):format(remedy, library) end
  local version = version_of(library)
  if version ~= "version " .. VERSION then
    return nil,
      ("the Lua modules are version %s, but the library loaded from %s is %s; install them together, and restart the process, which keeps a library once it has loaded it"):format(
        VERSION,
        path,
        version
      )
  end
  declare(name)
  -- Once the Lua state has begun to close, only functions that were looked up before can be called.
  for function_name in declarations[name]:gmatch("(bw_[%w_]+)%(") do
    assert(library[function_name])
  end
  return library
end

local library, problem =
  native.load("binwise", "the C library is missing: build and install binwise")
if not library then error("binwise.require: " .. problem, 0) end
declare("libc")

---@type table<string, any>
native.C = library

return native
