#pragma once

#include <array>
#include <memory>
#include <vector>

#include "host/core/large_vector.hpp"
#include "host/mc/chain_engine.hpp"

namespace kiln::mc {

/// The host's copy of an array over chains, in either precision.
class ChainTable {
 public:
  ChainTable() = default;
  /// The values are left unset.
  ChainTable(int chains, int rows, bool single);

  double operator()(int chain, int row) const {
    return single_ ? singles_[place(chain, row)] : doubles_[place(chain, row)];
  }
  void set(int chain, int row, double value) {
    if (single_) {
      singles_[place(chain, row)] = static_cast<float>(value);
    } else {
      doubles_[place(chain, row)] = value;
    }
  }
  std::span<std::byte> bytes() {
    return single_ ? std::as_writable_bytes(std::span(singles_))
                   : std::as_writable_bytes(std::span(doubles_));
  }
  void state(Archive& archive) { archive(rows_, single_, singles_, doubles_); }

 private:
  std::int64_t place(std::int64_t chain, int row) const {
    return (chain / tile_chains * rows_ + row) * tile_chains + chain % tile_chains;
  }

  int rows_ = 0;
  bool single_ = false;
  LargeVector<float> singles_;
  LargeVector<double> doubles_;
};

/// The arrays whose rows Layout gives.
enum class ChainArray : std::uint8_t { state, totals, moments, sums };

/// The draws that a launch takes.
struct Drawing {
  std::int64_t steps_to_draw;
  std::int64_t first_draw;
  int recorded_chains;
  int slots;
};

/// A model on an engine, with room for a run of consecutive chains.
class Chains {
 public:
  Chains(const SampleSettings& settings, const Backend& backend, int capacity,
         std::int64_t draw_bytes);

  static double bytes_per_chain(const SampleSettings& settings);

  /// Says which chains the calls that follow are about.
  void select(bool pilot, std::int64_t first, int count);
  void tune(const Tuning& tuning);
  /// Refuses a model or starts with which the chains cannot move. Returns their state.
  ChainTable start(const Starts& starts);
  /// Returns the engine's seconds. Without `drawing`, the steps are warm-up.
  double advance(std::int64_t first_step, int steps, const Drawing* drawing = nullptr);
  /// Evaluates the model as on trial where the chains are, for Layout::trial_density.
  void evaluate_exactly();

  ChainTable fetch(ChainArray which);
  void put_state(ChainTable& state);
  void clear(ChainArray which);
  /// And sets them to zero.
  std::vector<std::uint64_t> take_counts();
  /// From the last launch's draws, in bytes.
  void fetch_draws(void* target, std::int64_t offset, std::int64_t bytes);
  void state(Archive& archive);

 private:
  void upload_inputs(bool by_columns);
  Buffer<std::byte>& buffer(ChainArray which) { return arrays_[static_cast<int>(which)]; }
  /// Of the selected chains.
  std::size_t bytes_of(ChainArray which) const;
  void lay_start(ChainTable& state, int chain, const Starts& starts) const;
  void refuse_start(int chain, const Starts& starts, double trial_density) const;

  const SampleSettings& settings_;
  Layout layout_;
  bool on_gpu_;
  std::unique_ptr<ChainEngine> engine_;
  Memory& memory_;
  std::vector<Buffer<double>> exact_data_;
  std::vector<Buffer<float>> rounded_data_;
  Buffer<Input> inputs_;
  Buffer<Fault> fault_;
  std::vector<double> packed_factor_;
  Buffer<std::byte> factor_;
  std::array<Buffer<std::byte>, 4> arrays_;
  Buffer<double> derived_;
  Buffer<std::byte> draws_;
  Buffer<DoubleWord> counts_;
  Launch launch_{};
};

}  // namespace kiln::mc
