relayout_unit_test(relayout-property-tests
  HostTest.cpp
  PropertyTest.cpp
  RandomGraph.cpp
  RandomHost.cpp
  RandomTypes.cpp
  LINK RelayoutDriver)
set_tests_properties(relayout-property-tests PROPERTIES ENVIRONMENT_MODIFICATION
                     LD_LIBRARY_PATH=path_list_prepend:${PROJECT_BINARY_DIR}/test/cuda)
