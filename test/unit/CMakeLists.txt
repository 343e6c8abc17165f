find_package(GTest REQUIRED CONFIG GLOBAL)

# relayout_unit_test(<name> <source>... LINK <target>...) tests code that uses IR.
function(relayout_unit_test name)
  relayout_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE GTest::gmock_main)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

# This one links no MLIR, which shows that lib/ needs none.
add_executable(relayout-lib-tests
  lib/LayoutTest.cpp
  lib/LayoutTextTest.cpp
  lib/MachineTest.cpp
  lib/NpyTest.cpp
  lib/PbqpTest.cpp
  lib/PhasesTest.cpp
  lib/ResampleTest.cpp
  lib/ScheduleTest.cpp
  lib/SizeTest.cpp
  lib/TensorTest.cpp
  lib/ThreadsTest.cpp
  lib/TuningTest.cpp
  lib/WindowTest.cpp
  lib/WinogradTest.cpp)
target_link_libraries(relayout-lib-tests PRIVATE RelayoutLib RelayoutRuntime GTest::gmock_main)
target_precompile_headers(relayout-lib-tests PRIVATE
                          <absl/status/statusor.h> <gmock/gmock.h> <random>)
add_test(NAME relayout-lib-tests COMMAND relayout-lib-tests --gtest_brief=1)

relayout_unit_test(relayout-dialect-tests
  dialects/ConstantsTest.cpp
  LINK RelayoutDialect)

relayout_unit_test(relayout-driver-tests
  driver/VerifyTest.cpp
  LINK RelayoutDriver)

relayout_unit_test(relayout-pass-tests
  passes/CompileTest.cpp
  passes/OpOrderTest.cpp
  passes/PatternsTest.cpp
  passes/RecordFileTest.cpp
  LINK RelayoutCompile)

add_executable(relayout-capi-tests capi/CApiTest.c)
target_link_libraries(relayout-capi-tests PRIVATE Relayout::CApi)
add_test(NAME relayout-capi-tests COMMAND relayout-capi-tests)
