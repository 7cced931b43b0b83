-- Seeded random tensors.
local ffi = require("ffi")
local check = require("binwise.check")
local errors = require("binwise.errors")
local make = require("binwise.tensor.make")
local memory = require("binwise.memory")
local native = require("binwise.native")

local C = native.C

---@class binwise.Random
---@field private _state any
local Random = {}
local metatable = { __index = Random }

local function draw(random, c_function, t, ...)
  memory.call(c_function, random._state, t, ...)
  return t
end

---Floats from `lo` up to, but without, `hi`.
---@param shape binwise.Shape
---@param lo? number 0 by default
---@param hi? number 1 by default
---@param dtype? binwise.DtypeName
---@return binwise.Tensor
function Random:uniform(shape, lo, hi, dtype)
  lo, hi = check.number("lo", check.default(lo, 0)), check.number("hi", check.default(hi, 1))
  return draw(self, C.bw_random_uniform, make.zeros(shape, dtype), lo, hi)
end

---@param shape binwise.Shape
---@param mean? number 0 by default
---@param sd? number 1 by default
---@param dtype? binwise.DtypeName
---@return binwise.Tensor
function Random:normal(shape, mean, sd, dtype)
  mean, sd = check.number("mean", check.default(mean, 0)), check.number("sd", check.default(sd, 1))
  return draw(self, C.bw_random_normal, make.zeros(shape, dtype), mean, sd)
end

---Integers from `low` up to, but without, `high`.
---@param shape binwise.Shape
---@param low binwise.Number
---@param high binwise.Number
---@param dtype? binwise.DtypeName int64 by default
---@return binwise.Tensor
function Random:integers(shape, low, high, dtype)
  low, high = check.integer("low", low), check.integer("high", high)
  return draw(
    self,
    C.bw_random_integers,
    make.zeros(shape, check.default(dtype, "int64")),
    low,
    high
  )
end

---The int64 from 0 to `n - 1`, in a random order.
---@param n integer
---@return binwise.Tensor
function Random:permutation(n)
  if check.integer("n", n) < 0 then
    errors.fail("n must not be negative, got %s", errors.show(n))
  end
  local keys = self:integers(n, 0, 2 ^ 62)
  local order = keys:argsort()
  keys:release()
  return order
end

errors.publish_methods(
  Random,
  "a generator",
  function(value) return getmetatable(value) == metatable end
)

---@class binwise.random
local bw = {}

---A generator. One seed gives the same values on any number of threads.
---@param seed binwise.Number
---@return binwise.Random
function bw.random(seed)
  return setmetatable(
    { _state = ffi.new("bw_random", check.int64(check.integer("seed", seed))) },
    metatable
  )
end

return bw
