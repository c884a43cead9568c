# kiln_layer(<folder> [EXCEPT <source>...] [USES ...] [PRIVATE ...])
#
# Makes a library of the sources in one folder: host/core becomes kiln_host_core. Its include path holds
# a link to that folder alone, so a file can include only its own layer and those that it USES.
function(kiln_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 LAYER "" "" "EXCEPT;USES;PRIVATE")
  string(REPLACE "/" "_" target "kiln/${folder}")
  set(include_root "${PROJECT_BINARY_DIR}/include/${target}")
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY "${include_root}/${parent}")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${include_root}/${folder}" SYMBOLIC)

  set(directory "${PROJECT_SOURCE_DIR}/${folder}")
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${directory}" "${directory}/*.cpp" "${directory}/*.cu")
  list(REMOVE_ITEM sources ${LAYER_EXCEPT} "")
  list(TRANSFORM sources PREPEND "${directory}/")
  if(sources)
    add_library(${target} STATIC ${sources})
    target_include_directories(${target} PUBLIC "${include_root}")
    target_link_libraries(${target} PUBLIC ${LAYER_USES} PRIVATE ${LAYER_PRIVATE})
  else()
    add_library(${target} INTERFACE)
    target_include_directories(${target} INTERFACE "${include_root}")
    target_link_libraries(${target} INTERFACE ${LAYER_USES})
  endif()
endfunction()

# kiln_embed(<target> <file> <name>)
#
# Lets the target's sources write `#include "<name>"` where they want the file as a string literal.
function(kiln_embed target file name)
  file(READ "${file}" text)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/embedded")
  file(CONFIGURE OUTPUT "${folder}/${name}" CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
