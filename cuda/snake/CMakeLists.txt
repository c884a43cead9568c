if(KILN_CUDA)
  kiln_layer(cuda/snake USES kiln_cuda_maths kiln_cuda_runtime)
  # A fused multiply-add would round the criterion otherwise than the CPU does.
  target_compile_options(kiln_cuda_snake PRIVATE -fmad=false)
endif()
