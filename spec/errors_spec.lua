local bw = require("binwise")
local h = require("spec.support.helpers")

describe("errors", function()
  it("carry the caller's line and the outermost public name", function()
    for code, start in pairs({
      ["bw.histogram({ 1 }, { bins = 0 })"] = "binwise.histogram: bins must be at least 1, got 0",
      ["bw.zeros(2) + bw.zeros(3)"] = "binwise.add: ",
      ["bw.zeros(2)[3]"] = "binwise.get: ",
      ["bw.zeros(6):reshape(4)"] = "binwise.reshape: ",
      ["bw.ones(1, 'int9')"] = "binwise.ones: dtype",
      ["bw.accumulator(bw.axis.integer(0, 1)):add('x')"] = "binwise.add: ",
    }) do
      local _, message = pcall(loadstring("local bw = ...\nlocal result = " .. code, "=script"), bw)
      assert.equal("script:2: " .. start, message:sub(1, 10 + #start))
    end
  end)

  it("refuse an extra argument that would have changed the meaning, and no other", function()
    local t, a = bw.ones({ 2, 2 }), bw.accumulator(bw.axis.integer(0, 1))
    h.refuses(
      "binwise.reshape: it takes only (shape), got 2 as an extra argument",
      t.reshape,
      t,
      -1,
      2
    )
    for _, code in ipairs({
      "t:max(2, true)",
      "t:sum(1, 2)",
      "t:argmax(nil, true)",
      "t:mean(1, nil, true)",
      "t:expand(2, 2)",
      "t:flip(1, 2)",
      "t:transpose(1, 2, 3)",
      "t:shape(1)",
      "t:log(2)",
      "t:to('cpu', 'int8')",
      "bw.zeros(2, 'int8', 'cuda')",
      "bw.linspace(0, 1, 5, false)",
      "a:merge(a, a)",
      "a:quantile(0.5, 0.9)",
      "a:density({ flow = true })",
      "bw.int_bincount({ 0 }, 0, 1, nil, { 2 })",
    }) do
      h.refuses(
        "as an extra argument",
        loadstring("local bw, t, a = ... local _ = " .. code),
        bw,
        t,
        a
      )
    end
    assert.equal(1, t:max(2, nil):min())
    assert.is_true(bw.tensor({ 4 }):eq(bw.histogram(t, { bins = 1 })):item())
  end)

  it("that a reader raises come through as they are", function()
    local npy = h.path("a.npy")
    bw.save_npy(npy, bw.ones({ 2, 2 }))
    local columns = h.read(npy):gsub("False", "True ")
    for _, raised in ipairs({ { code = 408 }, "timeout", 7, false }) do
      local function raise() error(raised, 0) end
      local function reader_of(text)
        local function read(_, bytes)
          local piece = text:sub(1, bytes)
          text = text:sub(bytes + 1)
          return piece == "" and raise() or piece
        end
        return { read = read, seek = raise }
      end
      for _, call in ipairs({
        function() bw.read_csv({ read = raise }) end,
        function() bw.load_npy({ read = raise }) end,
        function() bw.load_histogram({ read = raise }) end,
        function() bw.npy_chunks(reader_of(columns), { columns = { 1 } })() end,
        function()
          local chunks = bw.csv_chunks(reader_of(("1\n"):rep(2e6)))
          repeat
          until not chunks()
        end,
      }) do
        assert.is_true(rawequal(raised, (select(2, pcall(call)))))
      end
    end
  end)
end)
