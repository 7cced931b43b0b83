-- What there is to say of how a frame's files were read, and of its last pass.
local keys = require("binwise.keys")

---@class binwise.FileReport
---@field name string
---@field notes string[]
---@field columns { name: string, note: string }[]
---@field header? string
---@field skipped integer
---@field first_skipped? string

---@class binwise.Notes
---@field reports table<integer, binwise.FileReport> by the number of the file
---@field remarks string[] that calls have made
---@field tells_skipped? boolean even if no row was
local Notes = {}
Notes.__index = Notes

---@return binwise.Notes
function Notes.new() return setmetatable({ reports = {}, remarks = {} }, Notes) end

---@param remark? string
function Notes:add(remark)
  for _, known in ipairs(self.remarks) do
    if known == remark then return end
  end
  self.remarks[#self.remarks + 1] = remark
end

---@param number integer
---@param source binwise.RowSource
function Notes:report(number, source)
  local positions, about_columns = keys.of(source.column_notes), {}
  table.sort(positions)
  for i, position in ipairs(positions) do
    about_columns[i] = { name = source:name_at(position), note = source.column_notes[position] }
  end
  self.reports[number] = {
    name = source.file.name,
    notes = { unpack(source.notes) },
    columns = about_columns,
    header = source.header_note,
    skipped = source.skipped_rows,
    first_skipped = source.first_skipped,
  }
end

---Makes every rank know of every file.
---@param ranks binwise.Ranks
function Notes:share(ranks)
  local own = {}
  for _, number in ipairs(keys.of(self.reports)) do
    own[number] = ranks:owns(number) and self.reports[number] or nil
  end
  for _, theirs in ipairs(ranks:gather(own)) do
    for _, number in ipairs(keys.of(theirs)) do
      self.reports[number] = theirs[number]
    end
  end
end

---@param is_about? table<string, boolean> the columns that matter; all by default
---@param tells_header boolean
---@return string[]
function Notes:list(is_about, tells_header)
  local numbers, listed, skipped, first_skipped = keys.of(self.reports), {}, 0, nil
  table.sort(numbers)
  for _, number in ipairs(numbers) do
    local report = self.reports[number]
    local notes = { unpack(report.notes) }
    for _, column in ipairs(report.columns) do
      notes[#notes + 1] = (not is_about or is_about[column.name]) and column.note or nil
    end
    notes[#notes + 1] = tells_header and report.header or nil
    for _, note in ipairs(notes) do
      listed[#listed + 1] = report.name .. ": " .. note
    end
    skipped = skipped + report.skipped
    first_skipped = first_skipped
      or report.first_skipped
        and (", the first in %s: %s"):format(report.name, report.first_skipped)
  end
  if self.tells_skipped then
    listed[#listed + 1] = ("%d bad row(s) skipped%s"):format(skipped, first_skipped or "")
  end
  return table.move(self.remarks, 1, #self.remarks, #listed + 1, listed)
end

return Notes
