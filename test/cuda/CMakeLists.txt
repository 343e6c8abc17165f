add_library(RelayoutSimulator STATIC
  Access.cpp
  Arithmetic.cpp
  Conversion.cpp
  Launch.cpp
  Matrix.cpp
  Memory.cpp
  Parser.cpp)
# It runs whole networks, so it is optimized in every build.
target_compile_options(RelayoutSimulator PRIVATE -O2 -fno-math-errno -fvisibility=hidden
                       $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-march=x86-64-v3>)

# A program finds it as libcuda.so.1 if LD_LIBRARY_PATH names its folder.
add_library(relayout-simulated-cuda SHARED Driver.cpp)
target_link_libraries(relayout-simulated-cuda PRIVATE RelayoutSimulator)
set_target_properties(relayout-simulated-cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
find_program(RELAYOUT_PTXAS ptxas)
if(RELAYOUT_PTXAS)
  cmake_path(GET RELAYOUT_PTXAS PARENT_PATH toolkitPrograms)
  target_compile_options(relayout-simulated-cuda PRIVATE -idirafter${toolkitPrograms}/../include)
endif()

add_executable(relayout-simulator-tests SimulatorTest.cpp)
target_link_libraries(relayout-simulator-tests PRIVATE RelayoutSimulator GTest::gtest_main)
add_test(NAME relayout-simulator-tests COMMAND relayout-simulator-tests --gtest_brief=1)
