-- Histogram equalisation, in place, of a grey image that C code owns.
local ffi = require("ffi")
local bw = require("binwise")

local HEIGHT, WIDTH = 480, 640

local buffer = ffi.new("uint8_t[?]", HEIGHT * WIDTH)
for i = 0, HEIGHT * WIDTH - 1 do
  buffer[i] = 100 + math.floor(40 * (i % WIDTH / WIDTH) ^ 2) -- a dull gradient
end

local pixels = bw.wrap(buffer, HEIGHT * WIDTH, "uint8")
print(("before: %d to %d"):format(pixels:min(), pixels:max()))

local at_or_below = bw.bincount(pixels, { minlength = 256 }):cumsum()
local darkest = at_or_below[pixels:min() + 1]
local levels = ((at_or_below - darkest) * 255 / (#pixels - darkest) + 0.5)
  :clamp(0, 255)
  :cast("uint8")
pixels:copy(levels:take_along_axis(pixels, 1))

print(("after:  %d to %d"):format(buffer[0], buffer[WIDTH - 1]))
