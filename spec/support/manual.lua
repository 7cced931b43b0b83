-- Running the examples in the manual.
--
-- In a block of Lua, `--> text` gives what a line prints. A block of text gives what the shell block
-- before it prints. A page's blocks run in order, in one folder.
local assert = require("luassert")
local h = require("spec.support.helpers")

local manual = {}

function manual.pages()
  local pages = {}
  for path in h.output_of("ls README.md CHANGELOG.md docs/*.md docs/*/*.md"):gmatch("[^\n]+") do
    pages[#pages + 1] = path
  end
  return pages
end

local function printed_by_lua(code)
  local lines = {}
  for text in code:gmatch("%-%-> ([^\n]*)") do
    lines[#lines + 1] = text
  end
  return #lines > 0 and table.concat(lines, " ") or nil
end

--- Each has its `language` and `code`, and what it prints if the page says.
function manual.blocks(path)
  local blocks = {}
  for language, code in h.read(path):gmatch("\n```(%w*)\n(.-)\n```") do
    if language == "text" then
      blocks[#blocks].prints = code
    else
      blocks[#blocks + 1] = { language = language, code = code }
      if language == "lua" then blocks[#blocks].prints = printed_by_lua(code) end
    end
  end
  return blocks
end

function manual.is_runnable(block) return block.language == "lua" or block.language == "sh" end

local function squeezed(text) return (text:gsub("%s+", " "):match("^ ?(.-) ?$")) end

--- Runs a block after the shell commands in `set_up`, and checks what it prints. The guides' scripts
--- must be whole, while those of the reference may take `bw` for granted.
function manual.run(block, set_up, is_whole)
  local command = block.code
  if block.language == "lua" then
    local start = is_whole and "" or 'local bw = require("binwise")\n'
    command = "luajit " .. h.path("script.lua", start .. block.code)
  end
  local output = h.output_of(("set -eo pipefail\n%s\n%s"):format(set_up, command))
  if block.prints then assert.equal(squeezed(block.prints), squeezed(output)) end
end

return manual
