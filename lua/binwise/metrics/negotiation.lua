-- Choosing between Prometheus's formats by a request's Accept header.
local check = require("binwise.check")

local negotiation = {
  TEXT = "text/plain; version=0.0.4; charset=utf-8",
  PROTOBUF = "application/vnd.google.protobuf; proto=io.prometheus.client.MetricFamily; encoding=delimited",
}

local TAKES_TEXT = { ["text/plain"] = true, ["text/*"] = true, ["*/*"] = true }

-- Which of the two one media range asks for, if either, and with what weight.
local function read_range(range)
  local media_type, parameters = range:match("^[^;]*"), {}
  for name, value in range:gmatch(";([^;=]*)=([^;]*)") do
    parameters[name] = value
  end
  local is_protobuf = media_type == "application/vnd.google.protobuf"
    and parameters.proto == "io.prometheus.client.metricfamily"
    and parameters.encoding == "delimited"
  return is_protobuf and negotiation.PROTOBUF or TAKES_TEXT[media_type] and negotiation.TEXT,
    tonumber(parameters.q or "1") or 0
end

---Protobuf if the scraper names it and likes text no better. Otherwise text, which all can read.
---@param accept any nginx gives an array for a header that came twice
---@return string
function negotiation.content_type(accept)
  local weights = { [negotiation.TEXT] = 0, [negotiation.PROTOBUF] = 0 }
  for _, header in ipairs(type(accept) == "table" and check.array("accept", accept) or { accept }) do
    for range in check.string("accept", header):lower():gsub('[%s"]', ""):gmatch("[^,]+") do
      local format, weight = read_range(range)
      if format and weight > weights[format] then weights[format] = weight end
    end
  end
  local protobuf = weights[negotiation.PROTOBUF]
  return protobuf > 0 and protobuf >= weights[negotiation.TEXT] and negotiation.PROTOBUF
    or negotiation.TEXT
end

return negotiation
