-- Workers of the last release that wrote format 1, beside today's. `scripts/test upgrade` builds it.
local h = require("spec.support.helpers")

local SHARED = [[
  local open, processes = require("binwise.metrics").open, require("spec.support.processes")
  local path, flags = %q, %q
  local function declare(metrics) return metrics:histogram("t", { labels = { "id" }, buckets = { 1, 2 } }) end
  local function raise(flag) assert(io.open(flags .. flag, "w")):close() end
  local function is_raised(flag) return processes.size_of(flags .. flag) ~= nil end
  local function wait_for(flag) while not is_raised(flag) do processes.sleep(1000) end end
]]

-- One worker has observed before the upgrade, and another first does so after it. Both add series.
local OLD = [[
  local metrics = open(path)
  local t = declare(metrics)
  for id = 1, 100 do t:observe(1, id) end
  raise("opened")
  wait_for("upgraded")
  local function work()
    for i = 1, 1e5 do
      t:observe(1, i % 2000)
      if i % 5000 == 0 then metrics:expose() processes.sleep(5000) end
    end
  end
  local child = processes.start(work)
  work()
  processes.finish(child)
  print(t:snapshot():total(), select(2, pcall(open, path)):match("has format version 2"))
  raise("finished")
]]

local NEW = [[
  wait_for("opened")
  local metrics = open(path)
  local t, hits, depth = declare(metrics), metrics:counter("hits", { labels = { "id" } }), metrics:gauge("depth")
  local native = metrics:histogram("native", { buckets = { 1 }, native = true })
  assert(t:snapshot():total() == 100)
  t:remove(100)
  t:observe(1, 100)
  t:remove(100)
  raise("upgraded")
  local rounds, earlier = 0, 0
  repeat
    rounds = rounds + 1
    for id = 1000, 2999 do t:observe(2, id) hits:inc(1, rounds .. " " .. id) depth:inc() native:observe(1) end
    hits:reset()
    local total = t:snapshot():total()
    assert(total >= earlier)
    earlier = total
  until is_raised("finished")
  local fresh = open(path, { read_only = true })
  local counts, text = fresh:histograms()[1]:snapshot():counts(), fresh:expose()
  print(counts[1], counts[2] / rounds, depth:total() / rounds, select(2, text:gsub("\nt_count", "")), text:find('reason="%a+"} [1-9]'))
]]

describe("a file of format 1 #upgrade", function()
  it("keeps every count while old and new workers overlap", function()
    local shared = SHARED:format(h.path("metrics"), h.path(""))
    local old_output, old_build = h.path("output"), assert(os.getenv("BINWISE_FORMAT1_BUILD"))
    local run_old = ("BINWISE_BUILD=%s bash -c '. scripts/env && luajit %s' >%s 2>&1"):format(
      h.quote(old_build),
      h.path("old.lua", shared .. OLD),
      old_output
    )
    local output =
      h.output_of(("%s & luajit %s && wait"):format(run_old, h.path("new.lua", shared .. NEW)))
    assert.equal("200100\thas format version 2\n", h.read(old_output))
    -- The series 100 stays removed, with the 101 counts that the old workers gave it.
    assert.equal("199999\t2000\t2000\t2999\tnil\n", output)
  end)
end)
