#include "host/wave/engine.hpp"

namespace kiln::wave {

std::unique_ptr<Engine> make_engine([[maybe_unused]] const Backend& backend,
                                    [[maybe_unused]] const Grid& grid) {
#ifdef KILN_WITH_CUDA
  if (backend.gpu) return make_gpu_engine(*backend.gpu, grid);
#endif
  return make_cpu_engine();
}

}  // namespace kiln::wave
