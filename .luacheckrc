std = "luajit"
max_line_length = false -- StyLua wraps code, and leaves each message whole
include_files = { "**/*.lua", "lua/bin/binwise", "rocks/*.rockspec", ".busted", ".luacheckrc" }
exclude_files = { "build*/" }
-- lua/binwise/keys.lua says why.
files["lua"] = { not_globals = { "next", "pairs" } }
files["lua/binwise/keys.lua"] = { read_globals = { "next" } }
files["spec"] = { std = "+busted" }
-- `not (a < b)` is how a comparison is made to catch NaN too.
ignore = { "581" }
