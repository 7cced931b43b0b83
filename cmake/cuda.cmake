# Gives the target binwise its CUDA back end, or none. The tests link it to their stand-in for the runtime.
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/core/cuda/*.cu)
file(GLOB_RECURSE host_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/core/cuda/*.cpp)

# LuaRocks passes an empty value when none is given.
string(TOUPPER "${BINWISE_CUDA}" cuda_wanted)
if(NOT cuda_wanted MATCHES "^(AUTO|ON|OFF|)$")
  message(FATAL_ERROR "BINWISE_CUDA must be AUTO, ON or OFF, got ${BINWISE_CUDA}")
endif()

if(BINWISE_CUDA_STAND_IN)
  set(cuda_wanted ON)
endif()
if(NOT cuda_wanted STREQUAL "OFF")
  find_package(CUDAToolkit 12.1 QUIET)
  if(CUDAToolkit_FOUND AND NOT CMAKE_CUDA_COMPILER)
    set(ENV{CUDACXX} ${CUDAToolkit_NVCC_EXECUTABLE})
  endif()
  include(CheckLanguage)
  if(CUDAToolkit_FOUND)
    check_language(CUDA)
  endif()
  if(CUDAToolkit_FOUND AND CMAKE_CUDA_COMPILER)
    set(has_cuda ON)
  elseif(cuda_wanted STREQUAL "ON")
    message(FATAL_ERROR "BINWISE_CUDA is ON, but no working CUDA Toolkit 12.1 or later was found")
  endif()
endif()

if(NOT has_cuda)
  message(STATUS "Building without CUDA")
  target_sources(binwise PRIVATE ${PROJECT_SOURCE_DIR}/core/cuda/absent.c)
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES OFF CACHE STRING "OFF stands for sm_75, sm_80, sm_90 and PTX")
endif()
enable_language(CXX CUDA)

# The kernels take longest to compile, so they are started first.
get_target_property(core_sources binwise SOURCES)
# The runtime is linked statically, so that the library loads where there is no driver.
set_target_properties(binwise PROPERTIES SOURCES "${kernel_sources};${host_sources};${core_sources}"
                      CXX_STANDARD 17 CXX_EXTENSIONS OFF CXX_VISIBILITY_PRESET hidden
                      CUDA_STANDARD 17 CUDA_VISIBILITY_PRESET hidden CUDA_RUNTIME_LIBRARY Static
                      CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")
target_include_directories(binwise SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

# Compiles the sources to the PTX of one architecture, and that to the listed images. The stand-in
# runs the PTX itself, so its build has no machine code.
function(add_images sources architecture images)
  if(BINWISE_CUDA_STAND_IN)
    set(images compute_${architecture})
  endif()
  set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS
               "-gencode=arch=compute_${architecture},code=[${images}]")
endfunction()

if(NOT CMAKE_CUDA_ARCHITECTURES)
  # CUB is tuned for the architecture of its PTX. The other kernels would gain nothing from one PTX
  # for each image, which takes twice as long to build.
  set(cub_source ${PROJECT_SOURCE_DIR}/core/cuda/cub.cu)
  list(REMOVE_ITEM kernel_sources ${cub_source})
  add_images("${kernel_sources}" 75 sm_75,sm_80,sm_90,compute_75)
  add_images(${cub_source} 75 sm_75)
  add_images(${cub_source} 80 sm_80)
  add_images(${cub_source} 90 sm_90,compute_90)
endif()

# An edge must round after each operation, as on the CPU.
set(cuda_options -fmad=false --extended-lambda)
if(BINWISE_WERROR)
  list(APPEND cuda_options --Werror=all-warnings -Xcompiler=-Wall,-Werror)
endif()
if(BINWISE_CUDA_STAND_IN)
  list(APPEND cuda_options --no-compress)
  add_subdirectory(${PROJECT_SOURCE_DIR}/spec/support/cuda stand_in)
  set_target_properties(binwise PROPERTIES CUDA_RUNTIME_LIBRARY None)
  target_link_libraries(binwise PRIVATE stand_in)
endif()
target_compile_options(binwise PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options}>")
