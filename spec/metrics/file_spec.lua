local lfs = require("lfs")
local exposition = require("spec.support.exposition")
local h = require("spec.support.helpers")
local open = require("binwise.metrics").open

local IS_ROOT = h.output_of("id -u") == "0\n"

-- Format 1's was written by two processes, with a name declared twice. Two more made format 2's of it.
local function released_file(format)
  local unpack_it = ("gzip -dc spec/fixtures/format%d.metrics.gz"):format(format or 1)
  return h.path("metrics", h.output_of(unpack_it))
end

local function with_bytes(content, offset, bytes)
  return content:sub(1, offset) .. bytes .. content:sub(offset + #bytes + 1)
end

describe("the metrics file", function()
  it("of format 1 opens, and goes on from its counts", function()
    local metrics = open(released_file())
    local samples = exposition.samples(metrics:expose())
    assert.equal(3, samples['seconds_count{route="/a",status="200"}'])
    assert.equal(2, samples['seconds_bucket{route="/a",status="200",le="0.25"}'])
    assert.equal(2.375, samples['seconds_sum{route="/a",status="200"}'])
    assert.equal(1, samples['binwise_dropped_observations_total{metric="seconds",reason="value"}'])
    assert.same({ 0, 1 }, { samples['bytes_bucket{le="10"}'], samples['bytes_bucket{le="100"}'] })
    local seconds = metrics:histogram("seconds", { labels = { "route", "status" } })
    seconds:observe(1, "/a", 200)
    assert.equal(4, seconds:snapshot():total())
    h.same({ 0 }, metrics:histogram("bytes", { buckets = { 1000 } }):snapshot():counts())
  end)

  it("of format 1 reads the same before and after a writer has upgraded it", function()
    local path = released_file()
    local before = open(path, { read_only = true }):expose()
    assert.equal("\1", h.read(path):sub(17, 17))
    assert.same(exposition.samples(before), exposition.samples(open(path):expose()))
    assert.equal("\2", h.read(path):sub(17, 17))
  end)

  it("of format 1 has series that count towards max_series, and can be removed", function()
    local path = released_file()
    local seconds = open(path, { max_series = 2 }):histograms()[1]
    seconds:observe(1, "/a", 200)
    seconds:observe(1, "/new", 200)
    assert.same({ 4, 1 }, { seconds:snapshot():total(), seconds:dropped().series })
    seconds:remove("/a", 200)
    assert.is_nil(open(path, { read_only = true }):expose():find("/a"))
    open(path):histograms()[1]:observe(1, "/a", 200)
    assert.equal(1, open(path, { read_only = true }):histograms()[1]:snapshot():total())
  end)

  it("of format 2 opens, and goes on from its values", function()
    local metrics = open(released_file(2))
    local samples = exposition.samples(metrics:expose())
    assert.equal(3, samples['seconds_count{route="/a",status="200"}'])
    assert.equal(2, samples['seconds_bucket{route="/a",status="200",le="0.25"}'])
    assert.same({ 7.5, -2 }, { samples['hits_total{host="a"}'], samples['depth{queue="mail"}'] })
    assert.same({ 1, 2 }, { samples['wait_bucket{le="0.3"}'], samples['wait_bucket{le="1"}'] })
    assert.is_nil(samples['hits_total{host="removed"}'] or samples.bytes_count)
    assert.matches(
      "offset: %-8 length: 1 } spans { offset: 5 ",
      table.concat(exposition.families((metrics:expose(exposition.ACCEPT_PROTOBUF))))
    )
    local hits = metrics:counter("hits_total", { labels = { "host" } })
    hits:inc(1, "a")
    assert.equal(8.5, hits:total())
  end)

  it("is private unless a mode is given, whatever the umask", function()
    local path = h.path("metrics")
    for _, case in ipairs({
      { nil, "rw-------" },
      { "0666", "rw-rw-rw-" },
      { nil, "rw-rw-rw-" },
      { 416, "rw-r-----" },
    }) do
      open(path, { mode = case[1] })
      assert.equal(case[2], lfs.attributes(path, "permissions"))
    end
  end)

  it("can be given to a user", function()
    if not IS_ROOT then return pending("only root can do that") end
    local path = h.path("metrics")
    open(path, { owner = "nobody" })
    assert.equal(tonumber((h.output_of("id -u nobody"))), lfs.attributes(path, "uid"))
    open(path, { owner = 1234 })
    assert.equal(1234, lfs.attributes(path, "uid"))
  end)

  it("is not made if an option is bad, or it is only to be read", function()
    local path = h.path("metrics")
    for words, options in pairs({
      ["in octal"] = { mode = 644 },
      ['got "rw"'] = { mode = "rw" },
      ["owner must be a user"] = { owner = "no such user" },
      ['got "-1"'] = { owner = -1 },
      ["max_series must be from 1"] = { max_series = 0 },
      ["excludes"] = { mode = "600", read_only = true },
      ["No such file"] = { read_only = true },
    }) do
      h.refuses(words, open, path, options)
    end
    assert.is_nil(lfs.attributes(path))
    h.refuses("need a path", open, nil, { mode = "600" })
    h.refuses("path must be a string", open, 1)
    h.refuses("No such file", open, path .. "/metrics")
  end)

  it("is not changed by a reader, who may later write", function()
    local path = released_file()
    local before, reader = h.read(path), open(path, { read_only = true })
    local seconds = reader:histograms()[1]
    seconds:observe(1, "/a", 200)
    seconds:observe(1, "/new", 200)
    h.refuses("read_only", reader.histogram, reader, "t")
    assert.equal(before, h.read(path))
    open(path):histograms()[1]:observe(1, "/a", 200)
    assert.equal(4, seconds:snapshot():total())
  end)

  it("has one writer for a Lua state, however often that opens it", function()
    local path, kept = h.path("metrics"), {}
    for i = 1, 300 do
      kept[i] = open(path):histogram("t", { buckets = { 1 } })
      kept[i]:observe(1)
    end
    assert.equal(300, kept[1]:snapshot():total())
    os.remove(path)
    assert.equal("", (open(path):expose()))
  end)

  it("is refused and left alone if it is foreign, newer or truncated", function()
    local whole = h.read(released_file())
    for _, case in ipairs({
      { "is not a file of binwise metrics", "a,b\n1,2\n" },
      { "is not a file of binwise metrics", ("\0"):rep(#whole) },
      { "is not a file of binwise metrics", whole:sub(1, 5) },
      { "has format version 3", with_bytes(whole, 16, "\3") },
      { "is truncated", whole:sub(1, 20) },
      { "is truncated", whole:sub(1, 4096) },
      { "is truncated", whole:sub(1, -2) },
      { "is damaged", with_bytes(whole, 4096, ("\0"):rep(8)) },
    }) do
      local path = h.path("metrics", case[2])
      local permissions = lfs.attributes(path, "permissions")
      h.refuses(path .. " " .. case[1], open, path, { mode = "666" })
      h.refuses(case[1], open, path, { read_only = true })
      assert.is_true(h.read(path) == case[2])
      assert.equal(permissions, lfs.attributes(path, "permissions"))
    end
  end)

  it("may start empty, but must be a regular file", function()
    local path, link, pipe = h.path("metrics", ""), h.path("link"), h.path("pipe")
    h.refuses("is empty", open, path, { read_only = true })
    open(path):histogram("t")
    h.output_of(("ln -s %s %s && mkfifo %s"):format(path, link, pipe))
    h.refuses("symbolic link", open, link)
    assert.equal(1, #open(link, { read_only = true }):histograms())
    h.refuses("not a regular file", open, pipe, { read_only = true })
    h.refuses("not a regular file", open, h.path(""))
  end)

  it("that is cut short while open gives its readers an error", function()
    local path = released_file()
    local metrics = open(path)
    local seconds = metrics:histograms()[1]
    h.write(path, "")
    h.refuses("is truncated", metrics.expose, metrics)
    h.refuses("is truncated", seconds.snapshot, seconds)
  end)

  it("works whatever it says of earlier claims", function()
    local path = h.path("metrics", with_bytes(h.read(released_file()), 40, ("\255"):rep(2056)))
    for _, options in ipairs({ { read_only = true }, {} }) do
      local seconds, bytes = unpack(open(path, options):histograms())
      seconds:observe(1, "/a", 200)
      bytes:observe(1)
      assert.equal(
        options.read_only and 4 or 6,
        seconds:snapshot():total() + bytes:snapshot():total()
      )
    end
  end)

  local function use_all(path, pick)
    local metrics = open(path)
    for _, metric in ipairs(metrics:list()) do
      local update = metric.observe or metric.inc
      update(metric, 0.5, unpack({ "/a", pick(200, 201) }, 1, #metric.labels))
      metric:snapshot()
      if pick(1, 4) == 1 then metric:reset() end
    end
    metrics:expose()
    metrics:expose(exposition.ACCEPT_PROTOBUF)
  end

  for format = 1, 2 do
    it(
      ("of format %d with any bytes spoilt works, or gives a clear error"):format(format),
      function()
        local whole, pick, used, refusals = h.read(released_file(format)), h.picker(1), {}, 0
        for offset in whole:gmatch("()%Z") do
          -- Most of it is edges, whose last byte is one of these.
          local word = (offset - 1) - (offset - 1) % 8
          if pick(1, 20) == 1 or not whole:sub(word + 8, word + 8):find("[\62-\64]") then
            used[#used + 1] = offset
          end
        end
        local path = h.path("metrics")
        for _ = 1, 600 do
          os.remove(path)
          local spoilt = pick({ "\0", "\1", "\2", "\127", "\255", ("\255"):rep(8), ("\0"):rep(8) })
          h.write(path, with_bytes(whole, pick(used) - pick(1, 4) % 3, spoilt))
          local succeeded, problem = pcall(use_all, path, pick)
          assert.is_true(succeeded or h.is_clear_error(problem), problem)
          refusals = refusals + (succeeded and 0 or 1)
        end
        assert.is_true(refusals > 100 and refusals < 550, tostring(refusals))
      end
    )
  end
end)

describe("a full disk #process", function()
  local FILL = [[
    local metrics = require("binwise.metrics").open(os.getenv("FOLDER") .. "/metrics")
    local t = metrics:histogram("t", { labels = { "id" } })
    for _ = 1, 2 do for id = 1, 1000 do t:observe(1, id) end end
    local counted = t:snapshot():total()
    assert(counted > 100 and counted + t:dropped().space == 2000 and counted < 1000)
    assert(#metrics:expose() > 0 and not pcall(metrics.histogram, metrics, "u", { scale = 8 }))
  ]]

  it("drops what has no room, and recovers", function()
    local folder = h.path("")
    local mount = ("mount -t tmpfs -o size=512k none %s"):format(folder)
    if select(3, h.shell("unshare -rm " .. mount)) ~= 0 then
      return pending("no tmpfs can be mounted")
    end
    local output = h.output_of_lua(
      FILL
        .. [[
      local late = t:series("late")
      os.execute("cat /dev/zero >$FOLDER/rest 2>/dev/null")
      print(select(2, pcall(require("binwise.metrics").open, os.getenv("FOLDER") .. "/new")):match("No space"))
      os.execute("rm $FOLDER/ballast")
      late:observe(1)
      print(t:snapshot({ id = "late" }):total(), require("binwise.metrics").open(os.getenv("FOLDER") .. "/new"):expose() == "")]],
      ([[FOLDER=%s unshare -rm sh -c '%s && head -c 200k /dev/zero >$FOLDER/ballast && "$@"' -]]):format(
        folder,
        mount
      )
    )
    assert.equal("No space\n1\ttrue\n", output)
  end)

  it("is what a limit on a file's size looks like too", function()
    local prefix = ("trap '' XFSZ; ulimit -f 300; FOLDER=%s"):format(h.path(""))
    assert.equal("done\n", h.output_of_lua(FILL .. 'print("done")', prefix))
  end)
end)
