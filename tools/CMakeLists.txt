add_subdirectory(driver)
add_subdirectory(relayout)
add_subdirectory(relayout-opt)
