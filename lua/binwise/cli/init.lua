-- The binwise command. It parses its arguments, calls the public interface, and prints.
local bw = require("binwise")
local arguments = require("binwise.cli.arguments")
local console = require("binwise.cli.console")
local errors = require("binwise.errors")
local mpi = require("binwise.mpi")
local process = require("binwise.cli.process")

local cli = {}

local commands = {}

-- Loading modules is a good part of a short run, so each command loads only its own.
-- stylua: ignore
local MODULES = {
  hist = "counts", count = "counts", merge = "counts", show = "counts", stats = "stats",
  agg = "tables", rows = "tables", metrics = "metrics",
}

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

-- Where bins depend on the data, one stray value could otherwise take all memory.
local MOST_GROWN_BINS = 2 ^ 24

local function has_fixed_bins(given)
  if given.command == "count" then return #given.range > 0 and #given.by == 0 end
  if given.command ~= "hist" then return given.command ~= "stats" end
  local has_rule = type(given.bins[1]) == "string" or type(given.bins[2]) == "string"
  return not (#given.by > 0 or given.width[1] or given.every or has_rule)
end

local function run(given)
  if not has_fixed_bins(given) then bw.set_max_bins(MOST_GROWN_BINS) end
  local module = MODULES[given.command]
  local command = (module and require("binwise.cli." .. module) or commands)[given.command]
  command(given)
  mpi.finalize()
end

-- The library's advice at its limit of bins is a call that the command does not offer.
local function reason_for(problem)
  local reason = errors.reason(problem):gsub(" that bw%.set_max_bins sets$", "")
  if not reason:find("bw.set_max_bins", 1, true) then return reason end
  return ("that makes more than %d bins in all, which is the limit; give a --range, or fewer or wider bins, or fewer groups; binwise agg counts only what occurs"):format(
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
