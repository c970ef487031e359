# Each fuzz_*.c is one libFuzzer program. The arguments are functions that it stands in for.
pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl)

function(holdfast_fuzzer name)
  add_executable(fuzz_${name} fuzz_${name}.c fuzz.c mutator.c)
  target_link_libraries(fuzz_${name} PRIVATE core)
  list(TRANSFORM ARGN PREPEND LINKER:--wrap=)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer ${ARGN})
endfunction()

holdfast_fuzzer(config)
holdfast_fuzzer(kubeconfig file_read)
holdfast_fuzzer(manifests)
holdfast_fuzzer(review skim)
holdfast_fuzzer(state)
holdfast_fuzzer(stream)
target_sources(fuzz_manifests PRIVATE scene.c)
target_sources(fuzz_state PRIVATE scene.c)
target_link_libraries(fuzz_review PRIVATE PkgConfig::YAJL)
