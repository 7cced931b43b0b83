-- Users' text, made safe for where it is going.
local text = {}

local REPLACEMENT = "\239\191\189"

-- The well-formed UTF-8 sequences beyond ASCII.
local SEQUENCES = {
  "^[\194-\223][\128-\191]",
  "^\224[\160-\191][\128-\191]",
  "^[\225-\236\238\239][\128-\191][\128-\191]",
  "^\237[\128-\159][\128-\191]",
  "^\240[\144-\191][\128-\191][\128-\191]",
  "^[\241-\243][\128-\191][\128-\191][\128-\191]",
  "^\244[\128-\143][\128-\191][\128-\191]",
}

---@param bytes string
---@return string
function text.valid_utf8(bytes)
  return (
    bytes:gsub("[\128-\255][\128-\191]*", function(run)
      for _, pattern in ipairs(SEQUENCES) do
        local character = run:match(pattern)
        if character then return character .. REPLACEMENT:rep(#run - #character) end
      end
      return REPLACEMENT
    end)
  )
end

-- C0 and C1 controls, line separators and direction overrides, and the two that XML forbids.
local UNPRINTABLE = {
  "[%z\1-\31\127]",
  "\194[\128-\159]",
  "\226\128[\168-\174]",
  "\226\129[\166-\169]",
  "\239\191[\190\191]",
}

---One line that cannot steer a terminal.
---@param bytes string
---@return string
function text.printable(bytes)
  local safe = text.valid_utf8(bytes)
  for _, pattern in ipairs(UNPRINTABLE) do
    safe = safe:gsub(pattern, REPLACEMENT)
  end
  return safe
end

local ENTITIES =
  { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;", ["'"] = "&apos;" }

---@param bytes string
---@return string
function text.xml(bytes) return (text.printable(bytes):gsub("[&<>\"']", ENTITIES)) end

---How many characters some UTF-8 has.
---@param bytes string
---@return integer
function text.width(bytes) return select(2, bytes:gsub("[^\128-\191]", "")) end

---At most `most` characters of printable text.
---@param bytes string
---@param most integer
---@return string
function text.shortened(bytes, most)
  local characters = {}
  for character in text.printable(bytes):gmatch(".[\128-\191]*") do
    if #characters == most then return table.concat(characters, "", 1, most - 1) .. "…" end
    characters[#characters + 1] = character
  end
  return table.concat(characters)
end

return text
