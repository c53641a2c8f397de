# What `make install` installs. Each file finds the others by a relative path, so the tree can move.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(staging ${PROJECT_BINARY_DIR}/package)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/nnweld)
set(share_dir ${CMAKE_INSTALL_DATADIR})
set(man_dir ${CMAKE_INSTALL_MANDIR})
set(component Unspecified)
file(RELATIVE_PATH bin_from_package ${CMAKE_INSTALL_FULL_LIBDIR}/cmake/nnweld
     ${CMAKE_INSTALL_FULL_BINDIR})

if(SKBUILD)
  # pip puts a wheel's data beside its bin, where CMake, man and bash look by way of the PATH.
  set(share_dir ${SKBUILD_DATA_DIR}/share)
  set(package_dir ${share_dir}/cmake/nnweld)
  set(man_dir ${share_dir}/man)
  set(component wheel)
  set(bin_from_package ../../../bin)
else()
  install(TARGETS nnweld)
  install(FILES include/nnweld.h TYPE INCLUDE)
  set_target_properties(shared PROPERTIES EXPORT_NAME nnweld)
  install(TARGETS static shared EXPORT libraries INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT libraries NAMESPACE nnweld:: FILE nnweldLibraries.cmake DESTINATION ${package_dir})

  file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/package/nnweld.pc.in ${staging}/nnweld.pc @ONLY)
  install(FILES ${staging}/nnweld.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()

configure_file(cmake/package/nnweldConfig.cmake.in ${staging}/nnweldConfig.cmake @ONLY)
# A project for another processor finds the package too, for the sake of the command.
write_basic_package_version_file(${staging}/nnweldConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES ${staging}/nnweldConfig.cmake ${staging}/nnweldConfigVersion.cmake
              cmake/package/add_model.cmake cmake/package/units.cmake cmake/package/probe.c
        DESTINATION ${package_dir} COMPONENT ${component})

# Installs what the command prints for the other arguments.
function(install_printed folder name)
  add_custom_command(TARGET nnweld POST_BUILD COMMAND nnweld ${ARGN} > package/${name} VERBATIM)
  install(FILES ${staging}/${name} DESTINATION ${folder} COMPONENT ${component})
endfunction()
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  install_printed(${man_dir}/man1 nnweld.1 man)
  install_printed(${share_dir}/bash-completion/completions nnweld completion bash)
  install_printed(${share_dir}/zsh/site-functions _nnweld completion zsh)
  install_printed(${share_dir}/fish/vendor_completions.d nnweld.fish completion fish)
endif()
