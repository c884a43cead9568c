#include "host/mandelbrot/location.hpp"

#include <map>
#include <sstream>

#include "host/core/config.hpp"
#include "host/core/decimal.hpp"
#include "host/core/error.hpp"
#include "host/core/text.hpp"
#include "host/mandelbrot/big_float.hpp"

namespace kiln::mandelbrot {
namespace {

constexpr const char* other_formula = "only the formula z^2 + c is supported";
constexpr const char* other_transform =
    "rotated, stretched and exponential views are not supported";

std::string half_height_of(const std::string& zoom) {
  BigFloat value(zoom);
  mpfr_ui_div(value, 2, value, MPFR_RNDN);
  return value.to_decimal();
}

std::string negated(const std::string& number) {
  if (number.starts_with('-')) return number.substr(1);
  return '-' + number.substr(number.starts_with('+') ? 1 : 0);
}

/// The "Key: value" lines of a .kfr file.
class KfrFile {
 public:
  explicit KfrFile(const Path& path) : name_(path.string()) {
    std::istringstream text(read_text(path));
    std::string line;
    for (int number = 1; std::getline(text, line); ++number) {
      const std::string_view view = trim(line);
      const auto colon = view.find(':');
      if (colon != std::string_view::npos) {
        entries_.emplace(trim(view.substr(0, colon)),
                         Entry{std::string(trim(view.substr(colon + 1))), number});
      } else if (!view.empty() && decimal_shape(view)) {
        kiln::refuse("{}:{}: digits with no key; keep each number on one line", name_, number);
      }
    }
  }

  bool has(const std::string& key) const { return entries_.contains(key); }

  [[noreturn]] void refuse(const std::string& key, const std::string& reason) const {
    const Entry& entry = find(key);
    kiln::refuse("{}:{}: {}: {}: {}", name_, entry.line, key, shorten(entry.value), reason);
  }

  std::string checked(const std::string& key,
                      std::optional<std::string> (*find_fault)(const std::string&)) const {
    if (const auto fault = find_fault(find(key).value)) refuse(key, *fault);
    return find(key).value;
  }

  double number(const std::string& key) const {
    if (!decimal_shape(find(key).value)) refuse(key, "must be a decimal number");
    return BigFloat(find(key).value).to_double();
  }

  /// Refuses any value but the one that leaves the picture as Kiln draws it.
  void require(const std::string& key, double plain_value, const char* reason) const {
    if (has(key) && number(key) != plain_value) refuse(key, reason);
  }

 private:
  struct Entry {
    std::string value;
    int line;
  };

  const Entry& find(const std::string& key) const {
    const auto [first, end] = entries_.equal_range(key);
    if (first == end) {
      kiln::refuse("{} has no line \"{}: ...\" (letter case matters)", name_, key);
    }
    for (auto other = first; other != end; ++other) {
      if (other->second.value == first->second.value) continue;
      kiln::refuse("{}: {} has different values on lines {} and {}", name_, key, first->second.line,
                   other->second.line);
    }
    return first->second;
  }

  std::string name_;
  std::multimap<std::string, Entry> entries_;
};

View read_kfr(const Path& path, bool with_limit) {
  const KfrFile file(path);
  file.require("Power", 2, other_formula);
  for (const char* key : {"FractalType", "UseHybridFormula", "SeedR", "SeedI"}) {
    file.require(key, 0, other_formula);
  }
  for (const char* key : {"Rotate", "RotateAngle", "StretchAmount", "ExponentialMap"}) {
    file.require(key, 0, other_transform);
  }
  file.require("Ratio", 360, other_transform);

  View view{{file.checked("Re", coordinate_fault), file.checked("Im", coordinate_fault)},
            half_height_of(file.checked("Zoom", zoom_fault))};
  if (!file.has("ImagPointsUp") || file.number("ImagPointsUp") == 0) {
    view.center[1] = negated(view.center[1]);
  }
  if (with_limit && file.has("Iterations")) {
    const double limit = file.number("Iterations");
    if (limit < 1 || limit > most_iterations || limit != std::floor(limit)) {
      file.refuse(
          "Iterations",
          fmt::format("must be a whole number from 1 to {}; view.max_iterations overrides it",
                      most_iterations));
    }
    view.max_iterations = static_cast<int>(limit);
  }
  return view;
}

void require_plain_formula(const Setting& formula) {
  formula.keys({"abs_x", "abs_y", "neg_x", "neg_y", "power", "opcodes"});
  for (const char* key : {"abs_x", "abs_y", "neg_x", "neg_y"}) {
    if (formula[key].otherwise(false).flag()) formula[key].refuse(other_formula);
  }
  if (formula["power"].otherwise(2).number() != 2) formula["power"].refuse(other_formula);
  if (trim(formula["opcodes"].otherwise("sqr add").text()) != "sqr add") {
    formula["opcodes"].refuse(other_formula);
  }
}

View read_f3(const Path& path, bool with_limit) {
  const Config config(read_text(path), path);
  const Setting root = config.root();
  // Files omit what has its default, so a misspelt name would quietly give another picture.
  root.keys({"program", "version", "location", "reference", "bailout", "algorithm", "image",
             "transform", "render", "newton", "opencl", "formula", "colour", "postprocessing"});
  if (root.names().empty()) refuse("{} is empty", path.string());
  if (root["formula"].given()) {
    for (const Setting& formula : root["formula"].items()) require_plain_formula(formula);
  }
  const Setting transform = root["transform"];
  for (const char* key : {"rotate", "stretch_amount"}) {
    if (transform[key].otherwise(0).number() != 0) transform[key].refuse(other_transform);
  }
  for (const char* key : {"exponential_map", "vertical_flip"}) {
    if (transform[key].otherwise(false).flag()) transform[key].refuse(other_transform);
  }

  const Setting location = root["location"].keys({"real", "imag", "zoom"});
  View view{{read_checked(location["real"].otherwise("0"), coordinate_fault),
             read_checked(location["imag"].otherwise("0"), coordinate_fault)},
            half_height_of(read_checked(location["zoom"].otherwise("1"), zoom_fault))};
  if (with_limit) {
    view.max_iterations = root["bailout"]["iterations"].otherwise(1024).integer(1, most_iterations);
  }
  if (transform["reflect"].otherwise(false).flag()) view.center[1] = negated(view.center[1]);
  return view;
}

}  // namespace

View read_location(const Setting& file, bool with_limit) {
  constexpr std::uintmax_t largest = 16 << 20;
  const Path path = file.input_file();
  if (std::filesystem::file_size(path) > largest) file.refuse("a location file is at most 16 MiB");
  const std::string extension = lower_case(path.extension().string());
  if (extension != ".kfr" && extension != ".toml") file.refuse("must be a .kfr or .f3.toml file");
  return extension == ".kfr" ? read_kfr(path, with_limit) : read_f3(path, with_limit);
}

}  // namespace kiln::mandelbrot
