# Gives the target binwise its CUDA back end: the real one, the tests' stand-in, or none.
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/core/cuda/*.cu)
file(GLOB_RECURSE host_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/core/cuda/*.cpp)

# LuaRocks passes an empty value when none is given.
string(TOUPPER "${BINWISE_CUDA}" cuda_wanted)
if(NOT cuda_wanted MATCHES "^(AUTO|ON|OFF|)$")
  message(FATAL_ERROR "BINWISE_CUDA must be AUTO, ON or OFF, got ${BINWISE_CUDA}")
endif()

if(NOT cuda_wanted STREQUAL "OFF" AND NOT BINWISE_CUDA_STAND_IN)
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

if(BINWISE_CUDA_STAND_IN OR has_cuda)
  enable_language(CXX)
  # The kernels take longest to compile, so they are started first.
  get_target_property(core_sources binwise SOURCES)
  set_target_properties(binwise PROPERTIES SOURCES "${kernel_sources};${host_sources};${core_sources}"
                        CXX_STANDARD 17 CXX_EXTENSIONS OFF CXX_VISIBILITY_PRESET hidden)
  target_link_libraries(binwise PRIVATE ${CMAKE_DL_LIBS})
endif()

if(BINWISE_CUDA_STAND_IN)
  add_subdirectory(${PROJECT_SOURCE_DIR}/spec/support/cuda stand_in)
  set_source_files_properties(${kernel_sources} PROPERTIES LANGUAGE CXX
                              COMPILE_OPTIONS "-xc++;-O1;-Wno-unknown-pragmas;-fno-strict-aliasing")
  target_link_libraries(binwise PRIVATE stand_in)
elseif(has_cuda)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES OFF CACHE STRING "OFF stands for sm_75, sm_80, sm_90 and PTX")
  endif()
  enable_language(CUDA)
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    # All three images come from one PTX, which takes half the time of one PTX for each. Only the
    # scatter has an instruction to gain from a later one.
    set_source_files_properties(${kernel_sources} PROPERTIES COMPILE_OPTIONS
                                "-gencode=arch=compute_75,code=[sm_75,sm_80,sm_90,compute_75]")
    set_source_files_properties(cuda/scatter.cu PROPERTIES COMPILE_OPTIONS
        "-gencode=arch=compute_75,code=[sm_75,sm_80];-gencode=arch=compute_90,code=[sm_90,compute_90]")
  endif()
  set_source_files_properties(${host_sources} PROPERTIES INCLUDE_DIRECTORIES
                              "${CUDAToolkit_INCLUDE_DIRS}")
  # The runtime is linked statically, so that the library loads where there is no driver.
  set_target_properties(binwise PROPERTIES CUDA_STANDARD 17 CUDA_VISIBILITY_PRESET hidden
                        CUDA_RUNTIME_LIBRARY Static CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")
  # An edge must round after each operation, as on the CPU.
  set(cuda_options -fmad=false --extended-lambda)
  if(BINWISE_WERROR)
    list(APPEND cuda_options --Werror=all-warnings -Xcompiler=-Wall,-Werror)
  endif()
  target_compile_options(binwise PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options}>")
else()
  message(STATUS "Building without CUDA")
  target_sources(binwise PRIVATE ${PROJECT_SOURCE_DIR}/core/cuda/absent.c)
endif()
