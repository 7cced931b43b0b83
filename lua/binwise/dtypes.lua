-- The twelve dtypes, by name and by their number in C.
local C = require("binwise.native").C

---@alias binwise.DtypeName "bool"|"uint8"|"int8"|"uint16"|"int16"|"uint32"|"int32"|"int64"|"float16"|"bfloat16"|"float32"|"float64"

---@class binwise.Dtype
---@field name binwise.DtypeName
---@field code integer
---@field size integer
---@field pointer string the C type of a pointer to elements; 16-bit floats come as their bits
---@field is_float? boolean
---@field least? number of an integer dtype
---@field limit? number one past its greatest value

---@type table<string|integer, binwise.Dtype>
local dtypes = {}

for _, dtype in ipairs({
  { name = "bool", size = 1, pointer = "uint8_t *" },
  { name = "uint8", size = 1, pointer = "uint8_t *", least = 0, limit = 2 ^ 8 },
  { name = "int8", size = 1, pointer = "int8_t *", least = -2 ^ 7, limit = 2 ^ 7 },
  { name = "uint16", size = 2, pointer = "uint16_t *", least = 0, limit = 2 ^ 16 },
  { name = "int16", size = 2, pointer = "int16_t *", least = -2 ^ 15, limit = 2 ^ 15 },
  { name = "uint32", size = 4, pointer = "uint32_t *", least = 0, limit = 2 ^ 32 },
  { name = "int32", size = 4, pointer = "int32_t *", least = -2 ^ 31, limit = 2 ^ 31 },
  { name = "int64", size = 8, pointer = "int64_t *", least = -2 ^ 63, limit = 2 ^ 63 },
  { name = "float16", size = 2, pointer = "uint16_t *", is_float = true },
  { name = "bfloat16", size = 2, pointer = "uint16_t *", is_float = true },
  { name = "float32", size = 4, pointer = "float *", is_float = true },
  { name = "float64", size = 8, pointer = "double *", is_float = true },
}) do
  dtype.code = C["BW_" .. dtype.name:upper()]
  dtypes[dtype.name], dtypes[dtype.code] = dtype, dtype
end

return dtypes
