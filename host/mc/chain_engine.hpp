#pragma once

#include <memory>

#include "cuda/maths/mc_launch.hpp"
#include "cuda/runtime/memory.hpp"
#include "host/mc/model_compiler.hpp"
#include "host/run/backend.hpp"

namespace kiln::mc {

/// Runs a compiled model on chains that are in its memory.
class ChainEngine {
 public:
  virtual ~ChainEngine() = default;

  virtual Memory& memory() = 0;
  /// See start_chain().
  virtual void start(Launch launch) = 0;
  /// See advance_chains().
  virtual void advance(Launch launch) = 0;
};

std::unique_ptr<ChainEngine> make_chain_engine(const SampleSettings& settings,
                                               const Backend& backend);
std::unique_ptr<ChainEngine> make_gpu_chain_engine(const SampleSettings& settings,
                                                   const cuda::Device& device,
                                                   const Binaries& binaries);

}  // namespace kiln::mc
