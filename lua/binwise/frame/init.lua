-- Frames: named columns of one length, in memory or in files, some of them derived, and a filter.
local Files = require("binwise.frame.files")
local View = require("binwise.frame.view")
local arrow = require("binwise.frame.arrow")
local categorical = require("binwise.categorical")
local check = require("binwise.check")
local columns = require("binwise.frame.columns")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local fill = require("binwise.frame.fill")
local keys = require("binwise.keys")
local native = require("binwise.native")
local node = require("binwise.expr.node")
local safe = require("binwise.text")
local source_options = require("binwise.sources.options")

local fail, show = errors.fail, errors.show

---No call changes one.
---@class binwise.Frame
---@field _view binwise.View of all its rows, or of none if they are in files
---@field _types table<string, binwise.ColumnType>
---@field _files? binwise.FrameFiles
---@field _steps (fun(view: binwise.View): binwise.View)[] from a view of the files' batch to its own
local Frame = native.once("the methods of frames", function() return {} end)
local metatable = native.once("the metatable of frames", function() return { __index = Frame } end)

local function copy_of(array) return table.move(array, 1, #array, 1, {}) end

local function new_frame(view, types, files)
  return setmetatable({ _view = view, _types = types, _files = files, _steps = {} }, metatable)
end

-- Other frames

local function after_step(f, step)
  local derived = new_frame(step(f._view), f._types, f._files)
  if f._files then
    derived._steps = copy_of(f._steps)
    table.insert(derived._steps, step)
  end
  return derived
end

-- A frame of files reads them for each batch, and must not see what the caller has changed since.
local function snapshot(f, variables)
  if not f._files or type(variables) == "nil" then return variables end
  local copy = setmetatable({}, getmetatable(check.variables(variables)))
  for _, name in ipairs(keys.names(variables)) do
    copy[name] = variables[name]
  end
  return copy
end

---The rows where e is true.
---@param e binwise.ExprLike text is an expression, in which names are columns
---@param variables? table<string, binwise.ExprLike> these hide columns of the same names
---@return binwise.Frame
function Frame:where(e, variables)
  variables = snapshot(self, variables)
  local filtered = after_step(self, function(view) return view:filtered(e, variables) end)
  filtered._view.where() -- so that a mistake shows now
  return filtered
end

---With one more column, or with another in the place of one.
---@param name string
---@param e binwise.ExprLike
---@param variables? table<string, binwise.ExprLike>
---@return binwise.Frame
function Frame:with(name, e, variables)
  local names, types = copy_of(self._view.names), {}
  for _, known in ipairs(names) do
    types[known] = self._types[known]
  end
  if not types[check.string("name", name)] then names[#names + 1] = name end
  variables = snapshot(self, variables)
  local wider = after_step(self, function(view) return view:with(names, name, e, variables) end)
  wider._types, types[name] = types, columns.type_of(wider._view.find(name) --[[@as binwise.Expr]])
  return wider
end

---@param ... string
---@return binwise.Frame
function Frame:select(...)
  local names, types = { ... }, {}
  for k = 1, select("#", ...) do
    local name = names[k]
    local unlisted = type(name) == "string" and not self._types[name] and self._view.find(name)
    if not unlisted then check.choice("a column's name", name, self._types) end
    if types[name] then fail("the column %s is named twice", show(name)) end
    types[name] = unlisted and columns.type_of(unlisted) or self._types[name]
  end
  local narrower = after_step(self, function(view) return view:selected(names, types) end)
  narrower._types = types
  return narrower
end

-- What it has

---@return string[]
function Frame:names() return copy_of(self._view.names) end

---@return binwise.ColumnType[]
function Frame:types()
  local types = {}
  for k, name in ipairs(self._view.names) do
    types[k] = self._types[name]
  end
  return types
end

---What there is to say of how its files are read. A pass over them may add more.
---@return string[]
function Frame:notes() return copy_of(self._files and self._files.notes or {}) end

-- Passes over the rows

-- An iterator of `use(view)` for each batch, and for files also its result for no rows. That first
-- call shows which columns the pass must read.
local function each_batch(f, use)
  if not f._files then
    local result = use(f._view)
    return function()
      local given = result
      result = nil
      return given
    end
  end
  local function use_batch(view)
    for _, step in ipairs(f._steps) do
      view = step(view)
    end
    return use(view)
  end
  local outline, wanted = f._files:outline()
  local for_no_rows = use_batch(outline)
  local next_view = f._files:views(wanted)
  return function()
    local view = next_view()
    return view and use_batch(view)
  end,
    for_no_rows
end

local function count_rows(view)
  local where = view.where()
  return where and view.every_row:sum({ where = where }) or #view.every_row
end

---@return integer
function Frame:count()
  local total = 0
  for count in (each_batch(self, count_rows)) do
    total = total + count
  end
  return total
end

local function by_name(f, listed)
  local found = {}
  for k, name in ipairs(f._view.names) do
    found[name] = listed[k]
  end
  return found
end

---The rows, as a tensor or a categorical for each name.
---@return table<string, any>
function Frame:collect()
  local next_batch, for_no_rows = each_batch(self, columns.collect)
  if not for_no_rows then return by_name(self, next_batch()) end
  local parts = {}
  for batch in next_batch do
    for k, column in ipairs(batch) do
      parts[k] = parts[k] or {}
      table.insert(parts[k], column)
    end
  end
  for k, name in ipairs(self._view.names) do
    parts[k] = parts[k] and columns.join(parts[k], self._types[name]) or for_no_rows[k]
  end
  return by_name(self, parts)
end

---The same for batch after batch of its rows.
---@return fun(): table<string, any>?
function Frame:chunks()
  local next_batch = each_batch(self, columns.collect)
  return errors.public("chunks", function()
    local batch = next_batch()
    return batch and by_name(self, batch)
  end)
end

---Fills them all in one pass. After an error, none has changed.
---@param fills table[] each is `{accumulator, x, ... [, weights=, sample=, where=]}`
---@return binwise.Frame self
function Frame:fill(fills)
  check.array("fills", fills)
  local next_points = each_batch(self, function(view) return fill.points(view, fills) end)
  fill.run(fills, next_points, not self._files)
  return self
end

---All the rows, as an ArrowArrayStream that has its own copy of them.
---@return any # a pointer, whose memory is freed when it is collected
function Frame:to_arrow() return arrow.export(self:names(), self:types(), self:collect()) end

errors.publish_methods(
  Frame,
  "a frame",
  function(value) return getmetatable(value) == metatable end
)

function metatable.__tostring(f)
  return "frame of " .. safe.printable(table.concat(f._view.names, ", "))
end

-- Making one

---@class binwise.frame
local bw = {}

---@param given table<string, binwise.ExprLike|string[]> columns of one dimension and one length
---@return binwise.Frame
function bw.frame(given)
  if type(given) ~= "table" then fail("columns must be a table, got %s", show(given)) end
  local names, listed, made, types = keys.names(given), {}, {}, {}
  if #names ~= keys.count(given) then fail("columns must have strings as their names") end
  for k, name in ipairs(names) do
    listed[k] = given[name]
  end
  local device, rows = categorical.device_in(listed), nil
  for k, name in ipairs(names) do
    local described = "the column " .. show(name)
    local e = View.given_column(described, listed[k], device)
    if e._ndim ~= 1 then fail("%s must have one dimension, got %d", described, e._ndim) end
    if e._device ~= device then
      fail("%s must be on the device %s", described, core.device_name(device))
    end
    rows = rows or #e
    made[name] = node.renamed(View.check_length(described, e, rows), safe.shortened(name, 40))
    types[name] = columns.type_of(e)
  end
  return new_frame(View.new(names, rows or 0, device, function(name) return made[name] end), types)
end

local scan_options = check.options(unpack(source_options.NAMES))

local function listed_paths(paths)
  if type(paths) ~= "table" or paths.read then return { paths } end
  if #check.array("paths", paths) == 0 then fail("paths must not be empty") end
  return copy_of(paths)
end

---A frame of the rows in some files. Only a sample is read now.
---@param paths string|binwise.Reader|(string|binwise.Reader)[]
---@param options? binwise.ScanOptions
---@return binwise.Frame
function bw.scan(paths, options)
  local files, types =
    Files.new(listed_paths(paths), source_options.check(scan_options(options))), {}
  for _, name in ipairs(files.names) do
    types[name] = files:type_of(name)
  end
  return new_frame((files:outline()), types, files)
end

---A frame of all the rows in an ArrowArrayStream, which is read now and released.
---@param stream any a pointer to it
---@return binwise.Frame
function bw.from_arrow(stream) return new_frame(arrow.import(stream)) end

return bw
