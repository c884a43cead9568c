kiln_layer(host/resample EXCEPT gpu_engine.cpp USES kiln_host_run kiln_cuda_maths)
kiln_embed(kiln_host_resample "${PROJECT_SOURCE_DIR}/configs/resample/tones.toml" resample_example.toml)

# Strict ISO mode would forbid fused multiply-adds, and rounding in vectors.
set_source_files_properties(cpu_engine.cpp PROPERTIES COMPILE_OPTIONS "-ffp-contract=fast;-fno-trapping-math;-Wno-psabi")
set_source_files_properties(encoder.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math)

if(KILN_CUDA)
  target_sources(kiln_host_resample PRIVATE gpu_engine.cpp)
  target_link_libraries(kiln_host_resample PRIVATE kiln_cuda_resample)
endif()
