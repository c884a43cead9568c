set(gpu_sources chain_engine_gpu.cpp session_engine_gpu.cpp)
kiln_layer(host/mc EXCEPT ${gpu_sources}
  USES kiln_host_run kiln_cuda_maths
  PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json)
kiln_embed(kiln_host_mc "${PROJECT_SOURCE_DIR}/configs/mc/schools.toml" mc_example.toml)

# Models are compiled from one text, so the headers are joined in the order that they need.
function(embed_headers name)
  foreach(header IN LISTS ARGN)
    file(READ "${PROJECT_SOURCE_DIR}/${header}" text)
    string(REGEX REPLACE "#(pragma once|include \"[^\"]*\")" "" text "${text}")
    string(APPEND joined "#line 1 \"${header}\"\n${text}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${header}")
  endforeach()
  file(CONFIGURE OUTPUT "${name}.txt" CONTENT "@joined@" @ONLY)
  kiln_embed(kiln_host_mc "${CMAKE_CURRENT_BINARY_DIR}/${name}.txt" ${name})
endfunction()

set(library launch lanes elementary number gradient functions array densities transforms variates
            model noise metric metropolis hamiltonian chain start)
list(TRANSFORM library REPLACE ".+" "cuda/maths/mc_\\0.hpp")
embed_headers(mc_library cuda/maths/portable.hpp cuda/maths/random.hpp ${library})
embed_headers(mc_cpu_entries host/mc/chains_cpu.hpp)
embed_headers(mc_gpu_entries cuda/mc/chains.cuh)

if(KILN_CUDA)
  target_sources(kiln_host_mc PRIVATE ${gpu_sources})
  target_link_libraries(kiln_host_mc PRIVATE kiln_cuda_mc)
endif()
