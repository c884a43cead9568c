find_package(Catch2 REQUIRED)

file(GLOB_RECURSE unit_tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(kiln-unit-tests support/main.cpp ${unit_tests})
target_include_directories(kiln-unit-tests PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(kiln-unit-tests PRIVATE ${KILN_TOOL_LIBRARIES} Catch2::Catch2)

add_test(NAME unit COMMAND kiln-unit-tests "~[gpu]")
add_test(NAME unit-gpu COMMAND kiln-unit-tests "[gpu]")
set_tests_properties(unit-gpu PROPERTIES SKIP_RETURN_CODE 77)

# A tool that uses all of the batch loop's contract, for the end-to-end tests.
add_executable(kiln-tally support/tally.cpp)
target_link_libraries(kiln-tally PRIVATE kiln_cli)

# A tool whose tests need more than that says so in tests/host/<tool>/tests.cmake.
foreach(tool IN LISTS KILN_TOOLS)
  include(host/${tool}/tests.cmake OPTIONAL)
endforeach()
