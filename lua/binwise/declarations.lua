-- From the text of one of binwise's C headers to what ffi.cdef takes.

-- Fields get an underscore, to make way for methods. `_slot` is the registry's, and padding in C, so
-- it can be set only after C has filled the tensor.
local function adapt_tensor(fields)
  fields = fields:gsub("(%l+[;[])", "_%1"):gsub("_ndim;", "%0 int _slot;")
  return "typedef struct bw_tensor " .. fields .. " bw_tensor;"
end

---@param header string
---@return string
local function declarations(header)
  return (
    header
      :gsub("/%*.-%*/", "")
      :gsub("#ifdef __cplusplus.-#endif", "")
      :gsub("#[^\n]*", "")
      :gsub("typedef enum (%b{}) ([%w_]+);", "enum %1; typedef int %2;") -- or each would be boxed
      :gsub("typedef struct (%b{}) bw_tensor;", adapt_tensor)
  )
end

return declarations
