# Finds Apache Arrow's C++ libraries: in BINWISE_ARROW_DIR, in the usual places, or in the pyarrow
# package of python3, which holds them for systems that have no package of their own.
set(BINWISE_ARROW_DIR "" CACHE PATH "Arrow's prefix, or pyarrow's folder")

set(arrow_dir ${BINWISE_ARROW_DIR})
if(NOT arrow_dir AND NOT CMAKE_CROSSCOMPILING)
  execute_process(
    COMMAND python3 -c "import importlib.util as u; print(*u.find_spec('pyarrow').submodule_search_locations)"
    OUTPUT_VARIABLE arrow_dir OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()

# pyarrow's libraries have only their versioned names, which change when it is upgraded.
file(GLOB ARROW_LIBRARY ${arrow_dir}/libarrow.so.[0-9]*)
file(GLOB PARQUET_LIBRARY ${arrow_dir}/libparquet.so.[0-9]*)
if(ARROW_LIBRARY)
  set(ARROW_INCLUDE_DIR ${arrow_dir}/include)
else()
  unset(ARROW_LIBRARY)
  unset(PARQUET_LIBRARY)
  find_path(ARROW_INCLUDE_DIR parquet/arrow/reader.h HINTS ${arrow_dir}/include NO_CACHE)
  find_library(ARROW_LIBRARY arrow HINTS ${arrow_dir}/lib NO_CACHE)
  find_library(PARQUET_LIBRARY parquet HINTS ${arrow_dir}/lib NO_CACHE)
endif()
