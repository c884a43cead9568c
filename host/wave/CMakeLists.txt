kiln_layer(host/wave EXCEPT gpu_engine.cpp
  USES kiln_host_run kiln_cuda_maths
  PRIVATE Eigen3::Eigen)
kiln_embed(kiln_host_wave "${PROJECT_SOURCE_DIR}/configs/wave/layers.toml" wave_example.toml)

# Complex products need no library call to handle infinities, which never occur here.
set_source_files_properties(fourier.cpp time_warp.cpp PROPERTIES COMPILE_OPTIONS -fcx-limited-range)
# Strict ISO mode would forbid fused multiply-adds.
set_source_files_properties(cpu_engine.cpp cpu_imaging.cpp cpu_step.cpp
  PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

if(KILN_CUDA)
  target_sources(kiln_host_wave PRIVATE gpu_engine.cpp)
  target_link_libraries(kiln_host_wave PRIVATE kiln_cuda_wave)
endif()
