-- The category axes of `histogram`. Those of groups are named "group", or "group1" and so on, and
-- are in byte order. Those of counted values are named "value" likewise, and go from the most
-- frequent down.
local Levels = require("binwise.expr.levels")
local bw = require("binwise.calls")
local errors = require("binwise.errors")
local keys = require("binwise.keys")

local category_axes = {}

local function is_named(axis, word)
  return axis.kind == "category" and (axis.name or ""):find("^" .. word .. "%d*$") ~= nil
end

---@param axis binwise.Axis
---@return boolean
function category_axes.is_value(axis) return is_named(axis, "value") end

---An accumulator of h's kind on other axes, whose every field is `change(field)`.
---@param h binwise.Accumulator
---@param axes binwise.Axis[]
---@param change fun(slots: binwise.Tensor): binwise.Tensor
---@return binwise.Accumulator
function category_axes.with_slots(h, axes, change)
  local made, slots =
    (h:kind() == "profile" and bw.profile or bw.accumulator)(unpack(axes)), h:slots()
  for _, field in ipairs(keys.names(slots)) do
    slots[field] = change(slots[field]:to("cpu"))
  end
  return made:set_slots(slots)
end

---The same cells along another axis k. Slots are counted from 0, which is the underflow.
---@param h binwise.Accumulator
---@param k integer
---@param axis binwise.Axis
---@param sources binwise.TensorLike for each slot of that axis, the one of h that it takes
---@return binwise.Accumulator
function category_axes.rearranged(h, k, axis, sources)
  local axes = h:axes()
  axes[k] = axis
  return category_axes.with_slots(h, axes, function(slots) return slots:take(sources, k) end)
end

-- Order

---The offsets of the values in byte order of their text, with "" last.
---@param values binwise.Category[]
---@return binwise.Tensor
function category_axes.byte_order(values)
  local texts = {}
  for i, value in ipairs(values) do
    texts[i] = type(value) ~= "string" and errors.plain(value) or value
  end
  local order = Levels.of_list(texts):order()
  if #order < 2 or texts[order[1] + 1] ~= "" then return order end
  return bw.concat({ order:slice(1, 2, -1), order:slice(1, 1, 1) })
end

local function sorted_along(h, k, axis)
  local values, listed = h:categories(k), {}
  local order = category_axes.byte_order(values)
  if category_axes.is_value(axis) then
    order = order:take(h:project(k):counts():to("cpu"):take(order):argsort({ descending = true }))
  end
  for i, offset in ipairs(order:totable()) do
    listed[i] = values[offset + 1]
  end
  local sorted =
    bw.axis.category(listed, { name = axis.name, label = axis.label, grow = axis.grow })
  local flow = bw.arange(#values + 1, #values + 3)
  return category_axes.rearranged(
    h,
    k,
    sorted,
    bw.concat({ bw.zeros(1, "int64"), order + 1, flow })
  )
end

---@param h binwise.Accumulator
---@param only_values? boolean
---@return binwise.Accumulator
function category_axes.sorted(h, only_values)
  for k, axis in ipairs(h:axes()) do
    local is_sorted = category_axes.is_value(axis) or not only_values and is_named(axis, "group")
    if axis.grow and is_sorted then h = sorted_along(h, k, axis) end
  end
  return h
end

return category_axes
