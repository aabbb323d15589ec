# elsim_layer(<name> <folder> [OBJECTS] [USES layers...] [LIBRARIES others...])
#
# Builds a folder as the library elsim_<name>, which is an archive or, with OBJECTS, a set of object files. Its
# include directory holds only a symlink to that folder, so including a header from a layer that is not among
# its dependencies fails to compile.
function(elsim_layer name folder)
  cmake_parse_arguments(LAYER "OBJECTS" "" "USES;LIBRARIES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  if(LAYER_OBJECTS)
    add_library(elsim_${name} OBJECT ${sources})
  else()
    add_library(elsim_${name} STATIC ${sources})
  endif()

  set(root "${PROJECT_BINARY_DIR}/layers/${name}")
  get_filename_component(parent "${root}/${folder}" DIRECTORY)
  file(MAKE_DIRECTORY "${parent}")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${root}/${folder}" SYMBOLIC)
  target_include_directories(elsim_${name} PUBLIC "${root}")

  list(TRANSFORM LAYER_USES PREPEND elsim_)
  target_link_libraries(elsim_${name} PUBLIC ${LAYER_USES} PRIVATE fmt::fmt ${LAYER_LIBRARIES})
endfunction()
