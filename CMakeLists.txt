cmake_minimum_required(VERSION 3.19)
project(nnweld VERSION 0.1.0 LANGUAGES C)

option(NNWELD_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(NNWELD_FUZZ "Also instrument for libFuzzer, which needs Clang" OFF)
option(NNWELD_WERROR "Treat warnings as errors" OFF)
option(NNWELD_TESTS "Build the C tests, which need cmocka" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O2)
endif()
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla)
if(NNWELD_WERROR)
  add_compile_options(-Werror)
endif()
if(NNWELD_SANITIZE)
  # Optimizing the instrumented vector kernels any further takes minutes.
  add_compile_options(-Og -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
  add_compile_definitions(NW_SANITIZED)
endif()
if(NNWELD_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
add_compile_definitions(NW_VERSION="${PROJECT_VERSION}")
include_directories(include src)
add_compile_options(-fvisibility=hidden)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER library_sources EXCLUDE REGEX "/src/emit/c/runner/main\\.c$")

# OpenCL needs only its headers. Without them all else builds, and that back end says what it lacks.
include(CheckIncludeFile)
if(NOT HAS_OPENCL)
  unset(HAS_OPENCL CACHE) # They may have been installed since.
endif()
check_include_file(CL/cl.h HAS_OPENCL)
if(HAS_OPENCL)
  list(FILTER library_sources EXCLUDE REGEX "/opencl/absent\\.c$")
else()
  message(STATUS "Building without OpenCL, which needs opencl-c-headers")
  list(FILTER library_sources EXCLUDE REGEX "/src/backend/opencl/device/")
endif()

# Generated code and the report's page are copied from these, and OpenCL's kernels are built from
# them, so the library holds their text.
file(GLOB_RECURSE embedded CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src src/kernel/*.h
     src/backend/acl/cxx/*.hpp src/backend/opencl/kernels/* src/emit/report/page/*
     src/emit/c/runner/*)
list(REMOVE_ITEM embedded kernel/list.h emit/c/runner/stand_in.h)
list(TRANSFORM embedded PREPEND ${PROJECT_SOURCE_DIR}/src/ OUTPUT_VARIABLE embedded_paths)
add_custom_command(
  OUTPUT embedded_files.c
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}/src "-DFILES=${embedded}"
          -DOUTPUT=embedded_files.c -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS cmake/embed.cmake ${embedded_paths}
  VERBATIM)
# Nothing links this: it is built so that the compiler and the linter check it.
add_library(runner OBJECT src/emit/c/runner/main.c)

list(FILTER library_sources EXCLUDE REGEX "/runtime/cpu/table\\.c$")
# With its inner names, for the command and the tests.
add_library(library STATIC ${library_sources} embedded_files.c)
set_target_properties(library PROPERTIES OUTPUT_NAME nnweld_internal)
find_package(Threads REQUIRED)
target_link_libraries(library PUBLIC m Threads::Threads ${CMAKE_DL_LIBS})

# For the library's size. Nothing unwinds through it, and -g still gives debuggers their frames.
if(NOT NNWELD_SANITIZE AND NOT CMAKE_BUILD_TYPE STREQUAL Debug)
  set(for_size -Os)
  set(no_unwinding -fno-asynchronous-unwind-tables -fno-unwind-tables)
  target_compile_options(library PRIVATE ${no_unwinding} -ffunction-sections -fdata-sections)
  set(cold_sources ${library_sources})
  list(FILTER cold_sources INCLUDE REGEX "/src/(backend|driver|emit|format|graph|import|library|lower|pass|program)/")
  set_source_files_properties(${cold_sources} PROPERTIES COMPILE_OPTIONS ${for_size})
endif()

# A variant has only the kernels that it does better than its base.
function(add_vector_layer isa)
  cmake_parse_arguments(layer NO_INTEGERS VARIANT_OF "" ${ARGN})
  set(base ${isa})
  set(kernels NW_VECTOR_KERNELS)
  set(integers NW_INTEGER_LAYER="kernel/simd/integer/${isa}.h")
  if(layer_NO_INTEGERS)
    set(kernels NW_BASIC_KERNELS)
    set(integers "")
  elseif(layer_VARIANT_OF)
    set(base ${layer_VARIANT_OF})
    set(kernels NW_DOT_KERNELS)
  endif()
  add_library(kernels_${isa} OBJECT src/runtime/cpu/table.c)
  target_compile_options(kernels_${isa} PRIVATE ${no_unwinding} ${layer_UNPARSED_ARGUMENTS})
  target_compile_definitions(kernels_${isa} PRIVATE
    NW_VECTOR_LAYER="kernel/simd/${base}.h" ${integers}
    NW_KERNEL_TABLE=nw_${isa}_kernels NW_TABLE_KERNELS=${kernels})
  if(NNWELD_FUZZ) # Instrumenting and optimizing these takes minutes.
    target_compile_options(kernels_${isa} PRIVATE -O0 -fno-sanitize=all)
  endif()
  target_sources(library PRIVATE $<TARGET_OBJECTS:kernels_${isa}>)
endfunction()
add_vector_layer(portable NO_INTEGERS)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Only --target portable runs that layer here. Of SSE2's masked tails, GCC would make many copies.
  target_compile_options(kernels_portable PRIVATE ${for_size})
  add_vector_layer(sse2)
  if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    target_compile_options(kernels_sse2 PRIVATE
      -fno-thread-jumps -fno-tree-pre -freorder-blocks-algorithm=simple)
    set_target_properties(kernels_sse2 PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # Clang lacks those.
  endif()
  add_vector_layer(avx2 -mavx2 -mfma)
  add_vector_layer(avx512 -mavx512bw -mavx512vl)
  add_vector_layer(avx512vnni -mavx512bw -mavx512vl -mavx512vnni VARIANT_OF avx512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  add_vector_layer(aarch64)
  add_vector_layer(dotprod -march=armv8.2-a+dotprod VARIANT_OF aarch64)
  add_vector_layer(i8mm -march=armv8.2-a+dotprod+i8mm VARIANT_OF aarch64)
endif()

# Both public libraries are that one as a single object, in which only nnweld.h's names are global.
add_custom_command(
  OUTPUT nnweld.o
  COMMAND ${CMAKE_LINKER} -r --whole-archive $<TARGET_FILE:library> -o nnweld.o
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=nnweld_* nnweld.o
  DEPENDS library
  VERBATIM)
add_library(static STATIC nnweld.o)
add_library(shared SHARED nnweld.o)
add_dependencies(shared static) # Or both would make the object at once.
set_target_properties(static shared PROPERTIES OUTPUT_NAME nnweld LINKER_LANGUAGE C)
set_target_properties(shared PROPERTIES SOVERSION 1)
target_link_options(shared PRIVATE LINKER:--gc-sections,-z,pack-relative-relocs)
foreach(public static shared)
  target_link_libraries(${public} PRIVATE m Threads::Threads ${CMAKE_DL_LIBS})
endforeach()

file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS cli/*.c)
find_package(PNG 1.6.32 QUIET)
find_package(JPEG QUIET)
if(PNG_FOUND AND JPEG_FOUND)
  list(FILTER command_sources EXCLUDE REGEX "/cli/image/absent\\.c$")
  set(codecs PNG::PNG JPEG::JPEG)
else()
  message(STATUS "Building without images, which need libpng-dev and libjpeg-dev")
  list(FILTER command_sources EXCLUDE REGEX "/cli/image/codecs/")
endif()
add_executable(nnweld ${command_sources})
target_link_libraries(nnweld PRIVATE library ${codecs})
include(cmake/install.cmake)

include(cmake/python.cmake)
if(NNWELD_SANITIZE)
  # The tests start it thousands of times, and relocations would be a fifth of each start.
  target_link_options(nnweld PRIVATE -no-pie)
  include(cmake/fuzz.cmake)
endif()

if(NNWELD_TESTS)
  enable_testing()
  file(GLOB test_sources CONFIGURE_DEPENDS tests/unit/test_*.c)
  if(NOT HAS_OPENCL)
    list(FILTER test_sources EXCLUDE REGEX "/test_opencl[a-z_]*\\.c$")
  endif()
  file(GLOB test_support CONFIGURE_DEPENDS tests/unit/support/*.c)
  foreach(source ${test_sources})
    get_filename_component(test ${source} NAME_WE)
    add_executable(${test} ${source} ${test_support})
    target_link_libraries(${test} PRIVATE library cmocka)
    add_test(NAME ${test} COMMAND ${test})
    set_tests_properties(${test} PROPERTIES ENVIRONMENT NNWELD_CACHE=)
  endforeach()
  add_executable(run_repeatedly tests/programs/run_repeatedly.c)
  target_link_libraries(run_repeatedly PRIVATE shared)
  file(GLOB client_sources CONFIGURE_DEPENDS tests/programs/library/*.c)
  add_executable(library_client ${client_sources})
  target_link_libraries(library_client PRIVATE static cmocka)
  target_link_options(library_client PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=free)
endif()
