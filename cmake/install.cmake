# Two installations: the Lua module with its own copy of the libraries, and the C package.
include(GNUInstallDirs)

install(DIRECTORY lua/binwise DESTINATION ${BINWISE_LUA_DIR})
install(PROGRAMS lua/bin/binwise DESTINATION ${CMAKE_INSTALL_BINDIR})
foreach(library binwise binwise_rows binwise_json binwise_patterns binwise_parquet binwise_zip
        binwise_metrics binwise_mpi)
  if(TARGET ${library})
    install(PROGRAMS $<TARGET_FILE:${library}> DESTINATION ${BINWISE_LUA_LIB_DIR}/binwise)
  endif()
endforeach()

if(BINWISE_INSTALL_C)
  include(CMakePackageConfigHelpers)
  set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/binwise)
  install(TARGETS binwise EXPORT binwise INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(FILES core/include/binwise.h TYPE INCLUDE)
  install(EXPORT binwise NAMESPACE binwise:: FILE binwiseConfig.cmake DESTINATION ${package_dir})
  write_basic_package_version_file(binwiseConfigVersion.cmake COMPATIBILITY SameMinorVersion)
  install(FILES ${PROJECT_BINARY_DIR}/binwiseConfigVersion.cmake DESTINATION ${package_dir})
endif()

get_property(left_out GLOBAL PROPERTY BINWISE_LEFT_OUT)
if(left_out)
  install(CODE "message(\"\nbinwise was built without these optional parts. To add one, install its packages, \
which are named here as in Debian, and build binwise again.${left_out}\n\")")
endif()
