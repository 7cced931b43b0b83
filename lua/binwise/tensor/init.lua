-- Gathers the tensor's methods from the files in this folder, and makes them public.
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local registry = require("binwise.tensor.registry")

for name in
  ("elements elementwise exchange format index make products rearrange reduce search sort views"):gmatch(
    "%a+"
  )
do
  require("binwise.tensor." .. name)
end

---@class binwise.Tensor
local Tensor = core.Tensor

errors.publish_methods(Tensor, "a tensor", core.is_tensor)

---Gives up this tensor's share of its memory now. Its views keep theirs. Any later use of it is an
---error, except releasing it again.
---@type fun(self: binwise.Tensor)
Tensor.release = errors.method("release", "a tensor", core.has_tensor_type, registry.release)
