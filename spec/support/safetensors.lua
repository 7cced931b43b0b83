-- Writing .safetensors files, true and false.
local bw = require("binwise")
local keys = require("binwise.keys")

local safetensors = {}

--- The bytes of a file with this header, which claims to be of `length` if that is given.
function safetensors.raw(header, data, length)
  return bw.tensor({ length or #header }, "int64"):bytes() .. header .. (data or "")
end

local function code_of(dtype)
  return (dtype:upper():gsub("FLOAT", "F"):gsub("UINT", "U"):gsub("INT", "I"))
end

--- The bytes of a file of tensors by name. Its data starts `misalignment` past a multiple of 8.
function safetensors.of(tensors, misalignment)
  local entries, data = { '"__metadata__":{"format":"pt"}' }, ""
  for _, name in ipairs(keys.names(tensors)) do
    local t, entry = tensors[name], '"%s":{"dtype":"%s","shape":[%s],"data_offsets":[%d,%d]}'
    local shape, start = table.concat(t:shape(), ","), #data
    data = data .. t:bytes()
    table.insert(entries, entry:format(name, code_of(t:dtype()), shape, start, #data))
  end
  local header = "{" .. table.concat(entries, ",") .. "}"
  return safetensors.raw(header .. (" "):rep(((misalignment or 0) - #header) % 8), data)
end

return safetensors
