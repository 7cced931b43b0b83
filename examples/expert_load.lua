-- How many tokens each expert of a mixture-of-experts layer gets, from top-k routing ids.
local bw = require("binwise")

local TOKENS, EXPERTS, TOP_K = 16384, 16, 2

-- A router that favours the first experts. Each round takes the best score and strikes it out.
local scores = bw.random(1):normal({ TOKENS, EXPERTS }) - bw.linspace(0, 1, EXPERTS)
local choices = {}
for k = 1, TOP_K do
  choices[k] = scores:argmax(2)
  scores = scores:put_along_axis(choices[k]:unsqueeze(2), -math.huge, 2)
end
local ids = bw.stack(choices, 2)

local by_kernel = bw.int_bincount(ids, 0, EXPERTS)
local composed = bw.math_int_bincount(ids, 0, EXPERTS)

print("expert  kernel  fallback")
for expert = 0, EXPERTS - 1 do
  print(("%6d  %6d  %8d"):format(expert, by_kernel[expert + 1], composed[expert + 1]))
end
assert(by_kernel:eq(composed):min())
print(("The kernel and the composed fallback agree on %d routings."):format(by_kernel:sum()))
print(
  ("The busiest expert has %.2f times the mean load."):format(by_kernel:max() / by_kernel:mean())
)
