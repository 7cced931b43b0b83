-- A remark on categories that may not be spelled as they were meant.
local errors = require("binwise.errors")
local text = require("binwise.text")

local show = errors.show

-- Among more values than this, as of ids, near ones turn up by chance.
local MOST_COMPARED, RARE_SHARE = 1000, 0.05

local function about_encoding(values)
  for _, value in ipairs(values) do
    if text.valid_utf8(value) ~= value then
      return "some text is not UTF-8, and shows as \239\191\189; iconv -f latin1 may convert it"
    end
  end
end

local function about_slips(values, counts)
  local first_like = {}
  for i, value in ipairs(values) do
    local plain = value:lower():gsub("%.$", "")
    local rare, common = i, first_like[plain] or i
    if counts[rare] > counts[common] then
      rare, common = common, rare
    end
    if rare ~= common and counts[rare] <= RARE_SHARE * counts[common] then
      return ("%s is counted apart from %s"):format(show(values[rare]), show(values[common]))
    end
    first_like[plain] = common
  end
end

---@param h binwise.Accumulator
---@param k integer a category axis
---@return string?
return function(h, k)
  local values = h:categories(k)
  if type(values[1]) ~= "string" then return nil end
  return about_encoding(values)
    or #values <= MOST_COMPARED and about_slips(values, h:project(k):counts():totable())
    or nil
end
