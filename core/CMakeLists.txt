# Gives a library its version and the text of its headers, from which Lua takes its declarations.
function(add_identity library headers)
  foreach(header ${headers})
    file(READ ${header} bytes HEX)
    string(APPEND header_bytes ${bytes})
  endforeach()
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," header_bytes ${header_bytes})
  configure_file(base/identity.c.in ${library}_identity.c @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
  target_sources(${library} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${library}_identity.c)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS
     base/*.c tensor/*.c axis/*.c cell/*.c backend/*.c ops/*.c expr/*.c hist/*.c groups/*.c
     counting/*.c cpu/*.c cpu/count/*.c cpu/sort/*.c cpu/isa/portable/*.c io/map_file.c io/replace_file.c)
file(GLOB os_sources CONFIGURE_DEPENDS os/*.c)
set_source_files_properties(${os_sources} PROPERTIES COMPILE_DEFINITIONS _GNU_SOURCE)
add_library(binwise SHARED ${os_sources} ${sources})
target_include_directories(binwise PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                           PRIVATE .)
add_identity(binwise "include/binwise.h;groups/groups.h")
# Honours `#pragma omp simd` only: no OpenMP runtime is linked.
target_compile_options(binwise PRIVATE $<$<COMPILE_LANGUAGE:C>:-fopenmp-simd>)
# A short loop that straddles two cache lines runs at half speed.
target_compile_options(binwise PRIVATE $<$<COMPILE_LANGUAGE:C>:-falign-loops=32>)
# Its calls of its own public functions then go straight there, which shows in a small call.
target_compile_options(binwise PRIVATE $<$<COMPILE_LANGUAGE:C>:-fno-semantic-interposition>)
target_link_options(binwise PRIVATE LINKER:-Bsymbolic-functions)
find_package(Threads REQUIRED)
find_path(SLEEF_INCLUDE_DIR sleef.h)
find_library(SLEEF_LIBRARY sleef)
if(NOT SLEEF_INCLUDE_DIR OR NOT SLEEF_LIBRARY)
  message(FATAL_ERROR "SLEEF was not found. Install libsleef-dev, or put its prefix in CMAKE_PREFIX_PATH.")
endif()
target_include_directories(binwise SYSTEM PRIVATE ${SLEEF_INCLUDE_DIR})
target_link_libraries(binwise PRIVATE ${SLEEF_LIBRARY} Threads::Threads m ${CMAKE_DL_LIBS})
# The pool's threads and Lua's finalizers can outlive a dlclose.
target_link_options(binwise PRIVATE LINKER:-z,nodelete LINKER:--as-needed)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  file(GLOB avx2_sources CONFIGURE_DEPENDS cpu/isa/avx2/*.c)
  target_sources(binwise PRIVATE ${avx2_sources})
  set_source_files_properties(${avx2_sources} PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma;-mf16c")
  file(GLOB avx512_sources CONFIGURE_DEPENDS cpu/isa/avx512/*.c)
  target_sources(binwise PRIVATE ${avx512_sources})
  # dispatch.c looks for the same extensions.
  set(avx512_options -mfma -mbmi2 -mgfni -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi
      -mavx512vbmi2 -mavx512bitalg)
  set_source_files_properties(${avx512_sources} PROPERTIES COMPILE_OPTIONS "${avx512_options}")
  target_compile_definitions(binwise PRIVATE BINWISE_X86)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/cuda.cmake)

if(NOT BINWISE_OPTIONAL_PARTS)
  return()
endif()

# Notes a part that cannot be built, so that installing can end with a list of them.
function(leave_out part packages)
  message(STATUS "Building without ${part}, for want of ${packages}")
  set_property(GLOBAL APPEND_STRING PROPERTY BINWISE_LEFT_OUT "\n  ${part}: install ${packages}")
endfunction()

# A part that needs another library is a library of its own, which Lua loads at first use.
function(add_optional_module library headers)
  add_library(${library} MODULE ${ARGN})
  add_identity(${library} "${headers}")
  target_include_directories(${library} PRIVATE . include)
  target_link_options(${library} PRIVATE LINKER:-z,nodelete)
endfunction()

# Several of them use C++ libraries.
include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
  enable_language(CXX)
endif()
set(cxx_module_properties BUILD_RPATH_USE_ORIGIN ON CXX_STANDARD 17 CXX_EXTENSIONS OFF
    CXX_VISIBILITY_PRESET hidden)

# This part only makes sorting faster, so it goes in the core.
find_path(HIGHWAY_INCLUDE_DIR hwy/contrib/sort/vqsort.h)
find_library(HIGHWAY_SORT_LIBRARY hwy_contrib)
if(HIGHWAY_INCLUDE_DIR AND HIGHWAY_SORT_LIBRARY AND CMAKE_CXX_COMPILER)
  target_sources(binwise PRIVATE cpu/sort/vqsort.cpp)
  target_include_directories(binwise SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
  target_link_libraries(binwise PRIVATE ${HIGHWAY_SORT_LIBRARY})
  set_target_properties(binwise PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF CXX_VISIBILITY_PRESET hidden)
else()
  leave_out("the faster sort" "libhwy-dev and g++")
endif()

find_path(CSV_INCLUDE_DIR csv.h)
find_library(CSV_LIBRARY csv)
find_path(DATE_INCLUDE_DIR date/date.h)
if(CSV_INCLUDE_DIR AND CSV_LIBRARY AND DATE_INCLUDE_DIR AND CMAKE_CXX_COMPILER)
  file(GLOB rows_sources CONFIGURE_DEPENDS io/rows/*.c io/rows/*.cpp io/csv/*.c io/log/*.c io/arrow/*.c
       io/write/*.c io/write/*.cpp)
  add_optional_module(binwise_rows "io/rows/rows.h;io/csv/csv.h;io/log/log.h;io/arrow/exchange.h;io/write/write.h"
                      ${rows_sources})
  target_include_directories(binwise_rows SYSTEM PRIVATE ${CSV_INCLUDE_DIR} ${DATE_INCLUDE_DIR})
  target_link_libraries(binwise_rows PRIVATE binwise ${CSV_LIBRARY} m)
  target_compile_options(binwise_rows PRIVATE -fno-semantic-interposition)
  # Gathering the scan's offsets into vectors takes longer than storing them one by one.
  set_source_files_properties(io/csv/scan.c PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
  # After a failed read, the date library computes with the value that it lacks, and discards that.
  set_source_files_properties(io/rows/time_format.cpp PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=signed-integer-overflow,float-cast-overflow)
  target_link_options(binwise_rows PRIVATE LINKER:-Bsymbolic-functions)
  set_target_properties(binwise_rows PROPERTIES ${cxx_module_properties})
else()
  leave_out("CSV, logs and all other files of rows" "libcsv-dev, libhowardhinnant-date-dev and g++")
endif()

find_path(SIMDJSON_INCLUDE_DIR simdjson.h)
find_library(SIMDJSON_LIBRARY simdjson)
if(SIMDJSON_INCLUDE_DIR AND SIMDJSON_LIBRARY AND CMAKE_CXX_COMPILER)
  file(GLOB json_sources CONFIGURE_DEPENDS io/json/*.cpp)
  add_optional_module(binwise_json io/json/json.h ${json_sources})
  target_include_directories(binwise_json SYSTEM PRIVATE ${SIMDJSON_INCLUDE_DIR})
  target_link_libraries(binwise_json PRIVATE ${SIMDJSON_LIBRARY})
  set_target_properties(binwise_json PROPERTIES ${cxx_module_properties})
else()
  leave_out("reading JSON and .safetensors" "libsimdjson-dev and g++")
endif()

find_path(PCRE2_INCLUDE_DIR pcre2.h)
find_library(PCRE2_LIBRARY pcre2-8)
if(PCRE2_INCLUDE_DIR AND PCRE2_LIBRARY)
  add_optional_module(binwise_patterns io/patterns/patterns.h io/patterns/patterns.c)
  target_include_directories(binwise_patterns SYSTEM PRIVATE ${PCRE2_INCLUDE_DIR})
  target_link_libraries(binwise_patterns PRIVATE binwise ${PCRE2_LIBRARY})
  set_target_properties(binwise_patterns PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
else()
  leave_out("regular expressions" "libpcre2-dev")
endif()

include(${PROJECT_SOURCE_DIR}/cmake/arrow.cmake)
if(ARROW_INCLUDE_DIR AND ARROW_LIBRARY AND PARQUET_LIBRARY AND CMAKE_CXX_COMPILER)
  add_optional_module(binwise_parquet io/parquet/parquet.h io/parquet/parquet.cpp io/parquet/writer.cpp)
  target_include_directories(binwise_parquet SYSTEM PRIVATE ${ARROW_INCLUDE_DIR})
  target_link_libraries(binwise_parquet PRIVATE binwise ${PARQUET_LIBRARY} ${ARROW_LIBRARY})
  set_target_properties(binwise_parquet PROPERTIES ${cxx_module_properties} CXX_STANDARD 20)
else()
  leave_out("Parquet and Arrow files" "g++, and pyarrow with pip")
endif()

find_package(ZLIB QUIET)
find_package(BZip2 QUIET)
find_package(LibLZMA QUIET)
find_path(ZSTD_INCLUDE_DIR zstd.h)
find_library(ZSTD_LIBRARY zstd)
find_path(ZIP_INCLUDE_DIR zip.h)
find_library(ZIP_LIBRARY zip)
if(ZLIB_FOUND AND BZIP2_FOUND AND LIBLZMA_FOUND AND ZSTD_INCLUDE_DIR AND ZSTD_LIBRARY
   AND ZIP_INCLUDE_DIR AND ZIP_LIBRARY)
  file(GLOB unpack_sources CONFIGURE_DEPENDS io/unpack/*.c)
  add_optional_module(binwise_zip io/unpack/unpack.h ${unpack_sources})
  target_include_directories(binwise_zip SYSTEM PRIVATE ${ZSTD_INCLUDE_DIR} ${ZIP_INCLUDE_DIR})
  target_link_libraries(binwise_zip PRIVATE ZLIB::ZLIB BZip2::BZip2 LibLZMA::LibLZMA ${ZSTD_LIBRARY}
                        ${ZIP_LIBRARY})
else()
  leave_out(".npz and compressed files" "libzip-dev, zlib1g-dev, libbz2-dev, liblzma-dev and libzstd-dev")
endif()

find_path(PROTOBUF_C_INCLUDE_DIR protobuf-c/protobuf-c.h)
find_library(PROTOBUF_C_LIBRARY protobuf-c)
find_program(PROTOC_C protoc-c)
if(PROTOBUF_C_INCLUDE_DIR AND PROTOBUF_C_LIBRARY AND PROTOC_C AND CMAKE_CXX_COMPILER)
  # Made now, so that the linter has the header without a build.
  set(generated ${PROJECT_BINARY_DIR}/generated)
  if(${CMAKE_CURRENT_SOURCE_DIR}/metrics/prometheus.proto IS_NEWER_THAN ${generated}/prometheus.pb-c.h)
    file(MAKE_DIRECTORY ${generated})
    execute_process(COMMAND ${PROTOC_C} --c_out=${generated} prometheus.proto
                    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/metrics COMMAND_ERROR_IS_FATAL ANY)
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS metrics/prometheus.proto)
  file(GLOB metrics_sources CONFIGURE_DEPENDS metrics/*.c metrics/*.cpp)
  add_optional_module(binwise_metrics metrics/metrics.h ${metrics_sources}
                      ${generated}/prometheus.pb-c.c)
  target_include_directories(binwise_metrics SYSTEM PRIVATE ${generated} ${PROTOBUF_C_INCLUDE_DIR})
  target_link_libraries(binwise_metrics PRIVATE binwise ${PROTOBUF_C_LIBRARY} Threads::Threads m)
  target_compile_options(binwise_metrics PRIVATE -fno-semantic-interposition)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    # A gauge is changed by a compare-and-swap of 16 bytes.
    target_compile_options(binwise_metrics PRIVATE -mcx16)
  endif()
  target_link_options(binwise_metrics PRIVATE LINKER:-Bsymbolic-functions)
  set_target_properties(binwise_metrics PROPERTIES ${cxx_module_properties})
else()
  leave_out("binwise.metrics" "libprotobuf-c-dev, protobuf-c-compiler and g++")
endif()

# matmul loads OpenBLAS at its first call, so installing that later needs no new build.
find_library(OPENBLAS_LIBRARY libopenblas.so.0 NO_CACHE)
if(NOT OPENBLAS_LIBRARY)
  leave_out("matmul" "libopenblas0")
endif()

find_package(MPI QUIET COMPONENTS C)
if(MPI_FOUND)
  add_optional_module(binwise_mpi mpi/collective.h mpi/collective.c)
  target_link_libraries(binwise_mpi PRIVATE MPI::MPI_C)
else()
  leave_out("binwise.mpi" "libopenmpi-dev")
endif()
