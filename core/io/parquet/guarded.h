/* Arrow reports some failures by throwing, which must not reach C. This is C++. */
#pragma once

#include <arrow/status.h>

template <typename Body> arrow::Status bw_guarded(Body body) {
  try {
    return body();
  } catch (const std::bad_alloc &) {
    return arrow::Status::OutOfMemory("out of memory");
  } catch (const std::exception &problem) {
    return arrow::Status::IOError(problem.what());
  }
}
