kiln_layer(host/mandelbrot EXCEPT gpu_engine.cpp
  USES kiln_host_run kiln_cuda_maths mpfr::mpfr)
kiln_embed(kiln_host_mandelbrot "${PROJECT_SOURCE_DIR}/configs/mandelbrot/seahorse.toml"
  mandelbrot_example.toml)

# Only the fused operations that the formulas ask for, as on the GPU. Without traps, both sides of a
# choice can be computed in vector lanes.
target_compile_options(kiln_host_mandelbrot PRIVATE -ffp-contract=off -fno-trapping-math -fno-math-errno)

if(KILN_CUDA)
  target_sources(kiln_host_mandelbrot PRIVATE gpu_engine.cpp)
  target_link_libraries(kiln_host_mandelbrot PRIVATE kiln_cuda_mandelbrot)
endif()
