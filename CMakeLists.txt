cmake_minimum_required(VERSION 3.25)
project(Kiln VERSION 0.1.0 LANGUAGES C CXX)

option(KILN_CUDA "Build the GPU engines if there is a CUDA compiler" ON)
option(KILN_ALL_GPUS "Compile for every GPU that nvcc knows, from sm_75 up" OFF)
option(KILN_MPI "Support mpirun and srun if there is an MPI library" ON)
option(KILN_TESTS "Build the unit tests" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CUDA_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
# For scripts/bundle: executables, and the libraries they load, look in ../lib first.
set(CMAKE_BUILD_RPATH "$ORIGIN/../lib")
add_link_options(LINKER:--disable-new-dtags)

find_program(KILN_CCACHE ccache)
if(KILN_CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER "${KILN_CCACHE}")
  set(CMAKE_CUDA_COMPILER_LAUNCHER "${KILN_CCACHE}")
endif()

include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME programs)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}/kiln")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include(cmake/KilnDependencies.cmake)
include(cmake/KilnLayer.cmake)

# GCC 12 finds overlaps in std::string that are not there (its bug 105329).
add_compile_options(
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>"
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-lineinfo>")

kiln_layer(cuda/maths)
add_subdirectory(cuda/runtime)
add_subdirectory(host/core)
add_subdirectory(host/io)
add_subdirectory(host/run)

# A tool is a folder of host/ that has a tool.hpp, with its kernels in the same folder of cuda/.
file(GLOB KILN_TOOLS CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/host" host/*/tool.hpp)
list(TRANSFORM KILN_TOOLS REPLACE "/tool.hpp" "")
list(TRANSFORM KILN_TOOLS PREPEND kiln_host_ OUTPUT_VARIABLE KILN_TOOL_LIBRARIES)
foreach(tool IN LISTS KILN_TOOLS)
  add_subdirectory(cuda/${tool})
  add_subdirectory(host/${tool})
endforeach()

add_subdirectory(cli)

if(KILN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/KilnPackage.cmake)
