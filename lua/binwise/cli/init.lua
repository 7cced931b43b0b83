-- The binwise command.
local Input = require("binwise.cli.input")
local bw = require("binwise")
local arguments = require("binwise.cli.arguments")
local console = require("binwise.cli.console")
local errors = require("binwise.errors")
local mpi = require("binwise.mpi")
local output = require("binwise.cli.output")
local process = require("binwise.cli.process")
local ranks = require("binwise.cli.ranks")

local cli = {}

local commands = {}

-- Loading modules is a good part of a short run, so each command loads only its own.
local function part(name) return require("binwise.cli." .. name) end

function commands.hist(given)
  local h, remarks = Input.with_types_settled(part("counting").run, given)
  if ranks.is_first() then output.deliver_histogram(h, given, remarks) end
end

commands.count = commands.hist

function commands.stats(given)
  local summary, remarks = Input.with_types_settled(part("stats").run, given)
  if ranks.is_first() then output.deliver(summary, part("stats.formats"), given, remarks) end
end

function commands.merge(given)
  output.deliver_histogram(part("merging").run(given.files, given.name), given, {})
end

function commands.show(given)
  output.deliver_histogram(part("merging").load(given.files[1], given.name), given, {})
end

function commands.metrics(given) part("metrics").run(given) end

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

function commands.help(given) console.print(given.help) end

function commands.version() console.print(("binwise %s\n"):format(bw.version())) end

local function run(given)
  ranks.uses_mpi = given.mpi == true
  commands[given.command](given)
  mpi.finalize()
end

-- The library's advice at its limit of bins is a call that the command does not offer.
local function reason_for(problem)
  local reason = errors.reason(problem)
  if not reason:find("bw.set_max_bins", 1, true) then return reason end
  return ("that makes more than %d bins in all, which is the limit; give a --range, or fewer or wider bins, or fewer groups"):format(
    bw.max_bins()
  )
end

---@param words string[] the command line
---@return integer status 0; 1 after a failure; 2 after a mistake in the command line
function cli.main(words)
  process.prepare()
  local parsed, given = pcall(arguments.parse, words)
  if not parsed then
    console.complain(errors.reason(given))
    return 2
  end
  local succeeded, problem = pcall(run, given)
  if succeeded then return 0 end
  console.complain(reason_for(problem))
  if given.mpi then pcall(mpi.abort) end -- or the other ranks would wait for this one
  return 1
end

return cli
