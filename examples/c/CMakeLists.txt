cmake_minimum_required(VERSION 3.24)
project(latencies C)

find_package(binwise REQUIRED)
add_executable(latencies latencies.c)
target_link_libraries(latencies PRIVATE binwise::binwise)
