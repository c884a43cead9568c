#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/core/setting.hpp"

namespace kiln::mandelbrot {

inline constexpr std::int64_t most_iterations = 2'000'000'000;

/// A place in the plane. The numbers are decimals, with every digit that was given.
struct View {
  std::array<std::string, 2> center;
  std::string half_height;
  std::optional<int> max_iterations;  ///< Absent: chosen for each frame.
};

/// From [view], or from the location file that it names. A zoom from a half-height of its own ends
/// at the location's, unless it says otherwise.
View read_view(const Setting& view, const Setting& zoom);

/// One for each frame of [zoom], or the view's alone.
std::vector<std::string> read_half_heights(const Setting& zoom, const View& view);

std::int64_t read_frame_count(const Setting& zoom);

/// What the number must be, if it is no coordinate, half-height or zoom factor that can be drawn.
std::optional<std::string> coordinate_fault(const std::string& number);
std::optional<std::string> half_height_fault(const std::string& number);
std::optional<std::string> zoom_fault(const std::string& number);

/// The two ends of a long number, for a message.
std::string shorten(const std::string& number);

/// A decimal that passes one of those tests.
std::string read_checked(const Setting& setting,
                         std::optional<std::string> (*find_fault)(const std::string&));

}  // namespace kiln::mandelbrot
