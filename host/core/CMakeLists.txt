kiln_layer(host/core
  USES fmt::fmt OpenMP::OpenMP_CXX Threads::Threads
  PRIVATE xxhash::xxhash)
target_compile_definitions(kiln_host_core PUBLIC KILN_VERSION="${PROJECT_VERSION}")

# toml++ is compiled here, in toml.cpp, because packaged builds print 0.1 as 0.10000000000000001.
target_include_directories(kiln_host_core SYSTEM PRIVATE
  $<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(kiln_host_core PRIVATE TOML_HEADER_ONLY=0 TOML_FLOAT_CHARCONV=1)
