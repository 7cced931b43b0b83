cmake_minimum_required(VERSION 3.24)
project(examples C)

find_package(binwise REQUIRED)
foreach(example composed groups latencies percentile)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE binwise::binwise)
endforeach()
