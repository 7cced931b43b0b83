cmake_minimum_required(VERSION 3.24)
# lua/binwise/native.lua has the version too, and refuses libraries of any other.
project(binwise VERSION 0.5.0 LANGUAGES C DESCRIPTION "Exact, fast histograms for LuaJIT and C")

set(BINWISE_CUDA AUTO CACHE STRING "Build the CUDA back end: AUTO, ON or OFF")
set_property(CACHE BINWISE_CUDA PROPERTY STRINGS AUTO ON OFF)
option(BINWISE_WERROR "Treat warnings as errors" OFF)
option(BINWISE_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(BINWISE_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)
option(BINWISE_CUDA_STAND_IN "For tests: interpret the CUDA kernels on the CPU. Installs nothing." OFF)
option(BINWISE_OPTIONAL_PARTS "Build the readers of files, the metrics and MPI, if their libraries are found" ON)
option(BINWISE_INSTALL_C "Install the C library, its header and its CMake package" ON)
set(BINWISE_LUA_DIR share/lua/5.1 CACHE STRING "Where Lua modules are installed")
set(BINWISE_LUA_LIB_DIR lib/lua/5.1 CACHE STRING "Where their libraries are installed")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Callbacks and back-end entries share signatures, so some of them ignore a parameter.
set(host_options -Wall -Wextra -Wshadow -Wno-unused-parameter)
# An edge must round after each operation. The other two only let loops vectorise.
list(APPEND host_options -ffp-contract=off -fno-math-errno -fno-trapping-math)
if(BINWISE_WERROR)
  list(APPEND host_options -Werror)
endif()
if(BINWISE_SANITIZE)
  list(APPEND host_options -fsanitize=address,undefined,float-cast-overflow
       -fno-sanitize-recover=all -fno-omit-frame-pointer -O1 -g1)
  add_link_options(-fsanitize=address,undefined)
endif()
if(BINWISE_SANITIZE_THREADS)
  list(APPEND host_options -fsanitize=thread -O1 -g1)
  add_link_options(-fsanitize=thread)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${host_options}>")
# The headers then declare only POSIX, so a call that belongs in core/os/ fails to compile elsewhere.
add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_XOPEN_SOURCE=700>)

# The build folder is laid out as an installation is, so that Lua can run from either.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/lua/5.1/binwise)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/lua/5.1)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/lua/binwise ${PROJECT_BINARY_DIR}/share/lua/5.1/binwise
     SYMBOLIC)
configure_file(lua/bin/binwise bin/binwise COPYONLY)

add_subdirectory(core)
if(BINWISE_CUDA_STAND_IN)
  set(CMAKE_SKIP_INSTALL_RULES ON)
else()
  include(cmake/install.cmake)
endif()
