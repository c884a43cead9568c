#include "host/snake/settings.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/error.hpp"
#include "host/core/file_list.hpp"
#include "host/core/parallel.hpp"
#include "host/core/text.hpp"
#include "host/run/job.hpp"
#include "host/snake/demo.hpp"

namespace kiln::snake {
namespace {

constexpr std::size_t most_initial_vertices = 10'000;

const std::vector<std::string>& noise_names() {
  static const std::vector<std::string> names{"gaussian", "gaussian-shared", "gamma", "poisson"};
  return names;
}

/// The words are in the order of the enumeration, and the first is the default.
template <class Enum>
Enum choose(const Setting& setting, const std::vector<std::string>& words) {
  const auto word = std::ranges::find(words, setting.otherwise(words[0]).choice(words));
  return static_cast<Enum>(word - words.begin());
}

std::optional<double> positive_if_given(const Setting& setting) {
  return setting.given() ? std::optional(setting.positive()) : std::nullopt;
}

/// Nodes sit on pixel corners, so a coordinate goes to the nearest.
int read_coordinate(const Setting& setting) {
  const double value = std::round(setting.number());
  if (value < 0 || value > max_side)
    setting.refuse("must be from 0 to the image's width or height");
  return static_cast<int>(value);
}

Polygon read_polygon(const Setting& setting) {
  Polygon polygon;
  for (const Setting& vertex : setting.items()) {
    const auto xy = vertex.items(2);
    const Point point{read_coordinate(xy[0]), read_coordinate(xy[1])};
    if (polygon.empty() || polygon.back() != point) polygon.push_back(point);
  }
  if (polygon.size() > 1 && polygon.back() == polygon.front()) polygon.pop_back();
  if (polygon.size() < 3 || polygon.size() > most_initial_vertices) {
    setting.refuse("must have from 3 to {} different vertices", most_initial_vertices);
  }
  if (!is_simple(polygon)) setting.refuse("the polygon crosses or touches itself");
  if (!is_clockwise(polygon)) std::ranges::reverse(polygon);
  return polygon;
}

Polygon read_initial(const Setting& initial) {
  if (!initial.is_table()) {
    if (initial.otherwise("auto").is_text() && lower_case(initial.text()) == "auto") {
      initial.choice({"auto"});
      return {};
    }
    initial.refuse(
        R"(must be "auto", {{ rectangle = [x0, y0, x1, y1] }} or {{ polygon = [[x, y], ...] }})");
  }
  initial.keys({"rectangle", "polygon"});
  if (initial["rectangle"].given() == initial["polygon"].given()) {
    initial.refuse("must have either rectangle or polygon");
  }
  if (initial["polygon"].given()) return read_polygon(initial["polygon"]);
  const auto corners = initial["rectangle"].items(4);
  const Bounds box{read_coordinate(corners[0]), read_coordinate(corners[1]),
                   read_coordinate(corners[2]), read_coordinate(corners[3])};
  if (box.width() <= 0 || box.height() <= 0) {
    initial["rectangle"].refuse("must be [x0, y0, x1, y1], with x0 < x1 and y0 < y1");
  }
  return outline(box);
}

int read_object_limit(const Setting& objects) {
  if (!objects.is_text()) return static_cast<int>(objects.otherwise(1).integer(1, all_objects - 1));
  objects.choice({"all"});
  return all_objects;
}

std::optional<double> read_min_gain(const Setting& setting) {
  if (!setting.given()) return std::nullopt;
  if (setting.number() < 0) setting.refuse("must be 0 or more");
  return setting.number();
}

Method read_method(const Setting& snake) {
  snake.keys({"noise", "objects", "initial", "min_gain", "polarity", "node_gain", "dispersion"});
  const std::string polarity =
      snake["polarity"].otherwise("auto").choice({"auto", "bright", "dark"});
  return {.noise = choose<Noise>(snake["noise"], noise_names()),
          .polarity = polarity == "auto"     ? Polarity::either
                      : polarity == "bright" ? Polarity::bright
                                             : Polarity::dark,
          .objects = read_object_limit(snake["objects"]),
          .initial = read_initial(snake["initial"]),
          .min_gain = read_min_gain(snake["min_gain"]),
          .node_gain = positive_if_given(snake["node_gain"]),
          .dispersion = positive_if_given(snake["dispersion"])};
}

void check_source(const Source& source, const Settings& settings) {
  const ImagePage& page = source.header;
  if (std::max(page.width, page.height) > max_side) {
    refuse("{} is {} x {} pixels, but a side may be at most {}", source.name(), page.width,
           page.height, max_side);
  }
  source.file->check_channel(source.page, settings.channel);
  const Bounds start = bounds_of(settings.method.initial);
  if (start.x1 > page.width || start.y1 > page.height) {
    refuse("snake.initial reaches to x = {} and y = {}, but {} is {} wide and {} high", start.x1,
           start.y1, source.name(), page.width, page.height);
  }
}

std::vector<Source> list_pages(const Path& path, const std::shared_ptr<const ImageFile>& file,
                               const Settings& settings) {
  std::vector<Source> sources;
  for (std::int64_t page = 0; page < std::ssize(file->pages()); ++page) {
    if (is_of_another_channel(file->pages()[page], settings.channel)) continue;
    sources.push_back({path, file, page, file->pages()[page]});
    try {
      check_source(sources.back(), settings);
    } catch (const InputError& error) {
      sources.back().error = error.what();
    }
  }
  return sources;
}

Path read_one_file(const Setting& file) {
  const Path path = file.path();
  std::error_code unknown;
  if (std::filesystem::is_directory(path, unknown)) {
    file.refuse(R"(it is a folder; for a batch, set input.files = ["{}"] instead)",
                (path / "*").string());
  }
  if (!std::filesystem::exists(path, unknown) &&
      path.string().find_first_of("*?") != std::string::npos) {
    file.refuse("a pattern belongs in input.files");
  }
  return file.input_file();
}

std::vector<Source> open_files(const Setting& input, const Settings& settings) {
  const std::string dataset = input["dataset"].given() ? input["dataset"].text() : "";
  const auto paths = input["files"].given() ? read_file_list(input["files"])
                                            : std::vector{read_one_file(input["file"])};
  std::vector<std::vector<Source>> by_file(paths.size());
  parallel_for(std::ssize(paths), 1, [&](std::int64_t i, std::int64_t) {
    try {
      by_file[i] = list_pages(paths[i], ImageFile::open(paths[i], dataset), settings);
    } catch (const InputError& error) {
      by_file[i] = {{.path = paths[i], .error = error.what()}};
    }
  });
  std::vector<Source> sources;
  for (auto& pages : by_file) std::ranges::move(pages, std::back_inserter(sources));
  return sources;
}

void read_input(const Setting& input, std::uint64_t seed, Settings& settings) {
  input.keys({"file", "files", "demo", "dataset", "channel", "nodata", "values"});
  if (input["files"].given() && input["file"].given()) {
    input["files"].refuse("give either file or files, not both");
  }
  if (input["channel"].given()) settings.channel = input["channel"].integer(0, 65535);
  if (input["nodata"].given()) settings.nodata = input["nodata"].number();
  settings.values = choose<Values>(input["values"], {"intensity", "amplitude", "db"});

  // A file takes the demo's place, so that --set input.file=... works on the examples.
  const std::string demo = input["demo"].given() ? input["demo"].choice(demo_names()) : "";
  if (input["file"].given() || input["files"].given()) {
    settings.sources = open_files(input, settings);
  } else if (!demo.empty()) {
    settings.sources = list_pages(demo, open_demo(demo, seed), settings);
  } else {
    input["file"].refuse(R"(name an image, or list several as files = ["frames/*.png"])");
  }
  settings.is_batch = settings.sources.size() > 1;
  if (std::ranges::none_of(settings.sources, &std::string::empty, &Source::error)) {
    refuse("{}{}", settings.is_batch ? "no image can be used. The first: " : "",
           settings.sources[0].error);
  }
}

std::vector<Path> name_overlays(const Path& folder, const std::vector<Source>& sources) {
  std::vector<Path> inputs;
  for (const Source& source : sources) {
    Path& input = inputs.emplace_back(source.path);
    if (!source.file || source.file->pages().size() == 1) continue;
    const auto digits = std::to_string(source.file->pages().size() - 1).size();
    input.replace_filename(fmt::format("{}_{:0{}}{}", source.path.stem().string(), source.page,
                                       digits, source.path.extension().string()));
  }
  return mirror_paths(inputs, folder, ".png");
}

/// One GeoJSON file has one coordinate system.
void require_one_crs(const Setting& geojson, const std::vector<Source>& sources) {
  const auto crs = [](const Source& source) {
    return source.header.placement ? source.header.placement->crs : "pixels";
  };
  const Source& first = *std::ranges::find(sources, "", &Source::error);
  for (const Source& source : sources) {
    if (!source.error.empty() || crs(source) == crs(first)) continue;
    geojson.refuse("the coordinates of {} are in {}, and those of {} in {}; run them separately",
                   first.name(), crs(first), source.name(), crs(source));
  }
}

}  // namespace

std::string Source::name() const {
  return file && file->pages().size() > 1 ? fmt::format("page {} of {}", page, path.string())
                                          : path.string();
}

std::string noise_name(Noise noise) { return noise_names()[static_cast<int>(noise)]; }

Settings read_settings(const Setting& config) {
  config.keys({"seed", "input", "snake", "output"});
  const Setting output = config["output"].keys({"labels", "overlay", "geojson", "arrays"});
  Settings settings{.method = read_method(config["snake"])};
  const bool kept = keeps_array(config, "labels", {"labels"});
  settings.labels = output["labels"].otherwise(true).flag() && kept;
  read_input(config["input"], read_seed(config), settings);
  if (output["overlay"].given()) {
    const Path folder = output["overlay"].path();
    const bool names_the_file =
        !settings.is_batch && lower_case(folder.extension().string()) == ".png";
    settings.overlays =
        names_the_file ? std::vector{folder} : name_overlays(folder, settings.sources);
  }
  if (output["geojson"].given()) require_one_crs(output["geojson"], settings.sources);
  return settings;
}

}  // namespace kiln::snake
