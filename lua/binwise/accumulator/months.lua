-- Finding a calendar axis again from its edges: in a file, or on an axis with fixed edges.
--
-- Before there was a calendar axis, the command saved months and years as fixed edges, and those
-- files must merge across different ranges. They cannot be loaded as calendar axes, because a
-- script's own fixed edges are saved the same way, and those must not start to grow when filled.
-- So they become calendar axes only in a merge that would otherwise be refused.
local axis = require("binwise.accumulator.axis")
local calendar = require("binwise.calendar")
local state = require("binwise.accumulator.state")

local months = {}

local function are_equal(edges, others) return #edges == #others and edges:eq(others):all() end

---The calendar axis that has grown to these edges.
---@param edges binwise.Tensor two or more
---@param per_bin integer months
---@param names binwise.AxisNames
---@return binwise.Axis? # nil if there is none
function months.axis_on(edges, per_bin, names)
  local first, last = edges[1], edges[-2]
  if not (calendar.has_month(first) and calendar.has_month(last)) then return nil end
  local h = state.new({ axis.of_months(per_bin, names) }, "histogram"):fill({ first, last })
  return are_equal(h:edges(), edges) and h:axes()[1] or nil
end

local function has_fixed_times(along)
  return along.time
    and along.kind == "edges"
    and along.closed == "left"
    and not (along.include_end or along.circular)
end

-- Nothing says in which month a point of the flow belongs. Weights can cancel, but their squares
-- cannot.
local function has_flow(h, k)
  local slots = h:project(k):slots()
  local amounts = slots.variances or slots.counts
  return amounts[1] ~= 0 or amounts[-2] ~= 0
end

local MEAN_MONTH = 365.2425 * calendar.SECONDS.day / 12

-- Axis k of h as a calendar axis, or nil if its bins cannot be those of one.
local function as_calendar(h, k)
  local along = state.axes(h)[k]
  if along.kind == "calendar" then return along end
  if not has_fixed_times(along) or has_flow(h, k) then return nil end
  local edges = h:edges(k)
  local per_bin = math.floor((edges[2] - edges[1]) / MEAN_MONTH + 0.5)
  if per_bin < 1 or not calendar.holds(edges[2]) then return nil end
  local found = months.axis_on(edges, per_bin, { name = along.name, label = along.label })
  if found then found._foreign = along._foreign end
  return found
end

local function with_axis(h, k, along)
  local axes = h:axes()
  if axes[k] == along then return h end
  axes[k] = along
  return state.new(axes, h._kind):set_slots(h:slots())
end

---Gives two accumulators calendar axes, wherever they have the same period on fixed edges that
---differ. Each result is a copy if it has another axis, and otherwise the accumulator itself.
---@param h binwise.Accumulator
---@param other binwise.Accumulator
---@return binwise.Accumulator h
---@return binwise.Accumulator other
function months.made_mergeable(h, other)
  for k = 1, math.min(#h._axes, #other._axes) do
    local is_fixed = has_fixed_times(h._axes[k]) or has_fixed_times(other._axes[k])
    local own, theirs = is_fixed and as_calendar(h, k), is_fixed and as_calendar(other, k)
    if own and theirs and not are_equal(h:edges(k), other:edges(k)) then
      h, other = with_axis(h, k, own), with_axis(other, k, theirs)
    end
  end
  return h, other
end

return months
