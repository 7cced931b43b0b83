-- Frames of files in specs.
local bw = require("binwise")
local h = require("spec.support.helpers")

local frames = {}

function frames.scan(content, options) return bw.scan(h.path("a", content), options) end

--- The values of a column, with false for a missing category.
function frames.listed(column)
  if bw.is_tensor(column) then return column:totable() end
  local listed = {}
  for i, code in ipairs(column.codes:totable()) do
    listed[i] = column.values[code + 1] or false
  end
  return listed
end

--- All of a frame on one line, as in "x:number{1,nan} k:category{a,false}".
function frames.shown(f)
  local columns, types, parts = f:collect(), f:types(), {}
  for k, name in ipairs(f:names()) do
    parts[k] = ("%s:%s%s"):format(name, types[k], h.show(frames.listed(columns[name])))
  end
  return table.concat(parts, " ")
end

--- A reader that cannot seek, as a pipe cannot.
function frames.stream_of(content)
  local position = 1
  return {
    read = function(_, count)
      position = position + count
      return content:sub(position - count, position - 1)
    end,
  }
end

return frames
