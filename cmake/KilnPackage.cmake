install(DIRECTORY configs data docs DESTINATION "${CMAKE_INSTALL_DATADIR}/kiln")
install(DIRECTORY scripts/plots scripts/slurm DESTINATION "${CMAKE_INSTALL_DATADIR}/kiln/scripts"
        USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
install(PROGRAMS scripts/plot scripts/invert scripts/in_venv.py
        DESTINATION "${CMAKE_INSTALL_DATADIR}/kiln/scripts")
install(FILES README.md DESTINATION "${CMAKE_INSTALL_DATADIR}/kiln")

# Copies of the libraries that the executables load, but for those that must be the machine's own:
# glibc, the NVIDIA driver and MPI.
file(STRINGS cmake/host-libraries.txt of_the_host)
install(CODE "if(POLICY CMP0207)\n  cmake_policy(SET CMP0207 NEW)\nendif()" ALL_COMPONENTS)
install(RUNTIME_DEPENDENCY_SET kiln_libraries
        PRE_EXCLUDE_REGEXES "^${of_the_host}"
        LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/kiln" COMPONENT libraries EXCLUDE_FROM_ALL)

# NVRTC, and the library that it loads in turn, are opened by these names only when a model needs them.
if(KILN_CUDA)
  foreach(name IN ITEMS libnvrtc.so.${CUDAToolkit_VERSION_MAJOR}
          libnvrtc-builtins.so.${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR})
    file(REAL_PATH "${CUDAToolkit_LIBRARY_DIR}/${name}" library)
    install(FILES "${library}" RENAME ${name} DESTINATION "${CMAKE_INSTALL_LIBDIR}/kiln"
            COMPONENT libraries EXCLUDE_FROM_ALL)
  endforeach()
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME "kiln-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL programs libraries)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_COMPONENT_INCLUDE_TOPLEVEL_DIRECTORY ON)
include(CPack)
