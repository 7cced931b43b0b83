-- Searching sorted values, and what is built on that.
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local lazy = require("binwise.expr.lazy")
local make = require("binwise.tensor.make")
local native = require("binwise.native")
local operations = require("binwise.expr.operations")

local fail, where = errors.fail, operations.where

---@class binwise.Tensor
local Tensor = core.Tensor
---@class binwise.search
local bw = {}

local search_options, RIGHT = check.options("side", "dtype"), { side = "right" }

---@class binwise.SearchOptions
---@field side? "left"|"right" on the right, equal elements come before too
---@field dtype? binwise.DtypeName of the result; int64 by default

---For each element of x, how many of `sorted` come before it.
---@param sorted binwise.TensorLike one dimension, in order, with any NaN last
---@param x binwise.TensorLike
---@param options? binwise.SearchOptions
---@return binwise.Tensor
function bw.searchsorted(sorted, x, options)
  options = search_options(options)
  local side = check.default(options.side, "left")
  local right = check.choice("side", side, { left = false, right = true })
  local dtype, device = check.dtype(options.dtype, "int64"), from_lua.device_among(x, sorted)
  sorted, x = from_lua.argument("sorted", sorted, device), from_lua.argument("x", x, device)
  return core.make(native.C.bw_searchsorted_as, sorted, x, right, dtype.code)
end

---Whether each element equals one of `values`. NaN equals nothing.
---@param values binwise.TensorLike
---@return binwise.Tensor
function Tensor:isin(values)
  local sorted = from_lua.argument("values", values, self._device):flatten():sort()
  sorted = sorted:slice(1, 1, #sorted - sorted:isnan():sum())
  return bw.searchsorted(sorted, self):lt(bw.searchsorted(sorted, self, RIGHT))
end

local function known_points(xp, fp, device)
  xp, fp = from_lua.argument("xp", xp, device), from_lua.argument("fp", fp, device)
  if xp._ndim ~= 1 or fp._ndim ~= 1 or #xp ~= #fp or #xp == 0 then
    fail(
      "xp and fp must be two lines of one length above 0, got the shapes %s and %s",
      xp:shape(),
      fp:shape()
    )
  end
  xp, fp = xp:cast("float64"), fp:cast("float64")
  if not (xp:isfinite():all() and xp:diff():ge(0):all()) then
    fail("xp must be finite and never decrease")
  end
  return xp, fp
end

-- Of the line from each known point to the next. One that ends at an infinity is that all along.
local function bases_and_slopes(xp, fp)
  local next_fp, slopes = fp:roll(-1), make.concat({ fp:diff() / xp:diff(), { 0 } })
  local is_finite = fp:isfinite():logical_and(next_fp:isfinite())
  return where(is_finite, fp, fp + next_fp), where(is_finite, slopes, 0)
end

local interp_options = check.options("left", "right")

---The straight lines between the points (xp, fp), at each x, in float64.
---@param x binwise.TensorLike
---@param xp binwise.TensorLike in order
---@param fp binwise.TensorLike
---@param options? { left?: number, right?: number } the results beyond the ends; by default fp's ends
---@return binwise.Tensor
function bw.interp(x, xp, fp, options)
  options = interp_options(options)
  local device = from_lua.device_among(x, xp, fp)
  x = from_lua.argument("x", x, device)
  xp, fp = known_points(xp, fp, device)
  local left = check.number("left", check.default(options.left, fp[1]))
  local right = check.number("right", check.default(options.right, fp[-1]))
  local bases, slopes = bases_and_slopes(xp, fp)
  local before = bw.searchsorted(xp:slice(1, 2, #xp), x, RIGHT)
  return lazy.briefly(function()
    local at = lazy.expression("x", x):cast("float64")
    local run = at - xp:take(before)
    local inside = where(run:eq(0), fp:take(before), run * slopes:take(before) + bases:take(before))
    local result = where(at:lt(xp[1]), left, where(at:gt(xp[-1]), right, inside)) --[[@as binwise.Expr]]
    return result:eval()
  end)
end

errors.refuse_extra_arguments(Tensor, "isin")
errors.refuse_extra_arguments(bw, "interp")

return bw
