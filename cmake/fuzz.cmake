# The fuzzers of docs/testing.md. libFuzzer is linked by its path, so that they also build with GCC.
execute_process(COMMAND clang -print-file-name=libclang_rt.fuzzer-${CMAKE_SYSTEM_PROCESSOR}.a
                OUTPUT_VARIABLE libfuzzer OUTPUT_STRIP_TRAILING_WHITESPACE)
set(readers ${command_sources})
list(FILTER readers INCLUDE REGEX "/cli/(labels|image/(photo|absent|codecs/.*))\\.c$")

add_executable(fuzz_models EXCLUDE_FROM_ALL
               tests/fuzz/models.c tests/fuzz/bundle.c tests/fuzz/mutate.c tests/fuzz/trial.c)
add_executable(fuzz_inputs EXCLUDE_FROM_ALL tests/fuzz/inputs.c tests/fuzz/trial.c ${readers})
target_link_libraries(fuzz_models PRIVATE ${libfuzzer} library stdc++)
target_link_libraries(fuzz_inputs PRIVATE ${libfuzzer} library ${codecs} stdc++)
