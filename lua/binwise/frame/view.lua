-- A frame's columns, filter and order, as expressions over one batch of its rows. A column is made
-- when it is first asked for, which shows which columns of a file a call needs.
local categorical = require("binwise.categorical")
local categories = require("binwise.expr.categories")
local check = require("binwise.check")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local lazy = require("binwise.expr.lazy")
local native = require("binwise.native")
local node = require("binwise.expr.node")

local fail = errors.fail

---A column just as a file has it, which can be read as any type.
---@class binwise.FileColumn: binwise.FilesColumn
---@field read fun(type: binwise.ColumnType, leeway?: binwise.Leeway): binwise.Expr

---@class binwise.View: binwise.Scope
---@field file_column fun(name: string, is_exact?: boolean): binwise.FileColumn?
---@field where fun(): binwise.Expr?
---@field sort_keys { make: (fun(): binwise.Expr), descending: boolean }[] the first decides
---@field every_row binwise.Expr true for each row of the batch, whatever the filter says
---@field files? binwise.FrameFiles
---@field file_number? integer
local View = { FILE_COLUMN = "#file" }
View.__index = View

local FIELDS =
  { "names", "find", "file_column", "where", "sort_keys", "every_row", "files", "file_number" }

local function remembered(make)
  local made = {}
  return function(key, ...)
    made[key or true] = made[key or true] or make(key, ...)
    return made[key or true]
  end
end

local function nothing() end

---@param names string[]
---@param rows integer
---@param device integer
---@param find fun(name: string, is_exact?: boolean): binwise.Expr? an exact name is not a loose spelling
---@return binwise.View
function View.new(names, rows, device, find)
  return setmetatable({
    names = names,
    find = remembered(find),
    file_column = nothing,
    where = nothing,
    sort_keys = {},
    every_row = node.of_tensor(from_lua.argument("rows", true, device):expand(rows)),
  }, View)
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

-- Arguments as expressions

local function has_operator(text)
  for word in text:gmatch("%S+") do
    if word == "and" or word == "or" or word == "not" then return true end
  end
  return text:find("[-+*/%%^()<>=~!&|,'\"`]") ~= nil
end

-- Text that is no expression may still be a loose spelling of a column, such as "flipper length".
local function of_text(view, text, variables)
  local exact, parse = view.find(text, true), require("binwise.expr.parser")
  if exact then return exact end
  local is_parsed, e = pcall(parse, text, check.variables(variables), view.every_row._device, view)
  if is_parsed then return e end
  if view.files and (view.files:name_of(text) or not has_operator(text)) then
    return view.find(text) or view.files:refuse_unknown(text) or error(e, 0)
  end
  error(e, 0)
end

---An argument as an expression with a value for each row.
---@param name string
---@param given any
---@param variables? table
---@param for_indexes? boolean
---@return binwise.Expr
function View:over_rows(name, given, variables, for_indexes)
  local device, every_row = self.every_row._device, self.every_row
  local e = type(given) == "string" and of_text(self, given, variables)
    or View.given_column(name, given, device, for_indexes)
  if e._ndim == 0 then e = node.renamed(e, e._text, node.where(every_row, e, e)) end
  if e._device ~= device then fail("%s must be on the device %s", name, every_row:device()) end
  if self.files and e:numel() ~= #every_row then
    fail(
      "%s must be made of columns and single values, as the rows of a file come in batches",
      name
    )
  end
  return View.check_length(name, e, #every_row)
end

---The file's column that an argument names, if it is no more than that.
---@param given any
---@return binwise.FileColumn?
function View:bare_column(given)
  if type(given) ~= "string" or not self.files then return nil end
  local name = require("binwise.expr.tokens").unquoted(given)
  local is_word = name ~= given or given:find("^[%a_\128-\255][%w_.\128-\255]*$")
  return self.file_column(given, true) or self.file_column(name, not is_word or name == "pi")
end

---An argument as numbers, or as times. A file's column is read as those.
---@param name string
---@param given any
---@param type? "number"|"time"
---@param leeway? binwise.Leeway
---@return binwise.Expr
function View:numbers(name, given, type, leeway)
  local column = self:bare_column(given)
  if column then return column.read(type or "number", leeway) end
  local e = self:over_rows(name, given)
  if type == "time" and e._read_as then return e._read_as("time") end
  return categories.as_numbers(name, e)
end

---An argument as the key of groups that are labelled with text, as a file's column is read. Empty
---text is in the missing group, which has that label.
---@param given any
---@return binwise.Expr
function View:group_key(given)
  local column = self:bare_column(given)
  if column then return column.read("category") end
  local e = self:over_rows("by", given)
  if not categories.is_text(e) or given == View.FILE_COLUMN then return e end
  return categories.map(e, function(text) return text end)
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

---@return binwise.Rows
function View:rows()
  return { count = #self.every_row, where = self.where(), every_row = self.every_row }
end

-- Other views

local function changed(view, fields)
  for _, key in ipairs(FIELDS) do
    fields[key] = fields[key] or view[key]
  end
  return setmetatable(fields, View)
end

---@param given any
---@param variables? table
---@return binwise.View
function View:filtered(given, variables)
  return changed(
    self,
    { where = remembered(function() return self:narrowed(given, variables) end) }
  )
end

---Filters and new columns work row by row, so a sort can wait until the rows are taken out.
---@param given any
---@param descending boolean
---@return binwise.View
function View:sorted(given, descending)
  local key = { make = function() return self:over_rows("e", given) end, descending = descending }
  return changed(self, { sort_keys = { key, unpack(self.sort_keys) } })
end

---@param names string[] the new view's
---@param derived table<string, any> what each new column is made from
---@param keeps_others boolean
---@param variables? table
---@return binwise.View
function View:with(names, derived, keeps_others, variables)
  local function own_name(name, is_exact)
    if type(derived[name]) ~= "nil" then return name end
    local spelled = not is_exact and self.files and self.files:name_of(name)
    local is_own = type(derived[spelled]) ~= "nil" and not (keeps_others and self.find(name, true))
    return is_own and spelled or nil
  end
  local column = remembered(
    function(name)
      return self:over_rows("the column " .. errors.show(name), derived[name], variables)
    end
  )
  local function find(name, is_exact)
    local own = own_name(name, is_exact)
    if own then return column(own) end
    return (keeps_others or name == View.FILE_COLUMN) and self.find(name, is_exact) or nil
  end
  local function file_column(name, is_exact)
    local own = own_name(name, is_exact)
    if own then return not variables and self:bare_column(derived[own]) or nil end
    return keeps_others and self.file_column(name, is_exact) or nil
  end
  return changed(self, { names = names, find = find, file_column = file_column })
end

return View
