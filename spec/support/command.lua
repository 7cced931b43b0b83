-- Running the command in specs.
local assert = require("luassert")
local h = require("spec.support.helpers")

local command = {}

command.MPIRUN =
  "timeout 60 mpirun --allow-run-as-root --oversubscribe --mca btl self,vader --mca oob_tcp_if_include lo -n 4 "

--- Asserts that a command line prints nothing but one line of complaint, which holds `words`.
function command.fails(words, line)
  local output, complaint, status = h.shell(line)
  assert.matches(words, complaint, 1, true)
  assert.same({ "", true }, { output, status == 1 or status == 2 })
  assert.matches("^binwise: %C*\n$", complaint)
  assert.is_nil(
    complaint:find("%.lua:") or complaint:find("bw%.") or complaint:find(" = "),
    complaint
  )
end

--- The command line that gives `content` to binwise as a file, after the words.
function command.on(content, words) return ("binwise %s %s"):format(words, h.path("a.csv", content)) end

--- The CSV that it prints, with a space for each line end, and then its remarks.
function command.table_of(content, words)
  local output, remarks, status = h.shell(command.on(content, words .. " -f csv"))
  assert.equal(0, status, remarks)
  return (output:gsub("\n$", ""):gsub("\n", " ")), remarks
end

--- Asserts that CSV, and that there is no remark, or one which holds `remark`.
function command.gives(expected, content, words, remark)
  local output, remarks = command.table_of(content, words)
  assert.equal(expected, output)
  if remark then return assert.matches(remark, remarks, 1, true) end
  assert.equal("", remarks)
end

return command
