-- Calls a function twice for LuaJIT to compile it, and then once more. Gives the set of functions at
-- which compiled traces start, how many traces were aborted, and the KiB that the last call allocated.
return function(body)
  local compiled, aborts, started = {}, 0, nil
  local function watch(event, _, func)
    if event == "start" then started = func end
    if event == "stop" then compiled[started] = true end
    if event == "abort" then aborts = aborts + 1 end
  end
  jit.flush()
  jit.attach(watch, "trace")
  body()
  body()
  jit.attach(watch)
  collectgarbage("stop")
  local before = collectgarbage("count")
  body()
  local allocated = collectgarbage("count") - before
  collectgarbage("restart")
  return compiled, aborts, allocated
end
