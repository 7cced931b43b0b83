-- The binwise command.
local bw = require("binwise")
local arguments = require("binwise.cli.arguments")
local console = require("binwise.cli.console")
local counting = require("binwise.cli.counting")
local errors = require("binwise.errors")
local input = require("binwise.cli.input")
local mpi = require("binwise.mpi")
local output = require("binwise.cli.output")

local cli = {}

local commands = {}

function commands.hist(given)
  local h, remark = counting.run(given)
  if not given.mpi or mpi.rank() == 0 then output.deliver(h, given, remark) end
  mpi.finalize()
end

commands.count = commands.hist

function commands.merge(given)
  local total = bw.load_histogram(input.open(given.files[1]), given.name)
  for i = 2, #given.files do
    local merged, problem =
      pcall(total.merge, total, bw.load_histogram(input.open(given.files[i]), given.name))
    if not merged then
      errors.fail(
        "%s does not merge with %s: %s",
        given.files[i],
        given.files[1],
        errors.reason(problem):gsub("^other", "they")
      )
    end
  end
  output.deliver(total, given)
end

function commands.show(given)
  output.deliver(bw.load_histogram(input.open(given.file), given.name), given)
end

function commands.info()
  local info = bw.info()
  console.print(
    ("version       %s\nisa           %s\nthreads       %d\ncuda_devices  %d\navx512        %s\n"):format(
      info.version,
      info.isa,
      info.threads,
      info.cuda_devices,
      info.avx512 and "yes" or "no"
    )
  )
end

---@param words string[] the command line
---@return integer status 0; 1 after a failure; 2 after a mistake in the command line
function cli.main(words)
  local parsed, given = pcall(arguments.parse, words)
  if not parsed then
    console.complain(errors.reason(given))
    return 2
  end
  local succeeded, problem = pcall(commands[given.command], given)
  if succeeded then return 0 end
  console.complain(errors.reason(problem))
  if given.mpi then pcall(mpi.abort) end -- or the other ranks would wait for this one
  return 1
end

return cli
