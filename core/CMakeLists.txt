file(GLOB sources CONFIGURE_DEPENDS
     base/*.c backend/*.c tensor/*.c ops/*.c cpu/*.c cpu/count/*.c cpu/portable/*.c
     io/map_file.c io/replace_file.c)
add_library(binwise SHARED ${sources})
target_include_directories(binwise PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                           PRIVATE .)
set_source_files_properties(base/version.c PROPERTIES
                            COMPILE_DEFINITIONS BINWISE_VERSION="${PROJECT_VERSION}")
# Honours `#pragma omp simd` only: no OpenMP runtime is linked.
target_compile_options(binwise PRIVATE $<$<COMPILE_LANGUAGE:C>:-fopenmp-simd>)
# A short loop that straddles two cache lines runs at half speed.
target_compile_options(binwise PRIVATE $<$<COMPILE_LANGUAGE:C>:-falign-loops=32>)
find_package(Threads REQUIRED)
target_link_libraries(binwise PRIVATE Threads::Threads m)
# The pool's threads and Lua's finalizers can outlive a dlclose.
target_link_options(binwise PRIVATE LINKER:-z,nodelete LINKER:--as-needed)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  file(GLOB avx2_sources CONFIGURE_DEPENDS cpu/avx2/*.c)
  target_sources(binwise PRIVATE ${avx2_sources})
  set_source_files_properties(${avx2_sources} PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma;-mf16c")
  file(GLOB avx512_sources CONFIGURE_DEPENDS cpu/avx512/*.c)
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
  add_library(binwise_csv MODULE io/csv_reader.c io/csv_number.c cpu/threads.c base/version.c)
  target_include_directories(binwise_csv PRIVATE . include ${CSV_INCLUDE_DIR})
  target_link_libraries(binwise_csv PRIVATE ${CSV_LIBRARY} Threads::Threads m)
  target_link_options(binwise_csv PRIVATE LINKER:-z,nodelete)
else()
  message(STATUS "libcsv was not found: building without the CSV reader")
endif()

find_package(MPI QUIET COMPONENTS C)
if(MPI_FOUND)
  add_library(binwise_mpi MODULE mpi/collective.c base/version.c)
  target_include_directories(binwise_mpi PRIVATE include)
  target_link_libraries(binwise_mpi PRIVATE MPI::MPI_C)
  target_link_options(binwise_mpi PRIVATE LINKER:-z,nodelete)
else()
  message(STATUS "MPI was not found: building without binwise.mpi")
endif()
