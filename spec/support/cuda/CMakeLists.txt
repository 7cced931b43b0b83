# The stand-in, and the programs that test with it. binwise looks for NVIDIA's libraries by name,
# so the stand-in takes their names.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
file(GLOB interpreter CONFIGURE_DEPENDS ptx/*.cpp)
add_library(stand_in SHARED blas.cpp devices.cpp kernels.cpp launches.cpp memory.cpp streams.cpp ${interpreter})
set_target_properties(stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
foreach(name libnvidia-ml.so.1 libcublas.so.${CUDAToolkit_VERSION_MAJOR})
  file(CREATE_LINK libcuda.so.1 ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${name} SYMBOLIC)
endforeach()
target_include_directories(stand_in SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
# The interpreter runs where it is built, and works on a warp's registers with vectors.
target_compile_options(stand_in PRIVATE -march=native -frounding-math -fno-semantic-interposition)
# With this kind of search path, a real driver on LD_LIBRARY_PATH does not come first.
target_link_options(stand_in INTERFACE LINKER:--disable-new-dtags)

find_package(Threads REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
link_libraries(binwise stand_in Threads::Threads)
add_executable(two_threads two_threads.cpp)
add_executable(planted_faults planted_faults.cu)
# For scripts/test-gpu to try itself out with.
add_executable(beside_cub EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/bench/gpu/beside_cub.cu)
foreach(program planted_faults beside_cub)
  target_compile_options(${program} PRIVATE --no-compress -gencode=arch=compute_75,code=compute_75)
  set_target_properties(${program} PROPERTIES CUDA_ARCHITECTURES OFF)
endforeach()
