#include "host/core/parallel.hpp"
#include "host/core/stopwatch.hpp"
#include "host/resample/cpu_spectral.hpp"
#include "host/resample/engine.hpp"
#include "host/run/host_memory.hpp"

namespace kiln::resample {
namespace {

// Each compiles `body`, with all that it calls, for one instruction set. KILN_VECTORISED cannot
// serve, since the kernels' shape depends on the size of a vector.
#ifdef __x86_64__
template <class Real, class Body>
[[gnu::flatten,
  gnu::target("avx512f,avx512dq,avx512vl,avx512bw,fma")]] void with_avx512(const Body& body) {
  body(cpu::Kernels<Real, 64>());
}

template <class Real, class Body>
[[gnu::flatten, gnu::target("avx2,fma")]] void with_avx2(const Body& body) {
  body(cpu::Kernels<Real, 32>());
}
#endif

template <class Real, class Body>
[[gnu::flatten]] void with_short_vectors(const Body& body) {
  body(cpu::Kernels<Real, 16>());
}

template <class Real>
class CpuEngine final : public Engine<Real> {
 public:
  explicit CpuEngine(int vector_bytes) : vector_bytes_(vector_bytes) {}

  TableLayout layout() const override {
    return {cpu::sums_in_flight, cpu::tile_columns, 1, 1, false, true};
  }
  Memory& memory() override { return memory_; }
  const Real* send(std::span<const Real> samples) override { return samples.data(); }

  void filter(const Bank<Real>& bank, Block<const Real> input, Block<Real> output) override {
    if (bank.hop > 0) return filter_frames(bank, input, output);
    // The samples of a strip fit in L1, beside a tile of weights.
    constexpr int strip_bytes = 16 << 10;
    const auto strip_rows = round_up<std::int64_t>(
        std::max<std::int64_t>(strip_bytes / sizeof(Real) / std::max(bank.inputs, bank.outputs), 1),
        cpu::sums_in_flight);
    const Range rows = bank.rows(output.range);
    const std::int64_t strips = divide_up(rows.count, strip_rows);
    share(strips * output.channels, 8, [&](auto kernels, std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) {
        kernels.filter(bank, input, output, static_cast<int>(i / strips),
                       Range{rows.first + i % strips * strip_rows, strip_rows}.within(rows));
      }
    });
  }

  void interpolate(const Real* table, const Positions& positions, Block<const Real> input,
                   Block<Real> output) override {
    const int grain = round_up(divide_up(1 << 15, output.channels), 32);
    share(output.range.count, grain, [&](auto kernels, std::int64_t begin, std::int64_t end) {
      kernels.interpolate(table, positions, input, output, Range::between(begin, end));
    });
  }

  void sum_sinc(const LongSinc<Real>& sinc, const Positions& positions, Block<const Real> input,
                Block<Real> output) override {
    const auto grain = divide_up<std::int64_t>(1 << 15, sinc.half_width);
    share(output.range.count, grain, [&](auto kernels, std::int64_t begin, std::int64_t end) {
      for (auto i = begin; i < end; ++i) kernels.sum_sinc(sinc, positions, input, output, i);
    });
  }

  void start_timing() override { stopwatch_.restart(); }
  double finish() override { return stopwatch_.seconds(); }

 private:
  void filter_frames(const Bank<Real>& bank, Block<const Real> input, Block<Real> output) const {
    const std::int64_t frames = output.range.in_units(bank.frame_outputs()).count * output.channels;
    // Each run sets up its own buffers, and a frame's bits do not depend on its run.
    const std::int64_t grain = round_up<std::int64_t>(
        divide_up<std::int64_t>(frames, 2 * loop_threads() - 1), cpu::frames_together);
    share(frames, grain, [&](auto kernels, std::int64_t begin, std::int64_t end) {
      typename decltype(kernels)::Spectral(bank, input, output).compute(Range::between(begin, end));
    });
  }

  /// As parallel_for, with the kernels for this processor as the body's first argument.
  template <class Body>
  void share(std::int64_t count, std::int64_t grain, const Body& body) const {
    parallel_for(count, grain, [&](std::int64_t begin, std::int64_t end) {
      const auto run = [&](auto kernels) { body(kernels, begin, end); };
#ifdef __x86_64__
      if (vector_bytes_ == 64) return with_avx512<Real>(run);
      if (vector_bytes_ == 32) return with_avx2<Real>(run);
#endif
      with_short_vectors<Real>(run);
    });
  }

  int vector_bytes_;
  HostMemory memory_;
  Stopwatch stopwatch_;
};

}  // namespace

int widest_vector() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vl")) return 64;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return 32;
#endif
  return 16;
}

template <class Real>
std::unique_ptr<Engine<Real>> make_cpu_engine(int vector_bytes) {
  return std::make_unique<CpuEngine<Real>>(vector_bytes);
}

template std::unique_ptr<Engine<float>> make_cpu_engine(int);
template std::unique_ptr<Engine<double>> make_cpu_engine(int);

}  // namespace kiln::resample
