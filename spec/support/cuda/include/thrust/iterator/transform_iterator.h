/* The stand-in for Thrust's transform iterator. */
#pragma once

#include <cstdint>

namespace thrust {

template <typename Input, typename Function> struct transform_iterator {
  auto operator[](int64_t i) const { return function(input[i]); }

  Input input;
  Function function;
};

template <typename Input, typename Function>
transform_iterator<Input, Function> make_transform_iterator(Input input, Function function) {
  return {input, function};
}

} // namespace thrust
