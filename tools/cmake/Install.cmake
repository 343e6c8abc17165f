# The libraries are named Relayout::<part>, in a build tree and once installed.
set(parts Headers Upstream Lib Dialect Interpreter Passes KernelDialect Kernels X86 Gpu CApi)
set(programs relayout-opt relayout-lsp-server)
if(RELAYOUT_BUILD_ONNX)
  list(APPEND parts Onnx)
endif()
if(RELAYOUT_BUILD_COMPILE)
  list(APPEND parts Compile Runtime)
endif()
if(TARGET relayout)
  list(APPEND programs relayout)
endif()
foreach(part IN LISTS parts)
  add_library(Relayout::${part} ALIAS Relayout${part})
  set_target_properties(Relayout${part} PROPERTIES EXPORT_NAME ${part})
  install(TARGETS Relayout${part} EXPORT RelayoutTargets)
endforeach()
install(TARGETS ${programs})
set(modules RelayoutPlugin)
if(TARGET RelayoutProvider)
  list(APPEND modules RelayoutProvider)
endif()
install(TARGETS ${modules} DESTINATION ${CMAKE_INSTALL_LIBDIR})

# What `cmake --install` needs to have been built. The tests are not among it.
list(TRANSFORM parts PREPEND Relayout OUTPUT_VARIABLE libraries)
add_custom_target(relayout-installable)
add_dependencies(relayout-installable ${libraries} ${programs} ${modules})
if(TARGET relayout-link)
  add_dependencies(relayout-installable relayout-link RelayoutChecksum)
endif()

install(DIRECTORY include/ ${PROJECT_BINARY_DIR}/include/ TYPE INCLUDE
        FILES_MATCHING PATTERN *.h PATTERN *.h.inc PATTERN *.td
        PATTERN CMakeFiles EXCLUDE)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

include(CMakePackageConfigHelpers)
set(packageFolder ${CMAKE_INSTALL_LIBDIR}/cmake/Relayout)
configure_package_config_file(tools/cmake/RelayoutConfig.cmake.in RelayoutConfig.cmake
                              INSTALL_DESTINATION ${packageFolder})
write_basic_package_version_file(RelayoutConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(EXPORT RelayoutTargets NAMESPACE Relayout:: DESTINATION ${packageFolder})
install(FILES ${PROJECT_BINARY_DIR}/RelayoutConfig.cmake
              ${PROJECT_BINARY_DIR}/RelayoutConfigVersion.cmake
        DESTINATION ${packageFolder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Relayout developers")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY
      "MLIR passes that optimize the layouts of convolutional networks")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # Beyond what the programs load: what linking a model and find_package need.
  string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS
         "gcc | clang-22" libc6-dev libabsl-dev libmlir-22-dev
         libonnx-dev libprotobuf-dev llvm-22-dev mlir-22-tools)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS ocl-icd-libopencl1)
  include(CPack)
endif()
