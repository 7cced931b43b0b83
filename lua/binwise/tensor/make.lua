-- Making and copying tensors.
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local keys = require("binwise.keys")
local native = require("binwise.native")
local node = require("binwise.expr.node")

local C = native.C

---@class binwise.Tensor
local Tensor = core.Tensor
---@class binwise.make
local bw = {}

local function allocate(c_function, shape, dtype, device)
  local ndim, lengths = check.shape("shape", shape)
  return core.make(c_function, ndim, lengths, dtype.code, device)
end

-- Only the first entry of each deeper array is looked at, so that this stays quick.
local function holds_tensors(data)
  if type(data) ~= "table" then return false end
  for i = 1, #data do
    if core.is_tensor(data[i]) or node.is_expr(data[i]) then return true end
  end
  local first = data[1]
  for _ = 1, native.MAX_DIMS do
    if type(first) == "table" then first = first[1] end
  end
  return core.is_tensor(first) or node.is_expr(first)
end

local function stack_entries(data, dtype)
  local entries = {}
  for i, entry in ipairs(check.array("data", data)) do
    entries[i] = holds_tensors(entry) and stack_entries(entry, dtype) or entry
  end
  local stacked = bw.stack(entries)
  return type(dtype) == "nil" and stacked or stacked:cast(dtype)
end

---A new tensor from a nested array, a number or another tensor. An array of tensors is stacked.
---@param data binwise.TensorLike
---@param dtype? binwise.DtypeName float64 by default; bool for booleans, int64 for boxed integers
---@return binwise.Tensor
function bw.tensor(data, dtype)
  data = from_lua.evaluated("data", data)
  if core.is_tensor(data) then
    ---@cast data binwise.Tensor
    return data:cast(check.default(dtype, data:dtype()))
  end
  if holds_tensors(data) then return stack_entries(data, dtype) end
  return from_lua.convert("data", data, type(dtype) ~= "nil" and check.dtype(dtype) or nil)
end

---@param value any
---@return boolean
function bw.is_tensor(value) return core.has_tensor_type(value) end

---@param shape binwise.Shape
---@param dtype? binwise.DtypeName
---@return binwise.Tensor
function bw.zeros(shape, dtype)
  return allocate(C.bw_zeros, shape, check.dtype(dtype, "float64"), native.CPU)
end

---@param shape binwise.Shape
---@param value binwise.Number|boolean
---@param dtype? binwise.DtypeName as for `bw.tensor(value)`
---@return binwise.Tensor
function bw.full(shape, value, dtype)
  local natural = type(value) == "boolean" and "bool"
    or check.is_boxed(value) and "int64"
    or "float64"
  return allocate(C.bw_empty, shape, check.dtype(dtype, natural), native.CPU):fill(value)
end

---@param shape binwise.Shape
---@param dtype? binwise.DtypeName
---@return binwise.Tensor
function bw.ones(shape, dtype) return bw.full(shape, 1, dtype) end

---A matrix with ones on its diagonal, and zeros elsewhere.
---@param rows integer
---@param columns? integer|binwise.DtypeName as many as the rows by default; it may be left out
---@param dtype? binwise.DtypeName
---@return binwise.Tensor
function bw.eye(rows, columns, dtype)
  if type(columns) == "string" and type(dtype) == "nil" then
    columns, dtype = nil, columns
  end
  rows, columns = check.integer("rows", rows), check.default(columns, rows)
  local matrix = bw.zeros({ rows, check.integer("columns", columns) }, dtype)
  matrix:diagonal():fill(1)
  return matrix
end

---The values from `start` up to, but without, `stop`. A single argument is `stop`, and they start at 0.
---@param start binwise.Number
---@param stop? binwise.Number
---@param step? binwise.Number
---@param dtype? binwise.DtypeName int64 by default if all three are whole, otherwise float64
---@return binwise.Tensor
function bw.arange(start, stop, step, dtype)
  local function scalar(name, value)
    check.number(name, value)
    return check.scalar(name, check.is_whole(value) and check.int64(value) or value)
  end
  if type(stop) == "nil" then
    start, stop = 0, start
  end
  local by = scalar("step", check.default(step, 1))
  local values = core.make(C.bw_arange, scalar("start", start), scalar("stop", stop), by)
  local wanted = check.dtype(dtype, values:dtype())
  if wanted.least and not (check.is_whole(start) and by.is_integer) then
    errors.fail(
      "start and step must be whole for %s, got %s and %s",
      wanted.name,
      errors.show(start),
      errors.show(step or 1)
    )
  end
  return wanted.code == values._dtype and values or values:cast(wanted.name)
end

---n evenly spaced float64 values, from `lo` to `hi` exactly.
---@param lo binwise.Number
---@param hi binwise.Number
---@param n integer
---@return binwise.Tensor
function bw.linspace(lo, hi, n)
  return core.make(
    C.bw_linspace,
    check.number("lo", lo),
    check.number("hi", hi),
    check.integer("n", n)
  )
end

-- The tensors of `list` on one device, and their common dtype.
local function gather(list)
  if #check.array("tensors", list) == 0 then errors.fail("tensors must not be empty") end
  local device, tensors, code = from_lua.device_in(list), {}, nil
  for i = 1, #list do
    tensors[i] = from_lua.argument("tensors", list[i], device)
    code = C.bw_promote(code or tensors[i]._dtype, tensors[i]._dtype)
  end
  return tensors, code
end

local function shown_shape(t) return "{" .. table.concat(t:shape(), ",") .. "}" end

local function join(tensors, code, d)
  local first, total = tensors[1], 0
  for _, t in ipairs(tensors) do
    local fits = t._ndim == first._ndim
    for e = 0, first._ndim - 1 do
      fits = fits and (e == d or t._shape[e] == first._shape[e])
    end
    if not fits then
      errors.fail(
        "tensors must have one shape apart from dim, got %s and %s",
        shown_shape(first),
        shown_shape(t)
      )
    end
    total = total + core.length(t, d)
  end
  local ndim, lengths = check.shape("shape", first:shape())
  lengths[d] = total
  local joined, done = core.make(C.bw_empty, ndim, lengths, code, first._device), 0
  for _, t in ipairs(tensors) do
    joined:slice(d + 1, done + 1, done + core.length(t, d)):copy(t)
    done = done + core.length(t, d)
  end
  return joined
end

---Joins tensors along one of their dimensions.
---@param tensors binwise.TensorLike[]
---@param dim? integer 1 by default
---@return binwise.Tensor
function bw.concat(tensors, dim)
  local parts, code = gather(tensors)
  return join(parts, code, check.position("dim", check.default(dim, 1), parts[1]._ndim))
end

---Joins tensors of one shape along a new dimension.
---@param tensors binwise.TensorLike[]
---@param dim? integer 1 by default
---@return binwise.Tensor
function bw.stack(tensors, dim)
  local parts, code = gather(tensors)
  local d = check.position("dim", check.default(dim, 1), parts[1]._ndim + 1)
  for i, t in ipairs(parts) do
    parts[i] = t:unsqueeze(math.min(d, t._ndim) + 1)
  end
  return join(parts, code, d)
end

local grid_options = check.options("indexing")

---The coordinates of every point of a grid, as one tensor for each vector. As in NumPy, the first
---vector runs along the second dimension, unless the last argument is `{ indexing = "ij" }`.
---@param ... binwise.TensorLike|{ indexing: "xy"|"ij" }
---@return binwise.Tensor ...
function bw.meshgrid(...)
  ---@type any[]
  local vectors = { ... }
  local count, indexing = select("#", ...), "xy"
  if
    type(vectors[count]) == "table"
    and #vectors[count] == 0
    and keys.count(vectors[count]) > 0
  then
    indexing, count = grid_options(vectors[count]).indexing, count - 1
  end
  if count < 1 or count > native.MAX_DIMS then
    errors.fail("it takes 1 to %d vectors, got %d", native.MAX_DIMS, count)
  end
  local swaps = check.choice("indexing", indexing, { xy = true, ij = false }) and count > 1
  local function dim_of(k) return swaps and k <= 2 and 3 - k or k end
  local device, shape, grids = from_lua.device_in(vectors), {}, {}
  for k = 1, count do
    vectors[k] = from_lua.argument("each vector", vectors[k], device):flatten()
    shape[dim_of(k)] = #vectors[k]
  end
  for k = 1, count do
    for _ = dim_of(k) + 1, count do
      vectors[k] = vectors[k]:unsqueeze(-1)
    end
    grids[k] = vectors[k]:expand(shape):clone()
  end
  return unpack(grids)
end

---Zeros on this tensor's device.
---@param shape binwise.Shape
---@param dtype? binwise.DtypeName
---@return binwise.Tensor
function Tensor:new_zeros(shape, dtype)
  return allocate(C.bw_zeros, shape, check.dtype(dtype, "float64"), self._device)
end

---@return binwise.Tensor
function Tensor:clone() return core.make(C.bw_cast, self, self._dtype) end

---The same elements in row-major order; a copy only if they are not so already.
---@return binwise.Tensor
function Tensor:contiguous() return core.make(C.bw_contiguous, self) end

---A copy in another dtype. Floats truncate; a value that the dtype cannot hold is an error.
---@param dtype binwise.DtypeName
---@return binwise.Tensor
function Tensor:cast(dtype) return core.make(C.bw_cast, self, check.dtype(dtype).code) end

---A copy on a device; a view if it is there already.
---@param device string "cpu", "cuda" or "cuda:N"
---@return binwise.Tensor
function Tensor:to(device) return core.make(C.bw_to_device, self, check.device(device)) end

errors.refuse_extra_arguments(bw, "tensor zeros ones full eye arange linspace")
errors.refuse_extra_arguments(Tensor, "new_zeros to")

return bw
