if(KILN_CUDA)
  kiln_layer(cuda/mc USES kiln_cuda_maths kiln_cuda_runtime)
endif()
