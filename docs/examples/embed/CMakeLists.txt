cmake_minimum_required(VERSION 3.25)
project(Embed LANGUAGES C CXX)

if(NOT TARGET Relayout::Compile)
  find_package(Relayout 0.1 REQUIRED COMPONENTS Compile)
endif()
add_executable(embed Main.cpp)
target_link_libraries(embed PRIVATE Relayout::Compile)
