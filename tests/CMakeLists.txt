find_package(Catch2 REQUIRED)

add_executable(kiln-unit-tests
  support/main.cpp
  cuda/maths/wave_test.cpp
  host/core/archive_test.cpp
  host/core/config_test.cpp
  host/io/shape_test.cpp
  host/io/table_test.cpp
  host/run/shard_test.cpp
  host/wave/engine_test.cpp
  host/wave/time_warp_test.cpp)
target_include_directories(kiln-unit-tests PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(kiln-unit-tests PRIVATE kiln_host_wave Catch2::Catch2)

add_test(NAME unit COMMAND kiln-unit-tests "~[gpu]")
add_test(NAME unit-gpu COMMAND kiln-unit-tests "[gpu]")
set_tests_properties(unit-gpu PROPERTIES SKIP_RETURN_CODE 77)

# A tool that uses all of the batch loop's contract, for the end-to-end tests.
add_executable(kiln-tally support/tally.cpp)
target_link_libraries(kiln-tally PRIVATE kiln_cli)
