# The Python package is its modules, with the shared library and the command beside them.

if(SKBUILD)
  install(TARGETS nnweld shared
          RUNTIME DESTINATION nnweld COMPONENT wheel
          LIBRARY DESTINATION nnweld COMPONENT wheel NAMELINK_SKIP)
  # The one on the PATH is a copy, so that it starts without Python.
  install(TARGETS nnweld DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
  return()
endif()

# The same out of links, for PYTHONPATH=build/python.
set(package ${PROJECT_BINARY_DIR}/python/nnweld)
file(GLOB modules CONFIGURE_DEPENDS python/nnweld/*.py python/nnweld/py.typed)
file(REMOVE_RECURSE ${package})
file(MAKE_DIRECTORY ${package})
foreach(path ${modules} ${PROJECT_BINARY_DIR}/nnweld ${PROJECT_BINARY_DIR}/libnnweld.so.1)
  get_filename_component(name ${path} NAME)
  file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
endforeach()
