# Gives a library its version and the text of its header, from which Lua takes its declarations.
function(add_identity library header)
  file(READ ${header} header_bytes HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," header_bytes ${header_bytes})
  configure_file(base/identity.c.in ${library}_identity.c @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  target_sources(${library} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${library}_identity.c)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS
     base/*.c tensor/*.c axis/*.c cell/*.c backend/*.c ops/*.c expr/*.c hist/*.c counting/*.c
     cpu/*.c cpu/count/*.c cpu/sort/*.c cpu/isa/portable/*.c io/map_file.c io/replace_file.c)
add_library(binwise SHARED ${sources})
target_include_directories(binwise PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                           PRIVATE .)
add_identity(binwise include/binwise.h)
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
target_link_libraries(binwise PRIVATE ${SLEEF_LIBRARY} Threads::Threads m)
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

# A part that needs another library is a library of its own, which Lua loads at first use.
function(add_optional_module library header)
  add_library(${library} MODULE ${ARGN})
  add_identity(${library} ${header})
  target_include_directories(${library} PRIVATE . include)
  target_link_options(${library} PRIVATE LINKER:-z,nodelete)
endfunction()

# Two of them convert numbers with C++'s <charconv>.
include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
  enable_language(CXX)
endif()
set(cxx_module_properties BUILD_RPATH_USE_ORIGIN ON CXX_STANDARD 17 CXX_EXTENSIONS OFF
    CXX_VISIBILITY_PRESET hidden)

find_path(CSV_INCLUDE_DIR csv.h)
find_library(CSV_LIBRARY csv)
if(CSV_INCLUDE_DIR AND CSV_LIBRARY AND CMAKE_CXX_COMPILER)
  file(GLOB csv_sources CONFIGURE_DEPENDS io/csv/*.c io/csv/*.cpp)
  add_optional_module(binwise_csv io/csv/reader.h ${csv_sources})
  target_include_directories(binwise_csv PRIVATE ${CSV_INCLUDE_DIR})
  target_link_libraries(binwise_csv PRIVATE binwise ${CSV_LIBRARY} m)
  set_target_properties(binwise_csv PROPERTIES ${cxx_module_properties})
else()
  message(STATUS "libcsv or a C++ compiler was not found: building without the CSV reader")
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
  message(STATUS "libzip, zlib, libbz2, liblzma or libzstd was not found: building without .npz and compressed files")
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
  target_link_options(binwise_metrics PRIVATE LINKER:-Bsymbolic-functions)
  set_target_properties(binwise_metrics PROPERTIES ${cxx_module_properties})
else()
  message(STATUS "protobuf-c, protoc-c or a C++ compiler was not found: building without binwise.metrics")
endif()

find_package(MPI QUIET COMPONENTS C)
if(MPI_FOUND)
  add_optional_module(binwise_mpi mpi/collective.h mpi/collective.c)
  target_link_libraries(binwise_mpi PRIVATE MPI::MPI_C)
else()
  message(STATUS "MPI was not found: building without binwise.mpi")
endif()
