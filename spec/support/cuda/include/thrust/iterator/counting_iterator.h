/* The stand-in for Thrust's counting iterator. */
#pragma once

namespace thrust {

template <typename T> struct counting_iterator {
  explicit counting_iterator(T start) : first(start) {}
  T operator[](T i) const { return first + i; }

  T first;
};

} // namespace thrust
