# Another project's build, which knows only the installed package.
cmake_minimum_required(VERSION 3.16)
project(consumer C)

find_package(shuffle_seal 999 CONFIG QUIET)
if(shuffle_seal_FOUND)
  message(FATAL_ERROR "the package claims a version from the future")
endif()
find_package(shuffle_seal 0.1 CONFIG REQUIRED)

add_executable(shared lengths.c)
target_link_libraries(shared PRIVATE shuffle_seal::shuffle_seal)
add_executable(static lengths.c)
target_link_libraries(static PRIVATE shuffle_seal::shuffle_seal_static)
