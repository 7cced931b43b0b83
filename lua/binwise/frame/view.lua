-- A frame's columns and filter, as expressions over one batch of its rows. A column is made when it
-- is first asked for, which shows which columns of a file a call needs.
local categorical = require("binwise.categorical")
local check = require("binwise.check")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local lazy = require("binwise.expr.lazy")
local native = require("binwise.native")
local node = require("binwise.expr.node")

local fail = errors.fail

---@class binwise.View
---@field names string[]
---@field find fun(name: string, is_exact?: boolean): binwise.Expr? an exact name must be one of `names`
---@field where fun(): binwise.Expr?
---@field every_row binwise.Expr true for each row of the batch, whatever the filter says
---@field is_of_file? boolean
local View = {}
View.__index = View

local function remembered(make)
  local made = {}
  return function(key, ...)
    made[key or true] = made[key or true] or make(key, ...)
    return made[key or true]
  end
end

---@param names string[]
---@param rows integer
---@param device integer
---@param find fun(name: string, is_exact?: boolean): binwise.Expr?
---@return binwise.View
function View.new(names, rows, device, find)
  local every_row = node.of_tensor(from_lua.argument("rows", true, device):expand(rows))
  local view =
    { names = names, find = remembered(find), where = function() end, every_row = every_row }
  return setmetatable(view, View)
end

local function changed(view, fields)
  for _, key in ipairs({ "names", "find", "where", "every_row", "is_of_file" }) do
    fields[key] = fields[key] or view[key]
  end
  return setmetatable(fields, View)
end

---A column as it is given. An array of strings is a categorical.
---@param name string
---@param value any
---@param device integer
---@param for_indexes? boolean
---@return binwise.Expr
function View.given_column(name, value, device, for_indexes)
  if type(value) == "table" and type(value[1]) == "string" then
    value = categorical.of_strings(name, value)
  end
  return lazy.expression(name, value, device, for_indexes)
end

---@param name string
---@param e binwise.Expr
---@param rows integer
---@return binwise.Expr e
function View.check_length(name, e, rows)
  if e._ndim ~= 1 or #e ~= rows then
    local shape = table.concat(e:shape(), ",")
    fail("%s must have one dimension of length %d, got shape {%s}", name, rows, shape)
  end
  return e
end

---An argument as an expression with a value for each row.
---@param name string
---@param given any
---@param variables? table
---@param for_indexes? boolean
---@return binwise.Expr
function View:over_rows(name, given, variables, for_indexes)
  local device, every_row = self.every_row._device, self.every_row
  local e = type(given) ~= "string" and View.given_column(name, given, device, for_indexes)
    or self.find(given, true)
    or require("binwise.expr.parser")(given, check.variables(variables), device, self)
  if e._ndim == 0 then e = node.renamed(e, e._text, node.where(every_row, e, e)) end
  if e._device ~= device then fail("%s must be on the device %s", name, every_row:device()) end
  if self.is_of_file and e:numel() ~= #every_row then
    fail(
      "%s must be made of columns and single values, as the rows of a file come in batches",
      name
    )
  end
  return View.check_length(name, e, #every_row)
end

---The filter, with a further condition.
---@param given any
---@param variables? table
---@return binwise.Expr
function View:narrowed(given, variables)
  local outer, where =
    self.where(), node.numeric("where", self:over_rows("where", given, variables))
  if where:dtype() ~= "bool" then fail("where must be of the dtype bool, got %s", where:dtype()) end
  if not outer then return where end
  return node.make(
    "where",
    { outer, where },
    native.C.bw_expr_and_then,
    outer._pointer,
    where._pointer
  )
end

-- Other views

---@param given any
---@param variables? table
---@return binwise.View
function View:filtered(given, variables)
  return changed(
    self,
    { where = remembered(function() return self:narrowed(given, variables) end) }
  )
end

---@param names string[] the new view's
---@param name string
---@param given any
---@param variables? table
---@return binwise.View
function View:with(names, name, given, variables)
  local column = remembered(
    function() return self:over_rows("the column " .. errors.show(name), given, variables) end
  )
  local function find(wanted, is_exact)
    if wanted == name then return column() end
    return self.find(wanted, is_exact)
  end
  return changed(self, { names = names, find = find })
end

---@param names string[]
---@param is_chosen table<string, any>
---@return binwise.View
function View:selected(names, is_chosen)
  return changed(
    self,
    { names = names, find = function(name) return is_chosen[name] and self.find(name) or nil end }
  )
end

return View
