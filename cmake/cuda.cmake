# Gives the target binwise its CUDA back end: the real one, the tests' stand-in, or none.
file(GLOB cuda_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/core/cuda/*.cu)

# LuaRocks passes an empty value when none is given.
string(TOUPPER "${BINWISE_CUDA}" cuda_wanted)
if(NOT cuda_wanted MATCHES "^(AUTO|ON|OFF|)$")
  message(FATAL_ERROR "BINWISE_CUDA must be AUTO, ON or OFF, got ${BINWISE_CUDA}")
endif()

if(NOT cuda_wanted STREQUAL "OFF" AND NOT BINWISE_CUDA_STAND_IN)
  # Kernel parameters over 4 KB need 12.1.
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

if(BINWISE_CUDA_STAND_IN)
  enable_language(CXX)
  set(stand_in ${PROJECT_SOURCE_DIR}/spec/support/cuda)
  file(GLOB stand_in_sources CONFIGURE_DEPENDS ${stand_in}/*.cpp)
  set_source_files_properties(${cuda_sources} TARGET_DIRECTORY binwise PROPERTIES LANGUAGE CXX
                              COMPILE_OPTIONS "-xc++;-O1;-Wno-unknown-pragmas;-fno-strict-aliasing")
  target_sources(binwise PRIVATE ${cuda_sources} ${stand_in_sources})
  target_include_directories(binwise PRIVATE $<$<COMPILE_LANGUAGE:CXX>:${stand_in}>)
  set_target_properties(binwise PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF
                        CXX_VISIBILITY_PRESET hidden)
elseif(has_cuda)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES "80-real;90" CACHE STRING "Machine code for both, and PTX for 90")
  endif()
  enable_language(CUDA)
  target_sources(binwise PRIVATE ${cuda_sources})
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
