# Gives a library its version and the text of its header, from which Lua takes its declarations.
function(add_identity library header)
  file(READ ${header} header_bytes HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," header_bytes ${header_bytes})
  configure_file(base/identity.c.in ${library}_identity.c @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  target_sources(${library} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${library}_identity.c)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS
     base/*.c tensor/*.c axis/*.c cell/*.c backend/*.c ops/*.c hist/*.c counting/*.c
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
target_link_libraries(binwise PRIVATE Threads::Threads m)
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

find_path(CSV_INCLUDE_DIR csv.h)
find_library(CSV_LIBRARY csv)
if(CSV_INCLUDE_DIR AND CSV_LIBRARY)
  add_library(binwise_csv MODULE io/csv_reader.c io/csv_number.c)
  add_identity(binwise_csv io/csv_reader.h)
  target_include_directories(binwise_csv PRIVATE . ${CSV_INCLUDE_DIR})
  target_link_libraries(binwise_csv PRIVATE binwise ${CSV_LIBRARY} m) # for the one thread pool
  set_target_properties(binwise_csv PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
  target_link_options(binwise_csv PRIVATE LINKER:-z,nodelete)
else()
  message(STATUS "libcsv was not found: building without the CSV reader")
endif()

find_package(LibArchive QUIET)
if(LibArchive_FOUND)
  add_library(binwise_zip MODULE io/zip_reader.c)
  add_identity(binwise_zip io/zip_reader.h)
  target_include_directories(binwise_zip PRIVATE . include)
  target_link_libraries(binwise_zip PRIVATE LibArchive::LibArchive)
  target_link_options(binwise_zip PRIVATE LINKER:-z,nodelete)
else()
  message(STATUS "libarchive was not found: building without the .npz reader")
endif()

find_package(MPI QUIET COMPONENTS C)
if(MPI_FOUND)
  add_library(binwise_mpi MODULE mpi/collective.c)
  add_identity(binwise_mpi mpi/collective.h)
  target_include_directories(binwise_mpi PRIVATE . include)
  target_link_libraries(binwise_mpi PRIVATE MPI::MPI_C)
  target_link_options(binwise_mpi PRIVATE LINKER:-z,nodelete)
else()
  message(STATUS "MPI was not found: building without binwise.mpi")
endif()
