-- Taking the rows out of a frame, as stored columns: batch by batch, or all together and in order.
local bw = require("binwise.calls")
local columns = require("binwise.frame.columns")
local pass = require("binwise.frame.pass")

local rows = {}

---@param view binwise.View
---@return integer # that its filter chooses
function rows.count_in(view)
  local where = view.where()
  return where and view.every_row:sum({ where = where }) or #view.every_row
end

-- Joining batches

-- As the key of a grouping, text from any dictionaries gets one set of codes.
local function join_categories(parts)
  local groups, ids = require("binwise.frame.groups").new({ "category" }), {}
  for i, part in ipairs(parts) do
    ids[i] = groups:ids_of({ part }, #part.values)
  end
  return columns.take(groups:keys(), bw.concat(ids))[1]
end

local function join_numbers(parts)
  local is_mixed, lacks_any, values, missing = false, false, {}, {}
  for _, part in ipairs(parts) do
    is_mixed = is_mixed or part.values:dtype() ~= parts[1].values:dtype()
    lacks_any = lacks_any or part.missing
  end
  for i, part in ipairs(parts) do
    values[i] = is_mixed and part.values:cast("float64") or part.values
    missing[i] = lacks_any and (part.missing or bw.zeros(#part.values, "bool"))
  end
  return {
    type = parts[1].type,
    values = bw.concat(values),
    missing = lacks_any and bw.concat(missing) or nil,
  }
end

---The rows of one array of columns after those of another.
---@param batches binwise.StoredColumn[][] one at least
---@return binwise.StoredColumn[]
function rows.join(batches)
  if #batches == 1 then return batches[1] end
  local joined = {}
  for k, first in ipairs(batches[1]) do
    local parts = {}
    for _, batch in ipairs(batches) do
      parts[#parts + 1] = #batch[k].values > 0 and batch[k] or nil
    end
    local join = first.levels and join_categories or join_numbers
    joined[k] = #parts > 1 and join(parts) or parts[1] or first
  end
  return joined
end

-- Passes

-- The frame's columns, and then those that it is sorted by.
local function start(f)
  local types = {}
  return pass.start(f, function(view)
    local listed = { where = view.where() }
    for k, name in ipairs(view.names) do
      listed[k] = columns.lazy(assert(view.find(name, true)), f._types[name])
    end
    for k, key in ipairs(view.sort_keys) do
      local e = key.make()
      types[k] = types[k] or columns.type_of(e)
      listed[#listed + 1] = columns.lazy(e, types[k])
    end
    return listed
  end)
end

local function length_of(batch, view) return batch[1] and #batch[1].values or rows.count_in(view) end

local function first_rows(batch, sort_keys, limit)
  if #batch == 0 or #sort_keys == 0 and #batch[1].values <= (limit or math.huge) then
    return batch
  end
  local keys = {}
  for k, key in ipairs(sort_keys) do
    keys[k] = { column = batch[#batch - #sort_keys + k], descending = key.descending }
  end
  local order = #keys > 0 and require("binwise.frame.sorting").order(keys, limit)
    or bw.arange(0, limit):to(batch[1].values:device())
  local taken = columns.take(batch, order)
  for k, column in ipairs(limit and taken or {}) do
    taken[k] = columns.compact(column)
  end
  return taken
end

-- Under MPI the number of each row's file is the last thing to sort by, which gives one process's order.
local function with_file_number(batch, view)
  batch[#batch + 1] =
    { type = "number", values = bw.full(length_of(batch, view), view.file_number) }
  return batch
end

---All the rows in order, or the first so many, of which it then holds no more than a few times that.
---@param f binwise.Frame
---@param limit? integer
---@param may_share? boolean whether a result may be a tensor that the frame has
---@return binwise.StoredColumn[]
---@return integer count
function rows.all(f, limit, may_share)
  local ranks, sort_keys = pass.ranks_of(f), { unpack(f._view.sort_keys) }
  local is_sorted, outline, next_batch, stop = #sort_keys > 0, start(f)
  sort_keys[#sort_keys + 1] = ranks.mpi and { descending = false } or nil
  local function stored(listed, view)
    local batch = columns.store(listed, listed.where, may_share or is_sorted)
    return ranks.mpi and with_file_number(batch, view) or batch
  end

  local batches, count, held = { f._files and stored(outline, f._view) }, 0, 0
  for listed, view in next_batch do
    local batch = stored(listed, view)
    local length = length_of(batch, view)
    batches[#batches + 1] = limit and first_rows(batch, sort_keys, limit) or batch
    count, held = count + length, held + math.min(length, limit or length)
    if limit and held > 2 * limit then
      batches, held = { first_rows(rows.join(batches), sort_keys, limit) }, limit
    end
    if limit and not is_sorted and count >= limit then break end
  end
  stop()
  pass.finish(f)
  local whole = first_rows(rows.join(ranks:gather_columns(rows.join(batches))), sort_keys, limit)
  count = ranks:total(count)
  return table.move(whole, 1, #f._view.names, 1, {}), math.min(count, limit or count)
end

---Whether its rows can be given as they are read.
---@param f binwise.Frame
---@return boolean
function rows.can_stream(f)
  return f._files ~= nil and #f._view.sort_keys == 0 and not f._files.ranks.mpi
end

---The rows in batches, in order.
---@param f binwise.Frame
---@param may_share? boolean
---@return fun(): binwise.StoredColumn[]?, integer?
function rows.batches(f, may_share)
  if not rows.can_stream(f) then
    local is_given = false
    return function()
      if is_given then return nil end
      is_given = true
      return rows.all(f, nil, may_share)
    end
  end
  local _, next_batch = start(f)
  return function()
    local listed, view = next_batch()
    if not listed then return nil end
    local batch = columns.store(listed, listed.where, true)
    return batch, length_of(batch, view)
  end
end

return rows
