relayout_unit_test(relayout-property-tests
  HostTest.cpp
  PropertyTest.cpp
  RandomGraph.cpp
  RandomHost.cpp
  LINK RelayoutDriver)
