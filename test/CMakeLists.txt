add_subdirectory(unit)
add_subdirectory(cuda)
add_subdirectory(property)
add_subdirectory(fuzz EXCLUDE_FROM_ALL)

set(RELAYOUT_TEST_PYTHON ${userCache}/relayout/venv/bin/python CACHE FILEPATH
    "A Python with the packages in tools/devtool/requirements.txt")

find_program(RELAYOUT_LIT lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit COMMAND ${RELAYOUT_LIT} -v ${CMAKE_CURRENT_BINARY_DIR})

add_test(NAME e2e
         COMMAND ${RELAYOUT_TEST_PYTHON} -m pytest --numprocesses=auto
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(e2e PROPERTIES ENVIRONMENT
                     RELAYOUT_BIN_DIR=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
