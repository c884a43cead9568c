if(KILN_CUDA)
  kiln_layer(cuda/wave SOURCES points.cu step.cu volume.cu USES kiln_cuda_maths kiln_cuda_runtime)
endif()
