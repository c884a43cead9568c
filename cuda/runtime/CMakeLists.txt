if(KILN_CUDA)
  kiln_layer(cuda/runtime EXCEPT devices_without_cuda.cpp USES CUDA::cudart_static ${CMAKE_DL_LIBS})
  target_compile_definitions(kiln_cuda_runtime PUBLIC KILN_WITH_CUDA)
  set_property(SOURCE compilation.cpp PROPERTY COMPILE_DEFINITIONS
    KILN_NVRTC_NAME="libnvrtc.so.${CUDAToolkit_VERSION_MAJOR}"
    KILN_NVRTC_FOLDER="${CUDAToolkit_LIBRARY_DIR}")
else()
  kiln_layer(cuda/runtime EXCEPT compilation.cpp devices.cpp device_memory.cpp module.cpp
    USES ${CMAKE_DL_LIBS})
endif()
