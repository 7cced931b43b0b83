# The stand-in, and the programs that test with it. binwise looks for NVIDIA's libraries by name,
# so the stand-in takes their names.
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
add_library(stand_in SHARED blocks.cpp devices.cpp launches.cpp memory.cpp streams.cpp)
set_target_properties(stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1 CXX_VISIBILITY_PRESET hidden)
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
file(CREATE_LINK libcuda.so.1 ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libnvidia-ml.so.1 SYMBOLIC)
target_include_directories(stand_in PUBLIC include)
target_compile_options(stand_in PRIVATE -O2 -fno-sanitize=thread)
# With this kind of search path, a real driver on LD_LIBRARY_PATH does not come first.
target_link_options(stand_in INTERFACE LINKER:--disable-new-dtags)

find_package(Threads REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
link_libraries(binwise stand_in Threads::Threads)
add_executable(planted_faults planted_faults.cpp)
add_executable(two_threads two_threads.cpp)

# For scripts/test-gpu to try itself out with.
set(benchmark ${PROJECT_SOURCE_DIR}/bench/gpu/beside_cub.cu)
set_source_files_properties(${benchmark} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS -xc++)
add_executable(beside_cub EXCLUDE_FROM_ALL ${benchmark})
