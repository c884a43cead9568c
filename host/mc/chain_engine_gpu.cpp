#include <algorithm>

#include "cuda/runtime/check.hpp"
#include "cuda/runtime/device_memory.hpp"
#include "cuda/runtime/module.hpp"
#include "host/mc/chain_engine.hpp"

namespace kiln::mc {
namespace {

constexpr int warp = 32;
/// Fewer chains than this leave most of a GPU idle, and are spread over it in small blocks.
constexpr int many_chains = 1 << 15;

class GpuChainEngine final : public ChainEngine {
 public:
  GpuChainEngine(const SampleSettings& settings, const cuda::Device& device,
                 const Binaries& binaries)
      : settings_(settings),
        memory_(device.index),
        start_module_(binaries.front()),
        advance_module_(binaries.back()),
        start_(start_module_.kernel("kiln_start")),
        advance_(advance_module_.kernel("kiln_advance")),
        multiprocessors_(device.multiprocessors) {
    if (settings.team > 1 || settings.histograms.empty()) return;
    int bytes = 0;
    cuda::check(
        cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device.index));
    advance_.allow_shared_bytes(bytes);
    shared_room_ = bytes / static_cast<int>(sizeof(Word));
  }

  Memory& memory() override { return memory_; }

  void start(Launch launch) override {
    const int threads = launch.chains < many_chains ? warp : 4 * warp;
    start_.launch(divide_up(launch.chains, threads), threads, 0, memory_.stream(), &launch);
  }

  void advance(Launch launch) override {
    const bool many = launch.chains >= many_chains;
    if (many && launch.steps_to_draw <= launch.steps) share_bins(launch);
    int threads = settings_.team > warp ? settings_.team
                  : many                ? 4 * warp
                  : settings_.team > 1  ? 2 * warp
                                        : warp;
    int blocks = divide_up(round_up(launch.chains, tile_chains) * settings_.team, threads);
    if (launch.shared_bins > 0) {
      // One block on each multiprocessor, with equally many rounds of chains for all its threads.
      const int each = divide_up(launch.chains, multiprocessors_);
      threads = round_up(divide_up(each, divide_up(each, advance_.most_threads())), warp);
      blocks = multiprocessors_;
    }
    advance_.launch(blocks, threads, launch.shared_bins * static_cast<int>(sizeof(Word)),
                    memory_.stream(), &launch);
  }

 private:
  /// Gives each histogram its share of shared memory, for the bins in its middle.
  void share_bins(Launch& launch) const {
    for (int i = 0; const HistogramSettings& settings : settings_.histograms) {
      Histogram& histogram = launch.histograms[i++];
      const std::int64_t share =
          std::int64_t{shared_room_} * settings.size() / settings_.total_bins();
      histogram.shared_count = static_cast<int>(std::min<std::int64_t>(settings.size(), share));
      histogram.first_shared = (settings.size() - histogram.shared_count) / 2;
      histogram.shared_offset = launch.shared_bins;
      launch.shared_bins += histogram.shared_count;
    }
  }

  const SampleSettings& settings_;
  cuda::DeviceMemory memory_;
  cuda::Module start_module_;
  cuda::Module advance_module_;
  cuda::Kernel start_;
  cuda::Kernel advance_;
  int multiprocessors_;
  int shared_room_ = 0;  ///< In bins.
};

}  // namespace

std::unique_ptr<ChainEngine> make_gpu_chain_engine(const SampleSettings& settings,
                                                   const cuda::Device& device,
                                                   const Binaries& binaries) {
  return std::make_unique<GpuChainEngine>(settings, device, binaries);
}

}  // namespace kiln::mc
