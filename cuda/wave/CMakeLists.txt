if(KILN_CUDA)
  kiln_layer(cuda/wave USES kiln_cuda_maths kiln_cuda_runtime)
  # An array that falls out of registers halves the rate.
  target_compile_options(kiln_cuda_wave PRIVATE -Xptxas=--warn-on-local-memory-usage)
endif()
