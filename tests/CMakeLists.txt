find_package(Catch2 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(elsim_tests ${sources})
set_target_properties(elsim_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 10)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
configure_file(.clang-tidy . COPYONLY) # clang-tidy looks for it beside the unity sources
target_include_directories(elsim_tests PRIVATE .)
target_compile_definitions(elsim_tests PRIVATE ELSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# -O0 halves the build time and costs little, because the tests spend their time in the library.
target_compile_options(elsim_tests PRIVATE -O0)
target_link_libraries(elsim_tests PRIVATE elsim_policies elsim_cli Catch2::Catch2 fmt::fmt nlohmann_json::nlohmann_json)
