-- binwise merge: adding up saved histograms.
local InputFile = require("binwise.cli.input_file")
local bw = require("binwise")
local categories = require("binwise.cli.categories")
local compressed = require("binwise.io.compressed")
local errors = require("binwise.errors")

local merging = {}

---@param path string
---@param name? string
---@return binwise.Accumulator
function merging.load(path, name)
  local file = InputFile.open_bytes(path)
  file:guarded(compressed.unpack)
  return bw.load_histogram(file, name)
end

---@param paths string[]
---@param name? string
---@return binwise.Accumulator
function merging.run(paths, name)
  local total = merging.load(paths[1], name)
  for i = 2, #paths do
    local succeeded, failure = pcall(total.merge, total, merging.load(paths[i], name))
    if not succeeded then
      errors.fail(
        "%s does not merge with %s: %s",
        paths[i],
        paths[1],
        errors.reason(failure):gsub("^other", "they")
      )
    end
  end
  return categories.sorted(total)
end

return merging
