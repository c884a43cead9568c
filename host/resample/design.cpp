#include "host/resample/design.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "host/core/error.hpp"
#include "host/core/kaiser.hpp"
#include "host/core/text.hpp"

namespace kiln::resample {
namespace {

using std::numbers::pi;

/// A bank has a column for each phase, and beyond this many it would fall out of the cache.
constexpr int most_phases = 1024;
/// Decimation leaves this much above the output rate. Any closer, its own filter would be long.
constexpr double least_oversampling = 1.35;
/// Beyond this, it is cheaper to double the rate first.
constexpr double most_sharp_ratio = 2.5;
constexpr int most_decimation = 8;
constexpr int most_framed_channels = 64;

/// Passes 0.91 of the band and stops all above it, each to within -130 dB, or -185 dB.
/// `band` is the lower of the two rates, as a share of the stage's input rate.
Lowpass sharp_lowpass(const Method& method, double band) {
  constexpr double cutoff = (0.91 + 1) / 4;
  return method.very_high ? Lowpass{cutoff * band, 140 / band, 19.6}
                          : Lowpass{cutoff * band, 96 / band, 13.45};
}

/// Passes the band, and stops its images about `rate`, to within -146 dB, or -204 dB.
Lowpass gentle_lowpass(const Method& method, double band, double rate) {
  const double beta = method.very_high ? 22 : 15.5;
  // The window's main lobe just fills the gap between the two.
  return {rate / 2, std::hypot(beta, pi) / (pi * (rate - band)), beta};
}

Stage stage_for(Ratio ratio, Lowpass lowpass) {
  return {static_cast<int>(ratio.up), static_cast<int>(ratio.down), lowpass};
}

/// Counts the samples after the stages, from the time in seconds.
Clock time_clock(const Method& method, double input_rate, Ratio staged) {
  Clock clock = Clock::with_step(input_rate, static_cast<double>(staged.up),
                                 static_cast<double>(staged.down));
  clock.start = clock.at(-method.delay);
  return clock;
}

Ratio product_of(const std::vector<Stage>& stages) {
  Ratio product;
  for (const Stage& stage : stages) product = product.times(stage.up, stage.down);
  return product;
}

}  // namespace

double Lowpass::operator()(double distance) const {
  const double across = distance / half_width;
  if (std::abs(across) >= 1) return 0;
  const double sinc =
      distance == 0 ? 2 * cutoff : std::sin(2 * pi * cutoff * distance) / (pi * distance);
  return sinc * kaiser_window(across, beta);
}

Framing Stage::framing() const {
  constexpr int vector = 16;
  int periods = vector / std::gcd(up, vector);
  while (periods * down < vector) periods *= 2;
  const int outputs = periods * up;
  const int inputs = periods * down;
  // An output costs two products for each input of a row, and the transforms about as much again.
  // The weights of wider rows would fall out of the cache.
  if (!may_transform || 5 * inputs > taps() || outputs > 3 * vector) return {};
  const int rows_read = divide_up((outputs - 1) * down / up + taps(), inputs);
  return {outputs, inputs, Framing::rows - rows_read + 1};
}

Range Stage::inputs_for(Range outputs) const {
  if (outputs.count == 0) return {};
  if (const Framing frame = framing(); frame.hop > 0) {
    const Range frames = outputs.in_units(frame.frame_outputs());
    return {origin() + frames.first * 2 * frame.hop * frame.inputs,
            (frames.count * 2 * frame.hop + Framing::rows - frame.hop) * frame.inputs};
  }
  return Range::between(divide_down(outputs.first * down, up) + origin(),
                        divide_down((outputs.end() - 1) * down, up) + origin() + taps());
}

Range Stage::outputs_from(Range inputs) const {
  return Range::between(divide_down((inputs.first - origin() - taps()) * up, down),
                        divide_down((inputs.end() - origin()) * up, down) + 1);
}

Design::Design(const Method& method, double input_rate, double output_rate, int channels) {
  if (std::max(output_rate / input_rate, input_rate / output_rate) > Ratio::largest) {
    refuse("the rates {} Hz and {} Hz are more than {} times apart", input_rate, output_rate,
           Ratio::largest);
  }
  if (std::abs(method.delay) * std::max(input_rate, output_rate) > Ratio::longest) {
    refuse("resample.delay, {} s, is more than 2^40 samples", method.delay);
  }
  ratio = Ratio::of_rates(output_rate, input_rate);
  const Position shift = time_clock(method, input_rate, {}).start;
  // A delay in seconds cannot quite be a whole number of samples.
  const double whole_delay = std::rint(method.delay * input_rate);
  const double rounding = 0x1p-51 * std::abs(whole_delay);
  if (method.sinc_half_width > 0) {
    ending = Ending::long_sinc;
  } else if (method.regular && ratio.up == ratio.down &&
             std::min(shift.fraction, 1 - shift.fraction) <= rounding) {
    stages = {{.shift = {-static_cast<std::int64_t>(whole_delay)}, .gain = method.gain}};
    return;
  } else {
    add_stages(method, channels);
    stages.front().gain = method.gain;
  }
  if (ending == Ending::none) {
    const Ratio before_last = product_of({stages.begin(), stages.end() - 1});
    stages.back().shift = time_clock(method, input_rate, before_last).start;
    return;
  }
  const Ratio staged = product_of(stages);
  by_time = time_clock(method, input_rate, staged);
  by_output = ratio.times(staged.down, staged.up).clock();
  by_output.start = by_time.start;
}

void Design::add_stages(const Method& method, int channels) {
  Ratio left = ratio;
  while (true) {
    const int factor =
        std::min(static_cast<int>(1 / (least_oversampling * left.value())), most_decimation);
    if (factor < 2) break;
    stages.push_back(stage_for({1, factor}, gentle_lowpass(method, left.value(), 1.0 / factor)));
    left = left.times(factor, 1);
  }
  const std::size_t decimations = stages.size();
  const double band = std::min(left.value(), 1.0);
  const Lowpass sharp = sharp_lowpass(method, band);
  if (!method.regular || left.up > most_phases) {
    constexpr int steps = 32;
    const auto oversampled = static_cast<int>(std::ceil(1.5 * band * steps));
    stages.push_back(stage_for(Ratio{}.times(oversampled, steps), sharp));
    ending = Ending::interpolator;
  } else if (left.value() <= most_sharp_ratio) {
    stages.push_back(stage_for(left, sharp));
  } else {
    stages.push_back(stage_for({2, 1}, sharp));
    stages.push_back(stage_for(left.times(1, 2), gentle_lowpass(method, 0.5, 1)));
  }
  // A block holds a few frames of every channel. At larger ratios they would be long, and the sharp
  // filter is little of the work.
  stages[decimations].may_transform =
      channels <= most_framed_channels && decimations <= 1 && ratio.value() <= most_decimation;
}

std::vector<Range> Design::ranges(Range last, std::int64_t input_length) const {
  std::vector<Range> ranges{{0, input_length}};
  if (stages.empty()) return {last.within(ranges[0])};
  for (std::size_t i = 0; i + 1 < stages.size(); ++i) {
    ranges.push_back(stages[i].outputs_from(ranges[i]).in_whole_packs());
  }
  ranges.push_back(ending == Ending::none ? last : last.in_whole_packs());
  for (std::size_t i = stages.size(); i-- > 0;) {
    ranges[i] = stages[i].inputs_for(ranges[i + 1]).in_whole_packs().within(ranges[i]);
  }
  return ranges;
}

double Design::frame_outputs() const {
  double rate = 1;
  for (const Stage& stage : stages) {
    rate = rate * stage.up / stage.down;
    if (stage.may_transform) return stage.framing().frame_outputs() * ratio.value() / rate;
  }
  return 0;
}

std::string Design::description() const {
  std::vector<std::string> steps;
  steps.reserve(stages.size() + 1);
  for (const Stage& stage : stages) {
    steps.push_back(stage.reach() == 1 ? "a copy"
                                       : fmt::format("{}/{} with {} taps", stage.up, stage.down,
                                                     2 * stage.reach()));
  }
  if (ending == Ending::interpolator) steps.emplace_back("interpolation");
  if (ending == Ending::long_sinc) steps.emplace_back("the unwindowed sinc");
  return join(steps, ", then ");
}

}  // namespace kiln::resample
