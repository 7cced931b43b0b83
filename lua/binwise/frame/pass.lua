-- Passes over the rows of a frame, whether they are in memory or in files.
local batches = require("binwise.frame.batches")
local keys = require("binwise.keys")
local node = require("binwise.expr.node")

local pass = {}

---@param f binwise.Frame
---@return binwise.Ranks
function pass.ranks_of(f) return f._files and f._files.ranks or require("binwise.frame.ranks").new() end

---Starts a pass. `use` turns a view into the expressions that the caller needs. For files it is
---first given a view of no rows, which shows which columns the pass must read. The expressions of a
---batch last until the next is asked for.
---@generic T
---@param f binwise.Frame
---@param use fun(view: binwise.View): T
---@param options? binwise.PassOptions
---@return T outline what it gave for that view, or in memory for the one batch
---@return fun(): T?, binwise.View? next_batch
---@return fun() stop for a caller that needs no more batches
function pass.start(f, use, options)
  if not f._files then
    local result, is_given = use(f._view), false
    local function only_batch()
      if is_given then return nil end
      is_given = true
      return result, f._view
    end
    return result, only_batch, function() end
  end
  local function use_batch(view)
    for _, step in ipairs(f._steps) do
      view = step(view)
    end
    return use(view), view
  end
  local outline, wanted = batches.outline(f._files)
  local for_no_rows = use_batch(outline)
  local next_view, stop = batches.views(f._files, wanted, options or {})
  -- A batch's expressions hold its memory. Left to the collector, that would take a tenth of a pass.
  local made = {}
  local function next_batch()
    node.release(made)
    made = {}
    local view = next_view()
    if view then return node.recording(made, use_batch, view) end
  end
  return for_no_rows, next_batch, stop
end

-- It is raised on every rank at once.
local START_AGAIN = {}

---Every rank calls this after its batches, and before it joins its results with the others'.
---@param f binwise.Frame
---@param late_text? binwise.LateText
function pass.finish(f, late_text)
  if not f._files then return end
  f._files.notes:share(f._files.ranks)
  if not late_text then return end
  for _, theirs in ipairs(f._files.ranks:gather(late_text.notes)) do
    for _, name in ipairs(keys.names(theirs)) do
      late_text.notes[name] = theirs[name]
    end
  end
  local known = late_text.count
  late_text.count = keys.count(late_text.notes)
  if late_text.count > known then error(START_AGAIN) end
end

---Runs a call, and runs it again whenever a column of numbers turns out to have text further on.
---@param f binwise.Frame
---@param run fun(late_text: binwise.LateText): any, any, any
---@return any ...
function pass.with_types_settled(f, run)
  local late_text = { notes = {}, count = 0 }
  while true do
    local succeeded, first, second, third = pcall(run, late_text)
    if succeeded then
      for _, name in ipairs(keys.names(late_text.notes)) do
        f._files.notes:add(late_text.notes[name])
      end
      return first, second, third
    end
    if first ~= START_AGAIN then error(first, 0) end
  end
end

return pass
