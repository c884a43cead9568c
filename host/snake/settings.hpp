#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cuda/maths/snake_criterion.hpp"
#include "host/core/setting.hpp"
#include "host/io/image.hpp"
#include "host/snake/polygon.hpp"

namespace kiln::snake {

/// One image of the job, or a file that could not be opened.
struct Source {
  Path path;
  std::shared_ptr<const ImageFile> file;
  std::int64_t page = 0;
  ImagePage header;
  std::string error;  ///< Why it cannot be worked on, if that is known before it is read.

  std::string name() const;
};

enum class Values : std::uint8_t { intensity, amplitude, decibels };

inline constexpr int all_objects = std::numeric_limits<int>::max();

/// The [snake] table.
struct Method {
  Noise noise = Noise::gaussian;
  Polarity polarity = Polarity::either;
  int objects = 1;
  Polygon initial;  ///< Empty for an automatic start.
  std::optional<double> min_gain;
  std::optional<double> node_gain;
  std::optional<double> dispersion;
};

struct Settings {
  std::vector<Source> sources;
  bool is_batch = false;  ///< A bad image then fails alone.
  std::optional<int> channel;
  std::optional<double> nodata;
  Values values = Values::intensity;

  Method method;

  bool labels = true;
  std::vector<Path> overlays;  ///< None, or one for each source.
};

Settings read_settings(const Setting& config);

std::string noise_name(Noise noise);

}  // namespace kiln::snake
