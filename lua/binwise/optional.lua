-- The parts of binwise that need another library, and so may not have been built.
local errors = require("binwise.errors")
local native = require("binwise.native")

-- Each of these returns its library, which it loads at the first call.
local optional = {}

---@param name string
---@param remedy string
---@param global? boolean
---@return fun(): any
local function on_demand(name, remedy, global)
  local library, problem
  return function()
    if not library then
      library, problem = native.load(name, remedy .. ", then build binwise again", global)
    end
    return library or errors.fail("%s", problem)
  end
end

optional.rows = on_demand(
  "binwise_rows",
  "files of rows need libcsv and the date library: install libcsv-dev, libhowardhinnant-date-dev and g++"
)
optional.json =
  on_demand("binwise_json", "reading JSON needs simdjson: install libsimdjson-dev and g++")
optional.patterns = on_demand("binwise_patterns", "this needs PCRE2: install libpcre2-dev")
optional.parquet = on_demand(
  "binwise_parquet",
  "Parquet and Arrow files need Apache Arrow: run python3 -m pip install pyarrow"
)
optional.zip = on_demand(
  "binwise_zip",
  ".npz and compressed files need libzip, zlib, libbz2, liblzma and libzstd: install libzip-dev, zlib1g-dev, libbz2-dev, liblzma-dev and libzstd-dev"
)
optional.metrics = on_demand(
  "binwise_metrics",
  "metrics need protobuf-c: install libprotobuf-c-dev, protobuf-c-compiler and g++"
)
optional.mpi = on_demand("binwise_mpi", "MPI is missing: install libopenmpi-dev", true)

return optional
