-- Reading Prometheus's two formats back.
local assert = require("luassert")
local h = require("spec.support.helpers")

local exposition = {
  -- What Prometheus sends when it wants native histograms.
  ACCEPT_PROTOBUF = "application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=delimited,application/openmetrics-text;version=1.0.0;q=0.8,text/plain;version=0.0.4;q=0.5,*/*;q=0.1",
}

--- The value of each sample, by its name and labels as they are written.
function exposition.samples(text)
  local samples = {}
  for sample, value in text:gmatch("%f[^\n%z]([^#\n][^\n]*) (%S+)\n") do
    assert.is_nil(samples[sample], sample)
    samples[sample] = _G.assert(tonumber(value), value)
  end
  return samples
end

--- The sum of the samples of one name.
function exposition.total(text, name)
  local total = 0
  for sample, value in pairs(exposition.samples(text)) do
    if sample:match("^[^{]+") == name then total = total + value end
  end
  return total
end

--- Each delimited message as the protobuf compiler prints it, on one line. `schema` is its arguments.
function exposition.families(body, schema)
  schema = schema or "--decode prometheus.Family -I core/metrics prometheus.proto"
  local families, at = {}, 1
  while at <= #body do
    local length, weight = 0, 1
    repeat
      local byte = body:byte(at)
      length, weight, at = length + byte % 128 * weight, weight * 128, at + 1
    until byte < 128
    assert.is_true(at + length - 1 <= #body)
    local message = h.path("message", body:sub(at, at + length - 1))
    families[#families + 1] = h.output_of(("protoc-c %s <%s"):format(schema, message))
      :gsub("%s+", " ")
    at = at + length
  end
  return families
end

return exposition
