-- INT8 scales for a model's weights, one for each output channel, that clip at a percentile.
-- usage: luajit calibrate_channels.lua MODEL.safetensors
local bw = require("binwise")

local PERCENTILE = 0.999
local path = assert(arg[1], "give the path of a .safetensors file")
local tensors = bw.load_safetensors(path, { mmap = true })

local names = {}
for name, weights in pairs(tensors) do
  local is_matrix = weights:dtype():find("float") and weights:ndim() >= 2 and weights:numel() > 0
  if is_matrix then table.insert(names, name) end
end
table.sort(names)

for _, name in ipairs(names) do
  local channels = tensors[name]:reshape({ #tensors[name], -1 })
  local scales = channels:abs():quantile(PERCENTILE, 2, { keepdim = true }) / 127
  local steps = (channels / scales:maximum(1e-30)):round():clamp(-127, 127)
  local error = (steps * scales - channels):std() / channels:std()
  local report = "%s: %d scales from %.3g to %.3g, error %.2f%%"
  print(report:format(name:gsub("%c", "?"), #scales, scales:min(), scales:max(), 100 * error))
end
