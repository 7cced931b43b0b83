/* Finding the text of each row's object. This is C++. */
#pragma once

#include <string_view>

#include "io/json/json.h"
#include "io/rows/splitter.h"

/* Gives the row its size, and `object` its text unless the row is blank. */
bw_fault bw_json_find_object(std::string_view *object, bw_rows *row, std::string_view text,
                             bool is_last, bw_json_framing framing, bw_problem *problem);
