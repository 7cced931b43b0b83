-- What the cells in a file's first rows look like. Only guesses rest on this: C reads the values.
local ffi = require("ffi")
local optional = require("binwise.optional")

local cells = {}

local MISSING = { [""] = true, na = true, ["n/a"] = true, nan = true, ["-nan"] = true, null = true }

---@param text string
---@param time_format? string
---@return number? seconds since 1970
---@return boolean is_ambiguous as 01/02/2015 is
function cells.time(text, time_format)
  local library, seconds = optional.csv(), ffi.new("double[1]")
  local fault = library.bw_csv_time(seconds, text, #text, time_format, library.BW_CSV_UNKNOWN_ORDER)
  return fault == 0 and seconds[0] or nil, fault == library.BW_CSV_AMBIGUOUS_DATE
end

---A word is text that cannot be a number, even a badly written one.
---@param text? string
---@param request binwise.CsvRequest
---@return "missing"|"number"|"time"|"word"|"other"
function cells.kind(text, request)
  if not text or MISSING[text:lower()] then return "missing" end
  for _, word in ipairs(request.na or {}) do
    if text == word then return "missing" end
  end
  if tonumber((text:gsub(",", "."):gsub("^−", "-"))) then return "number" end
  local seconds, is_ambiguous = cells.time(text, request.time_format)
  if seconds or is_ambiguous then return "time" end
  return text:find("^%p*%d") and "other" or "word"
end

---How many cells of each kind a column has, from one row down.
---@param rows binwise.CsvRow[]
---@param first integer
---@param cell integer
---@param request binwise.CsvRequest
---@return table<string, integer>
function cells.count_kinds(rows, first, cell, request)
  local counts = { missing = 0, number = 0, time = 0, word = 0, other = 0 }
  for i = first, #rows do
    local kind = cells.kind(rows[i][cell], request)
    counts[kind] = counts[kind] + 1
  end
  return counts
end

---Whether a column has numbers and nothing else, from one row down.
---@param rows binwise.CsvRow[]
---@param first integer
---@param cell integer
---@param request binwise.CsvRequest
---@return boolean
function cells.are_numbers(rows, first, cell, request)
  local kinds = cells.count_kinds(rows, first, cell, request)
  return kinds.number > 0 and kinds.time + kinds.word + kinds.other == 0
end

-- From the strictest to the loosest. A header may follow the # of a comment.
local SPELLINGS = {
  function(name) return name end,
  function(name) return name:lower():match("^%s*(.*%S)") end,
  function(name) return (name:lower():gsub("^#", ""):gsub("[%s_]", "")) end,
}

---The cells of a row that have this name, in the strictest spelling that any has.
---@param row string[]
---@param name string
---@return integer[]
function cells.named(row, name)
  local found = {}
  for _, spelled in ipairs(SPELLINGS) do
    local wanted = spelled(name)
    for cell, text in ipairs(row) do
      if text == name or text ~= "" and spelled(text) == wanted then found[#found + 1] = cell end
    end
    if #found > 0 then break end
  end
  return found
end

return cells
