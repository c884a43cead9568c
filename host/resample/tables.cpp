#include "host/resample/tables.hpp"

#include <array>
#include <cstdlib>
#include <numbers>

namespace kiln::resample {
namespace {

/// A period is any multiple of the stage's. This is the shortest that nearly fills its tiles.
int choose_repeats(const Stage& stage, const TableLayout& layout) {
  constexpr double least_filled = 0.96;
  int repeats = layout.alignment;
  while (repeats * stage.up < least_filled * round_up(repeats * stage.up, layout.tile_columns)) {
    repeats += layout.alignment;
  }
  return repeats;
}

template <class Real>
Bank<Real> lay_out(const Stage& stage, const TableLayout& layout) {
  const int repeats = choose_repeats(stage, layout);
  // How much later a tile's last column starts than the tile.
  const int stagger =
      divide_up((layout.tile_columns - 1) * stage.down, stage.up) + layout.alignment - 1;
  const int span = round_up(stage.taps() + stagger, layout.span_step);
  const auto main_lobes = static_cast<int>(1 / stage.lowpass.cutoff);
  const int split = round_up(stagger + stage.reach() + main_lobes, layout.span_step);
  return {.outputs = repeats * stage.up,
          .inputs = repeats * stage.down,
          .origin = stage.origin(),
          .taps = stage.taps(),
          .tiles = divide_up(repeats * stage.up, layout.tile_columns),
          .span = span,
          .split = split < span ? split : 0,
          .alignment = layout.alignment};
}

/// The weights of the outputs whose number is `phase` more than a multiple of `up`.
std::vector<double> phase_weights(const Stage& stage, int phase) {
  const double offset = static_cast<double>(phase * stage.down % stage.up) / stage.up;
  std::vector<double> taps(stage.taps());
  for (int tap = 0; tap < stage.taps(); ++tap) {
    taps[tap] =
        stage.gain * stage.lowpass(offset + stage.shift.fraction + (stage.reach() - 1 - tap));
  }
  return taps;
}

/// As [tile][sample of the span][column].
template <class Real>
std::vector<Real> bank_weights(const Stage& stage, const Bank<Real>& bank, int columns) {
  std::vector<Real> weights(static_cast<std::size_t>(bank.tiles) * bank.span * columns);
  for (int phase = 0; phase < stage.up; ++phase) {
    const std::vector<double> taps = phase_weights(stage, phase);
    for (int column = phase; column < bank.outputs; column += stage.up) {
      const int tile = column / columns;
      const std::int64_t first =
          tile * bank.span + bank.first_input(column) - bank.tile_start(tile * columns);
      for (int tap = 0; tap < bank.taps; ++tap) {
        weights[(first + tap) * columns + column % columns] = static_cast<Real>(taps[tap]);
      }
    }
  }
  return weights;
}

template <class Real>
Bank<Real> lay_out_frames(const Stage& stage, int columns) {
  const Framing frame = stage.framing();
  return {.outputs = frame.outputs,
          .inputs = frame.inputs,
          .origin = stage.origin(),
          .taps = stage.taps(),
          .tiles = frame.outputs / columns,
          .span = frame.inputs,
          .hop = frame.hop};
}

/// The transforms of the weights that join an input's column to an output's, down the rows, as
/// [tile][frequency][real, imaginary][input][column].
template <class Real>
std::vector<Real> spectral_weights(const Stage& stage, const Bank<Real>& bank, int columns) {
  const int part_size = bank.inputs * columns;
  std::vector<double> sums(bank.tiles * Framing::frequencies * 2 * part_size);
  const auto& turns = Framing::turns<double>();
  for (int phase = 0; phase < stage.up; ++phase) {
    const std::vector<double> taps = phase_weights(stage, phase);
    for (int k = 0; k < Framing::frequencies; ++k) {
      for (int column = phase; column < bank.outputs; column += stage.up) {
        double* real = &sums[(column / columns * Framing::frequencies + k) * 2 * part_size];
        for (int sample = column * stage.down / stage.up; const double tap : taps) {
          const auto [row, input] = std::div(sample++, bank.inputs);
          const Turn<double> turn = turns[k * row % Framing::rows];
          real[input * columns + column % columns] += tap * turn.cosine;
          real[input * columns + column % columns + part_size] -= tap * turn.sine;
        }
      }
    }
  }
  return {sums.begin(), sums.end()};
}

/// The polynomial, lowest power first, that meets `function` at Chebyshev's nodes on (-1/2, 1/2).
template <int Terms, class Function>
std::array<double, Terms> fit_polynomial(const Function& function) {
  std::array<double, Terms> nodes{};
  std::array<double, Terms> values{};
  for (int i = 0; i < Terms; ++i) {
    nodes[i] = std::cos(std::numbers::pi * (i + 0.5) / Terms) / 2;
    values[i] = function(nodes[i]);
  }
  // Newton's divided differences, and then his form multiplied out.
  for (int order = 1; order < Terms; ++order) {
    for (int i = Terms - 1; i >= order; --i) {
      values[i] = (values[i] - values[i - 1]) / (nodes[i] - nodes[i - order]);
    }
  }
  for (int order = Terms - 2; order >= 0; --order) {
    for (int i = order; i < Terms - 1; ++i) values[i] -= nodes[order] * values[i + 1];
  }
  return values;
}

template <class Real>
std::vector<Real> interpolator_weights(bool segments_last) {
  using Filter = Interpolator<Real>;
  // Up to a third of the rate, which is all that the signal holds: -156 dB, or -227 dB.
  const Lowpass lowpass{0.5, Filter::taps / 2.0, Filter::single ? 16.5 : 24.5};
  std::vector<Real> weights(Filter::segments * Filter::terms * Filter::taps);
  for (int segment = 0; segment < Filter::segments; ++segment) {
    for (int tap = 0; tap < Filter::taps; ++tap) {
      const auto polynomial = fit_polynomial<Filter::terms>([&](double offset) {
        return lowpass((segment + 0.5 + offset) / Filter::segments + lowpass.half_width - 1 - tap);
      });
      for (int power = 0; power < Filter::terms; ++power) {
        const int place = segments_last ? (power * Filter::taps + tap) * Filter::segments + segment
                                        : (segment * Filter::terms + power) * Filter::taps + tap;
        weights[place] = static_cast<Real>(polynomial[power]);
      }
    }
  }
  return weights;
}

}  // namespace

template <class Real>
Tables<Real>::Tables(const Method& method, const Design& design, Engine<Real>& engine) {
  const TableLayout layout = engine.layout();
  for (const Stage& stage : design.stages) {
    const bool framed = layout.spectra && stage.framing().hop > 0;
    const int columns = layout.tile_columns;
    Bank<Real>& bank = banks_.emplace_back(framed ? lay_out_frames<Real>(stage, columns)
                                                  : lay_out<Real>(stage, layout));
    const auto weights =
        (framed ? spectral_weights<Real> : bank_weights<Real>)(stage, bank, columns);
    bank.weights = weights_.emplace_back(engine.memory(), weights).data();
  }
  if (design.ending == Design::Ending::interpolator) {
    weights_.emplace_back(engine.memory(), interpolator_weights<Real>(layout.segments_last));
  }
  if (design.ending != Design::Ending::long_sinc) return;

  constexpr int run_taps = LongSinc<Real>::run_taps;
  const double cutoff = std::min(design.ratio.value(), 1.0);
  const auto runs = static_cast<int>(method.sinc_half_width / run_taps + 1);
  std::vector<Turn<Real>> turns;
  turns.reserve(run_taps + 2 * runs + 1);
  for (int i = 0; i < run_taps; ++i) turns.push_back(Turn<Real>::of_half_turns(cutoff * i));
  for (int run = -runs; run <= runs; ++run) {
    turns.push_back(Turn<Real>::of_half_turns(cutoff * (run * run_taps)));
  }
  turns_.assign(engine.memory(), turns);
  sinc_ = {turns_.data(), turns_.data() + run_taps + runs, method.sinc_half_width, cutoff,
           method.gain / std::numbers::pi};
}

template <class Real>
std::shared_ptr<const Tables<Real>> TableShelf<Real>::get(const Method& method,
                                                          const Signal& signal,
                                                          Engine<Real>& engine) {
  constexpr std::size_t most_kept = 32;
  const std::pair key{signal.input.rate, signal.design.frame_outputs() > 0};
  std::unique_lock lock(mutex_);
  if (entries_.size() == most_kept && !entries_.contains(key)) entries_.clear();
  std::shared_ptr<Entry>& place = entries_[key];
  if (!place) place = std::make_shared<Entry>();
  const std::shared_ptr<Entry> entry = place;
  lock.unlock();

  const std::scoped_lock making(entry->making);
  if (!entry->tables) {
    entry->tables.emplace(method, signal.design, engine);
    engine.memory().wait();  // Other engines do not wait for this one's uploads.
  }
  return {entry, &*entry->tables};
}

template class TableShelf<float>;
template class TableShelf<double>;

}  // namespace kiln::resample
