-- The order of rows by some stored columns. It is stable, and missing values come last.
local bw = require("binwise.calls")
local columns = require("binwise.frame.columns")

local sorting = {}

---@class binwise.SortKey
---@field column binwise.StoredColumn
---@field descending? boolean
---@field as_text? boolean numbers go by the bytes of their digits

local function ranks_of_codes(column, descending)
  column = columns.compact(column)
  local order = column.levels:order()
  local ranks = bw.full(#order + 1, #order, "int64")
  if #order > 0 then
    ranks =
      ranks:put_along_axis((descending and order:flip(1) or order) + 1, bw.arange(0, #order), 1)
  end
  return ranks:to(column.values:device()):take(column.values + 1)
end

-- Tensors that order as the key does, the more decisive first, and whether the last descends.
-- NaN is the greatest float, and so is still last once they are negated.
local function criteria(key, column)
  column = key.as_text and columns.as_text(column) or column
  if column.levels then return { ranks_of_codes(column, key.descending) }, false end
  if column.values:dtype():find("float") then
    return { key.descending and -column.values or column.values }, false
  end
  if not (column.missing and column.missing:any()) then return { column.values }, key.descending end
  return { column.missing, bw.where(column.missing, 0, column.values) }, key.descending
end

local function sorted(keys, rows)
  local order = rows
  for k = #keys, 1, -1 do
    local column = order and columns.take({ keys[k].column }, order)[1] or keys[k].column
    local tensors, descending = criteria(keys[k], column)
    local by_key = tensors[#tensors]:argsort({ descending = descending })
    if #tensors > 1 then by_key = by_key:take(tensors[1]:take(by_key):argsort()) end
    order = order and order:take(by_key) or by_key
  end
  return order
end

-- The rows that the first key alone does not keep out of the first so many.
local function candidates(keys, limit)
  local tensors, descending = criteria(keys[1], keys[1].column)
  if #tensors > 1 then return nil end
  local t = tensors[1] --[[@as binwise.Tensor]]
  if t:dtype() == "bool" then t = t:cast("uint8") end
  local values, offsets = t:topk(limit, { largest = descending == true })
  if #keys == 1 then return offsets end
  local last = values:slice(1, -1, -1)
  return (descending and t:lt(last) or t:gt(last)):logical_not():nonzero()
end

---@param keys binwise.SortKey[] one at least; the first decides
---@param limit? number how many rows are wanted
---@return binwise.Tensor offsets
function sorting.order(keys, limit)
  local count = #keys[1].column.values
  limit = math.min(limit or count, count)
  if limit == 0 then return keys[1].column.values:new_zeros(0, "int64") end
  local order = sorted(keys, limit <= count / 4 and candidates(keys, limit) or nil)
  return order:slice(1, 1, limit)
end

---The same, but only the first so many rows of each group.
---@param group_numbers binwise.Tensor int64 from 0, which the rows go by first
---@param keys binwise.SortKey[]
---@param limit? number
---@return binwise.Tensor offsets
function sorting.order_in_groups(group_numbers, keys, limit)
  if #group_numbers == 0 or group_numbers:max() == 0 then return sorting.order(keys, limit) end
  local by_keys = sorting.order(keys)
  local by_group, starts = bw.group(group_numbers:take(by_keys), group_numbers:max() + 1)
  local order = by_keys:take(by_group)
  if not limit then return order end
  return order:masked_select(
    (bw.arange(0, #order) - starts:take(group_numbers:take(order))):lt(limit)
  )
end

return sorting
