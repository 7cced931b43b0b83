-- The command's category axes: one named "group", and those of counted values, named "value",
-- "value1" or "value2". Groups are in byte order, and values go from the most frequent down.
local bw = require("binwise")
local keys = require("binwise.keys")
local series = require("binwise.plot.series")

local categories = {}

---@param axis binwise.Axis
---@return boolean
function categories.is_group(axis) return axis.kind == "category" and axis.name == "group" end

---@param axis binwise.Axis
---@return boolean
function categories.is_value(axis)
  return axis.kind == "category" and (axis.name or ""):find("^value%d?$") ~= nil
end

---How many of the first axes are of groups, which is 1 or 0.
---@param axes binwise.Axis[]
---@return integer
function categories.count_group_axes(axes)
  return #axes > 1 and categories.is_group(axes[1]) and 1 or 0
end

---The same cells along another axis k. Slots are counted from 0, which is the underflow.
---@param h binwise.Accumulator
---@param k integer
---@param axis binwise.Axis
---@param sources binwise.TensorLike for each slot of that axis, the one of h that it takes
---@return binwise.Accumulator
function categories.rearranged(h, k, axis, sources)
  local axes, slots = h:axes(), h:slots()
  axes[k] = axis
  for _, field in ipairs(keys.names(slots)) do
    slots[field] = slots[field]:to("cpu"):take(sources, k)
  end
  return (h:kind() == "profile" and bw.profile or bw.accumulator)(unpack(axes)):set_slots(slots)
end

-- Filling with codes

---An axis that grows with a dictionary, but never looks at its text.
---@return binwise.Axis
function categories.code_axis() return bw.axis.step(1) end

---Turns a code axis into the category axis. A missing group becomes the group "".
---@param h binwise.Accumulator
---@param k integer
---@param values binwise.Category[] by code
---@param names binwise.AxisNames
---@return binwise.Accumulator
function categories.from_codes(h, k, values, names)
  local bins, EMPTY = h:axes()[k].bins, 0 -- no code falls below the axis
  local first_code, missing = bins > 0 and h:edges(k)[1] or 0, bins + 2
  local listed, sources = {}, { EMPTY }
  for i, value in ipairs(values) do
    local slot = i - first_code
    listed[i], sources[i + 1] = value, slot >= 1 and slot <= bins and slot or EMPTY
  end
  local own = names.name == "group" and h:project(k):slots()
  if own and ((own.variances or own.counts)[-1] ~= 0 or own.missing and own.missing[-1] ~= 0) then
    listed[#listed + 1], sources[#sources + 1], missing = "", missing, EMPTY
  end
  sources[#sources + 1] = EMPTY
  sources[#sources + 1] = missing
  local axis = bw.axis.category(listed, { name = names.name, label = names.label, grow = true })
  return categories.rearranged(h, k, axis, sources)
end

-- Order

---The offsets of the values in byte order of their text, with "" last.
---@param values binwise.Category[]
---@return binwise.Tensor
function categories.byte_order(values)
  local texts, offset_of = series.names_of(values), {}
  for i, text in ipairs(texts) do
    offset_of[text] = i - 1
  end
  table.sort(texts)
  if texts[1] == "" then table.insert(texts, table.remove(texts, 1)) end
  for i, text in ipairs(texts) do
    texts[i] = offset_of[text]
  end
  return bw.tensor(texts, "int64")
end

---The offsets of the values from the most frequent down, with ties in byte order.
---@param values binwise.Category[]
---@param counts binwise.Tensor
---@return binwise.Tensor
function categories.frequency_order(values, counts)
  local order = categories.byte_order(values)
  return order:take(counts:take(order):argsort(1, { descending = true }))
end

local function sorted_along(h, k, axis)
  local values, listed = h:categories(k), {}
  local order = categories.is_value(axis)
      and categories.frequency_order(values, h:project(k):counts())
    or categories.byte_order(values)
  for i, offset in ipairs(order:totable()) do
    listed[i] = values[offset + 1]
  end
  local sorted =
    bw.axis.category(listed, { name = axis.name, label = axis.label, grow = axis.grow })
  local flow = bw.arange(#values + 1, #values + 3)
  return categories.rearranged(h, k, sorted, bw.concat({ bw.zeros(1, "int64"), order + 1, flow }))
end

---@param h binwise.Accumulator
---@return binwise.Accumulator
function categories.sorted(h)
  for k, axis in ipairs(h:axes()) do
    if axis.grow and (categories.is_group(axis) or categories.is_value(axis)) then
      h = sorted_along(h, k, axis)
    end
  end
  return h
end

return categories
