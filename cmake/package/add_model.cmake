# nnweld_add_model(<target> <model> [<option>...]) builds a model into a target.
#
# Which files `nnweld compile` writes depends on the model, but a build must know its sources before
# it starts. So the target gets a fixed number of units, and units.cmake has them include whatever
# was written.

# The compiler knows the processor better than a toolchain file's name for it does.
function(_nnweld_default_target result)
  try_compile(_nnweld_probe "${CMAKE_CURRENT_BINARY_DIR}/nnweld/probe"
              "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/probe.c" OUTPUT_VARIABLE printed)
  unset(_nnweld_probe CACHE)
  if(NOT printed MATCHES "nnweld_target=([a-z0-9-]+)")
    message(FATAL_ERROR "nnweld_add_model cannot tell the processor; give a TARGET.\n${printed}")
  endif()
  set(best ${CMAKE_MATCH_1})
  string(REPLACE "_" "-" host "${CMAKE_HOST_SYSTEM_PROCESSOR}")
  if(NOT CMAKE_CROSSCOMPILING AND "${best}" STREQUAL "${host}")
    set(best native)
  endif()
  set(${result} ${best} PARENT_SCOPE)
endfunction()

function(_nnweld_default_name result model)
  get_filename_component(name "${model}" NAME_WLE)
  string(TOLOWER "${name}" name)
  string(REGEX MATCHALL "[a-z0-9]+" words "${name}")
  if(NOT words MATCHES "^[a-z]")
    list(PREPEND words model)
  endif()
  list(JOIN words "_" name)
  set(${result} ${name} PARENT_SCOPE)
endfunction()

# Sets model_KEYWORD for each keyword, and `options` to the command's words for them all.
macro(_nnweld_read_keywords)
  set(flags MAIN NO_WINOGRAD O0)
  set(singles NAME TARGET WEIGHTS PARAMS THREADS OPTIMIZE MAX_MEMORY BACKEND)
  set(lists SHAPE DIM CONST OUTPUT STATE PLACE)
  cmake_parse_arguments(PARSE_ARGV 2 model "${flags}" "${singles}" "${lists}")
  if(DEFINED model_UNPARSED_ARGUMENTS OR DEFINED model_KEYWORDS_MISSING_VALUES)
    string(JOIN " " wrong ${model_UNPARSED_ARGUMENTS} ${model_KEYWORDS_MISSING_VALUES})
    string(JOIN " " known ${flags} ${singles} ${lists})
    message(FATAL_ERROR "nnweld_add_model does not understand '${wrong}'. "
                        "Its keywords are ${known}.")
  endif()
  if(NOT DEFINED model_NAME)
    _nnweld_default_name(model_NAME "${model}")
  endif()
  if(NOT DEFINED model_TARGET)
    _nnweld_default_target(model_TARGET)
  elseif(CMAKE_CROSSCOMPILING AND "${model_TARGET}" STREQUAL "native")
    message(FATAL_ERROR "nnweld_add_model: TARGET native is the host; name another, or none.")
  endif()

  set(options "")
  foreach(keyword IN LISTS flags singles lists)
    string(REPLACE "_" "-" option "--${keyword}")
    string(TOLOWER ${option} option)
    string(REPLACE "--o0" "-O0" option ${option})
    if(keyword IN_LIST flags)
      if(model_${keyword})
        list(APPEND options ${option})
      endif()
      continue()
    endif()
    foreach(value IN LISTS model_${keyword})
      if("${keyword}" STREQUAL "PARAMS")
        get_filename_component(value "${value}" ABSOLUTE)
      elseif("${keyword}" STREQUAL "CONST" AND value MATCHES "^([^=]*=)(.+)")
        get_filename_component(file "${CMAKE_MATCH_2}" ABSOLUTE)
        set(value "${CMAKE_MATCH_1}${file}")
      endif()
      list(APPEND options "${option}=${value}")
    endforeach()
  endforeach()
endmacro()

# Through properties, since the project may use either signature of target_link_libraries().
function(_nnweld_link target)
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${ARGN})
  list(TRANSFORM ARGN REPLACE ".+" "$<LINK_ONLY:\\0>" OUTPUT_VARIABLE for_users)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${for_users})
endfunction()

function(nnweld_add_model target model)
  get_property(command GLOBAL PROPERTY _nnweld_command)
  if(NOT command)
    message(FATAL_ERROR "No nnweld was found that runs on this host; set NNWELD_COMMAND to one.")
  elseif(NOT CMAKE_C_COMPILER)
    message(FATAL_ERROR "Generated code is C; set CMAKE_C_COMPILER for this cross build.")
  endif()
  get_filename_component(model "${model}" ABSOLUTE)
  _nnweld_read_keywords()
  set(step nnweld-${target}-${model_NAME})
  if(NOT model_NAME MATCHES "^[A-Za-z][A-Za-z0-9_]*$")
    message(FATAL_ERROR "nnweld_add_model: the NAME '${model_NAME}' is not an identifier.")
  elseif(TARGET ${step})
    message(FATAL_ERROR "${target} already has a model called ${model_NAME}; give another NAME.")
  endif()
  message(STATUS "nnweld: ${model_NAME} in ${target}, for the target ${model_TARGET}")

  set(extension c)
  set(libraries m)
  if(model_TARGET MATCHES "^acl-")
    set(extension cpp)
    set(model_WEIGHTS file)
    set(libraries "") # Which of ACL's there are depends on its release.
    target_compile_features(${target} PRIVATE cxx_std_17)
  elseif(model_THREADS GREATER 1)
    target_compile_features(${target} PRIVATE c_std_11)
    if(UNIX)
      list(APPEND libraries -pthread)
    endif()
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/nnweld/${target}/${model_NAME}")
  set(units "")
  foreach(index RANGE 7) # The interface, four instruction sets, threads, main and weights.
    list(APPEND units "${folder}/units/${model_NAME}_${index}.${extension}")
  endforeach()
  set(weights "")
  if("${model_WEIGHTS}" STREQUAL "file")
    set(weights "${folder}/${model_NAME}.weights")
  endif()
  set(${model_NAME}_WEIGHTS_FILE "${weights}" PARENT_SCOPE)

  set(outputs "${folder}/${model_NAME}.h" ${units} ${weights})
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/units.cmake")
  # CMake's Makefiles add each depfile to the earlier ones that they keep here. A file that the
  # model no longer has would then make every build compile it.
  set(kept "CMakeFiles/${step}.dir/compiler_depend.internal"
           "CMakeFiles/${target}.dir/compiler_depend.internal")
  add_custom_command(
    OUTPUT ${outputs}
    COMMAND "${command}" compile "${model}" -o "${folder}" --depfile "${folder}.d" ${options}
    COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${folder}" -DNAME=${model_NAME} "-DUNITS=${units}"
            -P "${script}"
    COMMAND "${CMAKE_COMMAND}" -E rm -f ${kept}
    DEPENDS "${model}" "${command}" "${script}"
    DEPFILE "${folder}.d"
    COMMENT "Compiling the model ${model_NAME}"
    VERBATIM)
  # A rule is seen only in its own directory, and the target may be in another.
  add_custom_target(${step} DEPENDS ${outputs})
  add_dependencies(${target} ${step})

  # The kernels rely on infinities and NaN, and are many times slower unoptimized.
  set(code_flags -fno-fast-math "$<$<OR:$<CONFIG:>,$<CONFIG:Debug>>:-O2>")
  if(NOT CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
    set(code_flags "")
  endif()
  set_source_files_properties(${units} TARGET_DIRECTORY ${target} PROPERTIES
    GENERATED ON COMPILE_OPTIONS "${code_flags}"
    SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
  target_sources(${target} PRIVATE ${units})
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  _nnweld_link(${target} ${libraries})
endfunction()
