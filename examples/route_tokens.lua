-- One routing step of a mixture-of-experts layer: which tokens each expert gets, and with what weight.
local bw = require("binwise")

local function route(logits, top_k, capacity)
  local expert_count = logits:shape()[2]
  local probabilities = logits:softmax()
  local gates, experts = probabilities:topk(top_k)
  local load = bw.int_bincount(experts, 0, expert_count)

  -- The choices in order of their experts. Each expert takes the first that fit. The rest get the
  -- gate 0, so that no shape depends on the data, and a GPU need not be waited for to learn one.
  local order, starts = bw.group(experts, expert_count)
  local expert_starts = starts:take(experts:take(order))
  local fits = (bw.arange(0, #order):to(logits:device()) - expert_starts):lt(capacity)

  -- The Switch Transformer's loss, which is 1 where the load is even.
  local balance_loss = expert_count * (load / #order * probabilities:mean(1)):sum(1)
  return {
    tokens = order:floor_divide(top_k),
    gates = bw.where(fits, gates:take(order), 0),
    load = load,
    loss = balance_loss,
  }
end

if ... then return route end -- for a script that requires this file

local TOKENS, EXPERTS, TOP_K = 16384, 128, 8
local favour = bw.linspace(0.2, -0.2, EXPERTS):cast("float32")
local logits = bw.random(1):normal({ TOKENS, EXPERTS }, 0, 1, "float32") + favour
local device = bw.cuda.available() and "cuda" or "cpu"
local routed = route(logits:to(device), TOP_K, 1.25 * TOKENS * TOP_K / EXPERTS)

print(("the busiest expert is chosen %d times"):format(routed.load:max()))
print(("%d of %d choices are dropped"):format(routed.gates:eq(0):sum(), TOKENS * TOP_K))
print(("the balance loss is %.4f"):format(routed.loss:item()))
