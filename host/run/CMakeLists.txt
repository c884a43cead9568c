kiln_layer(host/run EXCEPT ranks_mpi.cpp
  USES kiln_host_io kiln_cuda_runtime)

if(KILN_MPI)
  target_sources(kiln_host_run PRIVATE ranks_mpi.cpp)
  target_link_libraries(kiln_host_run PRIVATE MPI::MPI_C)
  target_compile_definitions(kiln_host_run PUBLIC KILN_WITH_MPI PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()
