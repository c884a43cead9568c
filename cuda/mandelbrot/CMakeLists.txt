if(KILN_CUDA)
  kiln_layer(cuda/mandelbrot USES kiln_cuda_maths kiln_cuda_runtime)
  # Only the fused operations that the formulas ask for, as on the CPU.
  target_compile_options(kiln_cuda_mandelbrot PRIVATE --fmad=false)
endif()
