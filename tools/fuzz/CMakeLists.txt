# The fuzzers are a separate project, because they need all of elsim built with clang and the sanitizers.
# See scripts/fuzz.
cmake_minimum_required(VERSION 3.22)
project(elsim_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(sanitizers address,undefined,float-cast-overflow)
add_compile_options(-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fsanitize=${sanitizers},fuzzer-no-link
                    -fno-sanitize-recover=all)
add_link_options(-fsanitize=${sanitizers},fuzzer)
set(CMAKE_BUILD_TYPE None)
add_subdirectory(../.. elsim EXCLUDE_FROM_ALL)

foreach(reader scenario config table trace launch history)
  add_executable(fuzz_${reader} ${reader}.cpp)
  target_link_libraries(fuzz_${reader} PRIVATE elsim_policies)
endforeach()
