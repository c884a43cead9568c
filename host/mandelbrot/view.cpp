#include "host/mandelbrot/view.hpp"

#include "host/core/decimal.hpp"
#include "host/mandelbrot/big_float.hpp"
#include "host/mandelbrot/location.hpp"

namespace kiln::mandelbrot {
namespace {

constexpr std::int64_t deepest = 100'000;  ///< Decimal places.
constexpr std::int64_t most_frames = 1'000'000;

/// Whether the number is at least 10^least, and under 10^(most + 1).
bool positive_within(const std::string& number, std::int64_t least, std::int64_t most) {
  const auto shape = decimal_shape(number);
  return shape && !shape->negative && shape->digits > 0 && shape->exponent >= least &&
         shape->exponent <= most;
}

}  // namespace

std::optional<std::string> coordinate_fault(const std::string& number) {
  const auto shape = decimal_shape(number);
  if (shape && shape->exponent < 6 && shape->digits - shape->exponent <= 10 * deepest) return {};
  return "must be a decimal number between -1e6 and 1e6, with at most a million places";
}

std::optional<std::string> half_height_fault(const std::string& number) {
  if (positive_within(number, -deepest, 5)) return {};
  return fmt::format("must be a decimal number of at least 1e-{}, and under 1e6", deepest);
}

std::optional<std::string> zoom_fault(const std::string& number) {
  if (positive_within(number, -5, deepest - 1)) return {};
  return fmt::format("must be a decimal number of at least 1e-5, and under 1e{}", deepest);
}

std::string shorten(const std::string& number) {
  constexpr std::size_t longest = 44;
  if (number.size() <= longest) return number;
  return fmt::format("{}...{}", number.substr(0, 24), number.substr(number.size() - 12));
}

std::string read_checked(const Setting& setting,
                         std::optional<std::string> (*find_fault)(const std::string&)) {
  std::string number = setting.decimal();
  if (const auto fault = find_fault(number)) setting.refuse("{}", *fault);
  return number;
}

View read_view(const Setting& view, const Setting& zoom) {
  view.keys({"center", "half_height", "max_iterations", "location"});
  View result;
  if (view["location"].given()) {
    constexpr const char* twice = "view.location gives this too; remove one of them";
    if (view["center"].given()) view["center"].refuse(twice);
    result = read_location(view["location"], !view["max_iterations"].given());
    if (const Setting start = view["half_height"]; start.given()) {
      if (!zoom.given()) start.refuse(twice);
      zoom["final_half_height"].otherwise(result.half_height);
      result.half_height = read_checked(start, half_height_fault);
    }
  } else {
    const auto center = view["center"].otherwise(std::vector<std::string>{"-0.75", "0"}).items(2);
    result.center = {read_checked(center[0], coordinate_fault),
                     read_checked(center[1], coordinate_fault)};
    result.half_height = read_checked(view["half_height"].otherwise("1.25"), half_height_fault);
  }
  if (const Setting limit = view["max_iterations"]; limit.given()) {
    result.max_iterations = static_cast<int>(limit.integer(1, most_iterations));
  }
  return result;
}

std::int64_t read_frame_count(const Setting& zoom) {
  if (!zoom.given()) return 1;
  return zoom.keys({"frames", "final_half_height"})["frames"].integer(1, most_frames);
}

std::vector<std::string> read_half_heights(const Setting& zoom, const View& view) {
  std::vector<std::string> half_heights{view.half_height};
  if (!zoom.given()) return half_heights;
  const std::int64_t steps = read_frame_count(zoom) - 1;
  if (!zoom["final_half_height"].given()) {
    zoom["final_half_height"].refuse(
        "give the last frame's, or zoom into a view.location from a view.half_height");
  }
  const std::string last = read_checked(zoom["final_half_height"], half_height_fault);
  if (steps == 0) return half_heights;

  BigFloat half_height(view.half_height);
  BigFloat ratio(last);
  mpfr_div(ratio, ratio, half_height, MPFR_RNDN);
  mpfr_rootn_ui(ratio, ratio, steps, MPFR_RNDN);
  for (std::int64_t step = 1; step < steps; ++step) {
    mpfr_mul(half_height, half_height, ratio, MPFR_RNDN);
    half_heights.push_back(half_height.to_decimal());
  }
  half_heights.push_back(last);
  return half_heights;
}

}  // namespace kiln::mandelbrot
