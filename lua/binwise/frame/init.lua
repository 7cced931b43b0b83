-- Frames: named columns of one length, in memory or in files, some of them derived, and a filter.
local View = require("binwise.frame.view")
local categorical = require("binwise.categorical")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local keys = require("binwise.keys")
local native = require("binwise.native")
local node = require("binwise.expr.node")
local safe = require("binwise.text")
local state = require("binwise.accumulator.state")

local fail, show = errors.fail, errors.show

---No call changes one.
---@class binwise.Frame
---@field _view binwise.View of all its rows, or of none if they are in files
---@field _types table<string, binwise.ColumnType>
---@field _files? binwise.FrameFiles
---@field _notes? string[] of a frame that has no files
---@field _steps (fun(view: binwise.View): binwise.View)[] from a view of the files' batch to its own
local Frame = native.once("the methods of frames", function() return {} end)
local metatable = native.once("the metatable of frames", function() return { __index = Frame } end)

-- Loading modules is a good part of a short run, so each call loads only its own.
local function part(name) return require("binwise.frame." .. name) end

local function copy_of(array) return table.move(array, 1, #array, 1, {}) end

local function new_frame(view, types, files)
  return setmetatable({ _view = view, _types = types, _files = files, _steps = {} }, metatable)
end

local function of_stored(names, stored, count)
  local made, types = {}, {}
  for k, name in ipairs(names) do
    made[name], types[name] = part("columns").expression(name, stored[k]), stored[k].type
  end
  local device = stored[1] and stored[1].values._device or native.CPU
  return new_frame(View.new(names, count, device, function(name) return made[name] end), types)
end

local function of_bin_rows(rows)
  local f = of_stored(rows.names, rows.columns, rows.count)
  f._notes = { rows.note }
  return f
end

-- Other frames

local function after_step(f, step)
  local derived = new_frame(step(f._view), f._types, f._files)
  derived._notes = f._notes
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
  if type(e) == "nil" then fail("e must be text, an expression or a column, got nil") end
  variables = snapshot(self, variables)
  local wider = after_step(
    self,
    function(view) return view:with(names, { [name] = e }, true, variables) end
  )
  wider._types, types[name] = types, part("columns").type_of(wider._view.find(name, true))
  return wider
end

---With these columns alone.
---@param ... string each a name, or an expression, which `as` can name
---@return binwise.Frame
function Frame:select(...)
  local names, derived, types = {}, {}, {}
  for k = 1, select("#", ...) do
    local named = part("naming").of(self, check.string("a column", (select(k, ...))))
    names[k], derived[named.name] = named.name, named.given
    types[named.name] = self._types[named.given]
      or part("columns").type_of(self._view:over_rows("a column", named.given))
  end
  part("naming").check_distinct(names)
  local narrower = after_step(self, function(view) return view:with(names, derived, false) end)
  narrower._types = types
  return narrower
end

local sort_options = check.options("descending")

---The same rows in the order of e. Equal ones keep their order, and missing values come last.
---@param e binwise.ExprLike
---@param options? { descending?: boolean }
---@return binwise.Frame
function Frame:sort(e, options)
  local descending = check.boolean("descending", sort_options(options).descending)
  local sorted = after_step(self, function(view) return view:sorted(e, descending) end)
  sorted._view.sort_keys[1].make() -- so that a mistake shows now
  return sorted
end

---The first n rows, which are read now.
---@param n? integer 10 by default
---@return binwise.Frame
function Frame:head(n)
  if check.integer("n", check.default(n, 10)) < 0 then
    fail("n must not be negative, got %s", show(n))
  end
  local stored, count = part("rows").all(self, tonumber(n or 10))
  return of_stored(self:names(), stored, count)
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

local note_options = check.options("columns", "header")

---What there is to say of how its files are read. A pass over them may add more.
---@param options? { columns?: string[], header?: boolean } which notes on types, and whether a doubt about the header, matter
---@return string[]
function Frame:notes(options)
  options = note_options(options)
  if not self._files then return copy_of(self._notes or {}) end
  local is_about = options.columns and {}
  for _, named in ipairs(part("naming").of_each(self, "columns", options.columns)) do
    is_about[named.column or named] = true
  end
  return self._files.notes:list(is_about, check.boolean("header", options.header, true))
end

-- Its rows

---@return integer
function Frame:count()
  local pass, total = part("pass"), 0
  local _, next_count = pass.start(self, part("rows").count_in)
  for count in next_count do
    total = total + count
  end
  pass.finish(self)
  return pass.ranks_of(self):total(total)
end

local function by_name(f, stored)
  local found = {}
  for k, name in ipairs(f._view.names) do
    found[name] = part("columns").public(stored[k])
  end
  return found
end

---The rows, as a tensor or a categorical for each name.
---@return table<string, any>
function Frame:collect() return by_name(self, (part("rows").all(self))) end

---The same for batch after batch of its rows.
---@return fun(): table<string, any>?
function Frame:chunks()
  local next_batch = part("rows").batches(self)
  return errors.public("chunks", function()
    local batch = next_batch()
    return batch and by_name(self, batch)
  end)
end

---Writes the rows, batch by batch. A failure leaves any old file whole.
---@param path string|file* its ending gives the format
---@param options? { format?: "csv"|"jsonl"|"json"|"parquet", header?: boolean, printable?: boolean }
function Frame:save(path, options) part("save").run(self, path, options) end

---All the rows, as an ArrowArrayStream that has its own copy of them.
---@return any # a pointer, whose memory is freed when it is collected
function Frame:to_arrow() return part("arrow").export(self) end

-- Questions

---Fills them all in one pass. After an error, none has changed.
---@param fills table[] each is `{accumulator, x, ... [, weights=, sample=, where=]}`
---@return binwise.Frame self
function Frame:fill(fills)
  part("fill")(self, check.array("fills", fills))
  return self
end

---The keys and then the aggregates of each group that occurs, in the order of the keys.
---@param aggregates string|string[] such as "quantile(ms, 0.99) as p99"
---@param options? { by?: string|string[], wide?: boolean } `wide` spreads the last key over columns
---@return binwise.Frame
function Frame:agg(aggregates, options) return of_stored(part("agg")(self, aggregates, options)) end

---@class binwise.DescribeOptions
---@field columns? string|string[] all but the keys by default
---@field by? string|string[]
---@field quantiles? number[] 0.5, 0.9 and 0.99 by default
---@field text? boolean whether columns of text are described too, as they are by default
---@field commonest? integer how many of the commonest values of text to add
---@field bins? integer how many equal bins of numbers to add

---The count, moments, extremes and quantiles of each column, or the distinct values of its text.
---@param options? binwise.DescribeOptions
---@return binwise.Frame
function Frame:describe(options) return of_stored(part("describe")(self, options)) end

---Each of the first four is given once, or as an array with an entry for each of two columns.
---@class binwise.FrameHistogramOptions
---@field bins? any a count, edges, "nice", an estimator, "ids" or "values"; 10 by default
---@field width? number|number[]
---@field range? table
---@field log? boolean|boolean[]
---@field every? string a period such as "5 minutes", if the first column is times
---@field by? string|string[]
---@field mean? binwise.ExprLike makes it a profile of this
---@field weights? binwise.ExprLike
---@field device? string where to count

---A histogram whose bins can depend on the data, which then takes a further pass.
---@param x binwise.ExprLike|binwise.ExprLike[] one column, or two
---@param options? binwise.FrameHistogramOptions
---@return binwise.Accumulator
function Frame:histogram(x, options) return part("histogram").accumulator(self, x, options) end

---@class binwise.ValueCountOptions: binwise.FrameHistogramOptions
---@field top? integer how many values to keep in each group

---The values that occur in each group, from the most frequent down.
---@param x binwise.ExprLike|binwise.ExprLike[] one column, or two
---@param options? binwise.ValueCountOptions
---@return binwise.Frame
---@return binwise.Accumulator totals which says how much was counted, and how much was missing
function Frame:value_counts(x, options)
  local rows, totals = part("histogram").rows(self, x, options)
  return of_bin_rows(rows), totals
end

errors.publish_methods(
  Frame,
  "a frame",
  function(value) return getmetatable(value) == metatable end
)

local MOST_SHOWN_ROWS = 50

-- Printing must not use up a pipe, or wait for other ranks that may not be printing.
metatable.__tostring = errors.public("tostring", function(f)
  local files = f._files
  if files and (files.ranks.mpi or keys.count(files.streams) > 0) then
    return "frame of " .. safe.printable(table.concat(f._view.names, ", "))
  end
  local shown = f:head(MOST_SHOWN_ROWS + 1)
  local is_cut = shown:count() > MOST_SHOWN_ROWS
  local note = is_cut
    and ("the first %d %s"):format(
      MOST_SHOWN_ROWS,
      files and "rows" or "of " .. f:count() .. " rows"
    )
  return require("binwise.plot").table(
    shown:head(MOST_SHOWN_ROWS),
    { note = note or nil, longest = 60 }
  )
end)

-- Making one

---@class binwise.frame
local bw = {}

---@param given table<string, binwise.ExprLike|string[]>|binwise.Accumulator columns of one dimension and one length; or bins to make rows of
---@param options? { top?: integer, density?: boolean } for an accumulator
---@return binwise.Frame
function bw.frame(given, options)
  if state.is_accumulator(given) then
    return of_bin_rows(part("bin_rows").of_accumulator(given, options))
  end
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
    types[name] = part("columns").type_of(e)
    if core.is_tensor(listed[k]) then node.fields(made[name])._tensor = listed[k]:reshape(rows) end
  end
  return new_frame(View.new(names, rows or 0, device, function(name) return made[name] end), types)
end

local function listed_paths(paths)
  if type(paths) ~= "table" or paths.read then return { paths } end
  if #check.array("paths", paths) == 0 then fail("paths must not be empty") end
  return copy_of(paths)
end

---A frame of the rows in some files. Only a sample is read now.
---@param paths string|binwise.Reader|(string|binwise.Reader)[]
---@param options? binwise.FrameOptions
---@return binwise.Frame
function bw.scan(paths, options)
  local files, types = part("files").new(listed_paths(paths), options), {}
  for position, name in ipairs(files.names) do
    types[name] = files.first.types[position]
  end
  return new_frame((part("batches").outline(files)), types, files)
end

---A frame of all the rows in an ArrowArrayStream, which is read now and released.
---@param stream any a pointer to it
---@return binwise.Frame
function bw.from_arrow(stream) return new_frame(part("arrow").import(stream)) end

---A copy of a histogram from `f:histogram`, with its groups and values in order again after a merge.
---@param h binwise.Accumulator
---@return binwise.Accumulator
function bw.sort_categories(h)
  if not state.is_accumulator(h) then fail("h must be an accumulator, got %s", show(h)) end
  return part("category_axes").sorted(h:clone())
end

return bw
