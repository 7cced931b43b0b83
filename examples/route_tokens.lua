-- One routing step of a mixture-of-experts layer: which tokens each expert gets, and with what weight.
local bw = require("binwise")

local function route(logits, top_k, capacity)
  local expert_count = logits:shape()[2]
  local probabilities = logits:softmax()
  local gates, experts = probabilities:topk(top_k)
  local load = bw.int_bincount(experts, 0, expert_count)

  -- The choices in order of their experts. Each expert takes the first that fit, and drops the rest.
  local order, starts = bw.group(experts, expert_count)
  local place_in_queue = bw.arange(0, #order) - starts:take(experts:take(order))
  local kept = order:masked_select(place_in_queue:lt(capacity))

  -- The Switch Transformer's loss, which is 1 where the load is even.
  local balance_loss = expert_count * (load / #order * probabilities:mean(1)):sum()
  return {
    tokens = kept:floor_divide(top_k),
    gates = gates:take(kept),
    load = load,
    loss = balance_loss,
  }
end

if ... then return route end -- for a script that requires this file

local TOKENS, EXPERTS, TOP_K = 16384, 128, 8
local favour = bw.linspace(0.2, -0.2, EXPERTS):cast("float32")
local logits = bw.random(1):normal({ TOKENS, EXPERTS }, 0, 1, "float32") + favour
local routed = route(logits, TOP_K, 1.25 * TOKENS * TOP_K / EXPERTS)

print(("the busiest expert is chosen %d times"):format(routed.load:max()))
print(("%d of %d choices are dropped"):format(TOKENS * TOP_K - #routed.tokens, TOKENS * TOP_K))
print(("the balance loss is %.4f"):format(routed.loss))
