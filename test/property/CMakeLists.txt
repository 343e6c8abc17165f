relayout_unit_test(relayout-property-tests
  PropertyTest.cpp
  RandomGraph.cpp
  LINK RelayoutDriver)
