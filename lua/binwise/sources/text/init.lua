-- A source of rows from text, in any format that has a splitter in C.
local RowSource = require("binwise.sources.source")
local find_types = require("binwise.sources.text.types")
local pieces = require("binwise.sources.text.pieces")
local reader = require("binwise.sources.text.reader")

---@class binwise.TextFormat
---@field splitter any a bw_splitter
---@field layout fun(): any[] the splitter's layout, and then whatever that points to
---@field width integer
---@field headings? string[]
---@field delimiter? string
---@field style? binwise.NumberStyle if the format has only one
---@field has_bools? boolean true and false are no text
---@field leaves_out_last? fun(line: string): boolean is asked about the file's last line
---@field advice_on_line? fun(line: integer): string? about a word among numbers
---@field explain_count? fun(line: integer, fields: integer): string, string? a cause, and advice

---@class binwise.TextSource: binwise.RowSource
---@field start binwise.Sample from the first row on
---@field format binwise.TextFormat
---@field styles table<integer, binwise.NumberStyle> of the columns that have one of their own
---@field usual_style binwise.NumberStyle
---@field date_orders table<integer, integer> each a bw_date_order
---@field is_mostly_numbers table<integer, boolean>
---@field filled_width integer the last column that has a filled field in the sample
---@field length? integer the bytes of its rows, if they can be read again
---@field offset? integer where those start in the file, unless the sample has them all

---@param start binwise.Sample from the first row on
---@param options binwise.ReadingOptions
---@param format binwise.TextFormat
---@return binwise.TextSource
return function(start, options, format)
  RowSource.check_width(format.width)
  local source = RowSource.new(start.file, options, format.width, format.headings) --[[@as binwise.TextSource]]
  source.start, source.format = start, format
  source.styles, source.date_orders, source.is_mostly_numbers = {}, {}, {}
  source.has_no_rows = start.is_whole and not start.text:find("%S")
  function source.batches(wanted) return reader.batches(source, wanted) end
  pieces.find_end(source)
  source.filled_width = find_types(source)
  return source
end
