-- Remarks on text that may not be spelled as it was meant.
local bw = require("binwise.calls")
local errors = require("binwise.errors")
local text = require("binwise.text")

local show = errors.show

-- Among more values than this, as of ids, near ones turn up by chance.
local MOST_COMPARED, RARE_SHARE = 1000, 0.05

local function about_encoding(levels, codes)
  for _, code in ipairs(codes:slice(1, 1, math.min(#codes, MOST_COMPARED)):totable()) do
    local value = code >= 0 and levels:at(code) or ""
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
    if rare ~= common and counts[rare] > 0 and counts[rare] <= RARE_SHARE * counts[common] then
      return ("%s is counted apart from %s"):format(show(values[rare]), show(values[common]))
    end
    first_like[plain] = common
  end
end

---@param notes binwise.Notes
---@param key binwise.StoredColumn its value for each bin of h's first axis
---@param h binwise.Accumulator
return function(notes, key, h)
  local levels, codes = key.levels, key.values
  if not levels or #codes == 0 then return end
  local remark = about_encoding(levels, codes)
  if not remark and levels:size() <= MOST_COMPARED then
    local weights = h:project(1):counts():cast("float64")
    local counts = bw.int_bincount(codes, 0, math.max(levels:size(), 1), { weights = weights })
    remark = about_slips(levels:list(), counts:totable())
  end
  notes:add(remark)
end
