#include "host/snake/levels.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/core/error.hpp"
#include "host/core/parallel.hpp"

namespace kiln::snake {
namespace {

constexpr std::int64_t grain = 1 << 18;
constexpr double infinity = std::numeric_limits<double>::infinity();

void convert_to_intensity(Image& image, const Source& source, Values values) {
  const double nodata = image.nodata ? *image.nodata : infinity;
  const auto convert = [&]<class Sample>(const LargeVector<Sample>& samples) -> Samples {
    LargeVector<double> intensities(samples.size());
    parallel_for(std::ssize(samples), grain, [&](std::int64_t i, std::int64_t end) {
      for (; i < end; ++i) {
        const double value = image.nodata && samples[i] == nodata ? NAN : samples[i];
        if (values == Values::amplitude && value < 0) {
          refuse(
              "{} has negative values, which are no amplitudes. If they mark missing pixels, "
              "set input.nodata",
              source.name());
        }
        intensities[i] = values == Values::amplitude ? value * value : std::pow(10, value / 10);
      }
    });
    return intensities;
  };
  image.samples = std::visit(convert, image.samples);
  image.nodata.reset();
}

struct ValueRange {
  double lowest = infinity;
  double highest = -infinity;
  bool whole = true;
};

template <class Real>
KILN_VECTORISED ValueRange range_of(const Real* values, std::int64_t count) {
  Real lowest = infinity;
  Real highest = -infinity;
  int fractions = 0;
#pragma omp simd reduction(min : lowest) reduction(max : highest) reduction(| : fractions)
  for (std::int64_t i = 0; i < count; ++i) {
    lowest = values[i] < lowest ? values[i] : lowest;
    highest = values[i] > highest ? values[i] : highest;
    fractions |= static_cast<int>(std::floor(values[i]) < values[i]);
  }
  return {lowest, highest, fractions == 0};
}

template <class Real>
ValueRange range_of(const LargeVector<Real>& values) {
  std::vector<ValueRange> pieces(divide_up(std::ssize(values), grain));
  parallel_for(std::ssize(values), grain, [&](std::int64_t begin, std::int64_t end) {
    pieces[begin / grain] = range_of(&values[begin], end - begin);
  });
  ValueRange all;
  for (const ValueRange& piece : pieces) {
    all = {std::min(all.lowest, piece.lowest), std::max(all.highest, piece.highest),
           all.whole && piece.whole};
  }
  return all;
}

template <class Real>
KILN_VECTORISED void round_to_levels(const Real* values, std::int64_t count, double zero,
                                     double scale, std::uint32_t* levels) {
  for (std::int64_t i = 0; i < count; ++i) {
    // -1 becomes no_level.
    const double level = std::isnan(values[i]) ? -1 : std::nearbyint((values[i] - zero) * scale);
    levels[i] = static_cast<std::int32_t>(level);
  }
}

}  // namespace

Picture::Picture(const Source& source, const Settings& settings)
    : image_(source.file->read(source.page, settings.channel, settings.nodata)),
      levels_{.width = static_cast<int>(image_.width), .height = static_cast<int>(image_.height)},
      law_{settings.method.noise, settings.method.polarity} {
  if (settings.values != Values::intensity) convert_to_intensity(image_, source, settings.values);
  wild_pixels_ = find_wild_pixels(image_, law_.is_gaussian() ? -infinity : 0);
  set_wild_pixels(&WildPixel::tame_value);
  const auto take = [&]<class Sample>(const LargeVector<Sample>& samples) {
    if constexpr (std::is_floating_point_v<Sample>) {
      quantise(samples, source);
    } else {
      levels_.data = samples.data();
      levels_.level_bytes = sizeof(Sample);
      levels_.missing = image_.nodata ? *image_.nodata : no_level;
    }
  };
  std::visit(take, image_.samples);
}

double Picture::photon_size() const {
  double squares = 0;
  double sum = 0;
  for (std::int64_t i = 1; i < levels_.bounds().pixels(); ++i) {
    const std::uint32_t left = levels_.at(i - 1);
    const std::uint32_t right = levels_.at(i);
    if (left == levels_.missing || right == levels_.missing) continue;
    const double step = static_cast<double>(right) - left;
    squares += step * step;
    sum += static_cast<double>(right) + left;
  }
  return sum > 0 ? law_.level_size * squares / sum : 0;
}

void Picture::set_wild_pixels(double WildPixel::* value) {
  const auto set = [&]<class Sample>(LargeVector<Sample>& samples) {
    for (const WildPixel& pixel : wild_pixels_)
      samples[pixel.index] = static_cast<Sample>(pixel.*value);
  };
  std::visit(set, image_.samples);
}

template <class Real>
void Picture::quantise(const LargeVector<Real>& values, const Source& source) {
  const ValueRange range = range_of(values);
  const auto refuse_value = [&](double value, const std::string& reason) {
    const auto index = std::ranges::find(values, static_cast<Real>(value)) - values.begin();
    refuse("{} has the value {} at x = {}, y = {}, {}", source.name(), static_cast<Real>(value),
           index % image_.width, index / image_.width, reason);
  };
  if (range.highest == infinity || range.lowest == -infinity) {
    refuse_value(range.highest == infinity ? infinity : -infinity,
                 "but values must be finite, or NaN where there is no data");
  }
  if (range.lowest < 0 && !law_.is_gaussian()) {
    refuse_value(range.lowest,
                 fmt::format(R"(but noise = "{}" cannot be negative. Set input.nodata if it marks )"
                             R"(missing pixels, or input.values = "db" if these are decibels)",
                             noise_name(law_.noise)));
  }

  const int bits = level_bits(levels_.width, law_.is_gaussian());
  const double top = std::ldexp(1, bits) - 1;
  const bool fits = range.whole && range.lowest >= 0 && range.highest <= top;
  const double zero = law_.is_gaussian() && !fits ? range.lowest : 0;
  const double span = range.highest - zero;
  if (span > 0 && (!range.whole || span > top)) {
    law_.level_size = std::ldexp(1, std::max(std::ilogb(span / top) + 1, -1000));
  }
  own_levels_.resize(values.size());
  parallel_for(std::ssize(values), grain, [&](std::int64_t begin, std::int64_t end) {
    round_to_levels(&values[begin], end - begin, zero, 1 / law_.level_size, &own_levels_[begin]);
  });
  levels_.data = own_levels_.data();
}

}  // namespace kiln::snake
