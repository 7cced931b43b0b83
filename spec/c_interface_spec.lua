-- The C calls, and the uses of them, that the Lua side does not make.
local ffi = require("ffi")
local bw = require("binwise")
local h = require("spec.support.helpers")
local C = require("binwise.native").C

local function must(status) assert.equal(0, status, ffi.string(C.bw_error_message())) end

local function refuses(words, status)
  assert.equal(C.BW_INVALID, status)
  assert.matches(words, ffi.string(C.bw_error_message()), 1, true)
end

describe("edges for C", function()
  it("are decimal by default, and by name from bw_decimal_edges", function()
    local along, edges = ffi.new("const bw_axis *[1]"), ffi.new("bw_tensor")
    local function fourth_edge()
      local value = ffi.cast("double *", edges._data)[3]
      C.bw_release(edges)
      return value
    end
    must(C.bw_regular_axis(along, 10, 0, 1, 0))
    must(C.bw_axis_edges(edges, along[0]))
    C.bw_axis_release(along[0])
    assert.equal(0.3, fourth_edge())

    local bins = ffi.new("bw_bins", { count = 10, rule = C.BW_NUMPY_EDGES })
    must(C.bw_histogram_bin_edges(edges, bw.tensor({ 0, 1 }), bins))
    assert.equal(3 * 0.1, fourth_edge())
    must(C.bw_decimal_edges(edges, bw.tensor({ 0, 1 }), bins))
    assert.equal(0.3, fourth_edge())
    refuses("no edge rule", C.bw_regular_axis_by_rule(along, 10, 0, 1, 0, 3))
  end)
end)

describe("a bw_hist", function()
  local axes, made = ffi.new("const bw_axis *[1]"), ffi.new("bw_hist *[2]")
  before_each(function() must(C.bw_regular_axis(axes, 2, 0, 2, C.BW_OPEN_END)) end)
  after_each(function() C.bw_axis_release(axes[0]) end)

  it("can be weighted from the start, with or without variances", function()
    for _, cell in ipairs({ "sum", "weighted" }) do
      must(C.bw_hist_new(made, 1, axes, cell))
      local hist, total = made[0], ffi.new("bw_scalar")
      must(C.bw_hist_fill(hist, bw.tensor({ 0, 1, 2 }), bw.tensor({ 0.5, 0.25, 9 })))
      must(C.bw_hist_fill(hist, bw.ones(5000), nil))
      must(C.bw_hist_add(hist, ffi.new("bw_scalar", 0, 1.5), nil))
      must(C.bw_hist_total(total, hist, C.BW_BINS))
      assert.equal(5001.75, total.real)
      must(C.bw_hist_reset(hist))
      assert.equal(cell, ffi.string(C.bw_hist_cell(hist)))
      C.bw_hist_free(hist)
    end
  end)

  it("refuses what Lua never passes, and names no Lua call", function()
    local out, limit = ffi.new("bw_tensor"), bw.max_bins()
    refuses('no kind of cell named "mean"', C.bw_hist_new(made, 1, axes, "mean"))
    refuses("flags", C.bw_regular_axis(ffi.new("const bw_axis *[1]"), 2, 0, 2, 5))
    refuses("both finite", C.bw_regular_axis(ffi.new("const bw_axis *[1]"), 2, 0, math.huge, 0))
    refuses("bw_set_max_bins", C.bw_integer_axis(ffi.new("const bw_axis *[1]"), 0, limit + 1))
    must(C.bw_hist_new(made, 1, axes, "sum"))
    local hist = made[0]
    assert.is_true(C.bw_hist_axis(hist, 0) == axes[0] and C.bw_hist_axis(hist, 1) == nil)
    refuses('sum cells have no field "variances"', C.bw_hist_read(out, hist, "variances", 0))
    refuses("slots must be", C.bw_hist_read(out, hist, "counts", 3))
    refuses("from 0 to 0, got 1", C.bw_hist_rebin(made + 1, hist, 1, 1))
    refuses("from 0 to 0, got -1", C.bw_hist_project(made + 1, hist, 1, ffi.new("int[1]", -1)))
    refuses("at least one axis", C.bw_hist_project(made + 1, hist, 0, nil))
    refuses('cannot become "count"', C.bw_hist_write(hist, "count", bw.zeros(5, "int64")))
    refuses("sum cells do not have", C.bw_hist_scale(made + 1, hist, C.BW_MULTIPLY, 2))
    refuses("op must be", C.bw_hist_scale(made + 1, hist, C.BW_ADD, 2))
    refuses("op must be", C.bw_hist_combine(made + 1, hist, C.BW_MULTIPLY, hist))
    refuses("both from 0 to 2, got 1 and 3", C.bw_hist_slice(made + 1, hist, 0, 1, 3))
    refuses("must be exponential", C.bw_sketch_new(made + 1, axes[0]))
    refuses("has no categories", C.bw_axis_category(ffi.new("bw_value"), axes[0], 0))
    local profile, sketch = bw.profile(bw.axis.integer(0, 1)), bw.sketch()
    refuses(
      "other than the median",
      C.bw_profile_statistic(out, profile._pointer, C.BW_STATISTIC_MEDIAN, 0, 0)
    )
    refuses("use bw_sketch_write", C.bw_hist_write(sketch._pointer, "count", bw.zeros(3, "int64")))
    C.bw_hist_free(hist)
  end)

  it("adds numbers to a profile and a sketch as bw_scalar", function()
    local profile, sketch = bw.profile(bw.axis.step(1)), bw.sketch()
    for value = 1, 3 do
      local point = ffi.new("bw_scalar[2]", { { 7, 0, true }, { 0, value, false } })
      must(C.bw_hist_add(profile._pointer, point, nil))
      must(C.bw_hist_add(sketch._pointer, point, nil))
    end
    assert.same({ 2, 21 }, { profile:at(1, 7), sketch:sum() })
  end)
end)

describe("a new axis and a new cell #process", function()
  it("need only their own files to fill, grow, merge, project and rebin", function()
    local program = h.path("own_kinds")
    h.output_of(
      ("cc -std=c11 -Icore -Icore/include spec/support/c/own_*.c core/cuda/absent.c %s -pthread -lsleef -lm -o %s"):format(
        table.concat(h.core_objects(), " "),
        program
      )
    )
    assert.equal("0 bytes in use\n", h.output_of(program))
  end)
end)
