if(KILN_CUDA)
  kiln_layer(cuda/resample USES kiln_cuda_maths kiln_cuda_runtime)
endif()
