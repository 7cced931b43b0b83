-- Running one call on the CPU and on a GPU, and comparing. Other specs hold the CPU to references.
local assert = require("luassert")
local bw = require("binwise")
local h = require("spec.support.helpers")

local function compare(expected, got, tolerance, context)
  if not bw.is_tensor(expected) then
    if tolerance == 0 or type(expected) ~= "number" then
      return assert.equal(h.show(expected), h.show(got), context)
    end
    expected, got = bw.tensor(expected), bw.tensor(got)
  else
    assert.equal("cuda:0", got:device(), context)
    got = got:to("cpu")
  end
  assert.same({ expected:dtype(), expected:shape() }, { got:dtype(), got:shape() }, context)
  if expected:bytes() == got:bytes() then return end
  local agrees = expected:eq(got):logical_or(expected:isnan():logical_and(got:isnan()))
  if tolerance > 0 and expected:dtype():find("float") then
    agrees = agrees:logical_or((got - expected):abs():le(expected:abs() * tolerance))
  end
  if not agrees:all() then
    local at = agrees:logical_not():nonzero()[1]
    local function shown(t) return h.show(t:take({ at })[1]) end
    error(
      ("%s: at offset %d, expected %s, got %s"):format(context, at, shown(expected), shown(got))
    )
  end
end

--- Calls `call(put)` twice, where `put` moves a tensor to the CPU and then to the GPU, and compares
--- all that it returns. Floats may differ by the relative `tolerance`.
return function(context, call, tolerance)
  local expected = { call(function(t) return t end) }
  local got = { call(function(t) return t:to("cuda") end) }
  assert.is_true(#expected > 0 and #expected == #got, context)
  for i = 1, #expected do
    compare(expected[i], got[i], tolerance or 0, ("%s, result %d"):format(context, i))
  end
end
