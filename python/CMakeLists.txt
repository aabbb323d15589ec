find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS binding/*.cpp)
Python_add_library(elsim_python MODULE WITH_SOABI ${sources})
target_link_libraries(elsim_python PRIVATE elsim_policies elsim_cli fmt::fmt pybind11::headers)
target_compile_definitions(elsim_python PRIVATE ELSIM_VERSION="${PROJECT_VERSION}")
set(package "${CMAKE_CURRENT_BINARY_DIR}/elsim")
set_target_properties(elsim_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}")

# These links make build/python a folder that can be put on PYTHONPATH.
file(GLOB package_files CONFIGURE_DEPENDS elsim/*.py elsim/*.pyi)
file(MAKE_DIRECTORY "${package}")
foreach(file IN LISTS package_files ITEMS "${PROJECT_SOURCE_DIR}/scenarios")
  get_filename_component(name "${file}" NAME)
  file(CREATE_LINK "${file}" "${package}/${name}" SYMBOLIC)
endforeach()

install(TARGETS elsim_python DESTINATION elsim COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/scenarios" DESTINATION elsim COMPONENT python EXCLUDE_FROM_ALL
        PATTERN results EXCLUDE)
