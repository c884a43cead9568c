#include "host/mc/chain_engine.hpp"

#include "host/core/parallel.hpp"
#include "host/mc/cpu_compiler.hpp"
#include "host/run/host_memory.hpp"

namespace kiln::mc {
namespace {

class CpuChainEngine final : public ChainEngine {
 public:
  CpuChainEngine(const SampleSettings& settings, const std::string& binary)
      : library_(load_for_cpu(binary)),
        start_(library_.find<Entry>("kiln_start")),
        advance_(library_.find<Entry>("kiln_advance")),
        bins_(settings.total_bins()),
        counts_(thread_count(),
                std::vector<DoubleWord>(bins_ > 0 ? bins_ + cache_line_counts : 0)) {}

  Memory& memory() override { return memory_; }
  void start(Launch launch) override { run(start_, launch); }

  void advance(Launch launch) override {
    run(advance_, launch);
    if (launch.steps_to_draw > launch.steps) return;
    parallel_for(bins_, 1 << 14, [&](std::int64_t begin, std::int64_t end) {
      for (auto& own : counts_) {
        for (std::int64_t bin = begin; bin < end; ++bin)
          launch.counts[bin] += std::exchange(own[bin], 0);
      }
    });
  }

 private:
  using Entry = void(const Launch&, int first, int end, DoubleWord* counts);
  static constexpr int cache_line_counts = 8;

  void run(Entry* entry, const Launch& launch) {
    const int tiles = divide_up(launch.chains, tile_chains);
    parallel_for(tiles, std::max(1, tiles / (16 * thread_count())),
                 [&](std::int64_t begin, std::int64_t end) {
                   entry(launch, static_cast<int>(begin) * tile_chains,
                         static_cast<int>(end) * tile_chains, counts_[thread_index()].data());
                 });
  }

  HostMemory memory_;
  SharedLibrary library_;
  Entry* start_;
  Entry* advance_;
  int bins_;
  std::vector<std::vector<DoubleWord>> counts_;  ///< Each thread has its own.
};

}  // namespace

std::unique_ptr<ChainEngine> make_chain_engine(const SampleSettings& settings,
                                               const Backend& backend) {
  const Binaries binaries = compile_model(settings, backend);
#ifdef KILN_WITH_CUDA
  if (backend.gpu) return make_gpu_chain_engine(settings, *backend.gpu, binaries);
#endif
  return std::make_unique<CpuChainEngine>(settings, binaries.front());
}

}  // namespace kiln::mc
