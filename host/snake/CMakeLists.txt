kiln_layer(host/snake EXCEPT gpu_engine.cpp
  USES kiln_host_run kiln_cuda_maths
  PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json)
kiln_embed(kiln_host_snake "${PROJECT_SOURCE_DIR}/configs/snake/star.toml" snake_example.toml)

# A fused multiply-add would round the criterion otherwise than the GPU does.
target_compile_options(kiln_host_snake PRIVATE -ffp-contract=off)

if(KILN_CUDA)
  target_sources(kiln_host_snake PRIVATE gpu_engine.cpp)
  target_link_libraries(kiln_host_snake PRIVATE kiln_cuda_snake)
endif()
