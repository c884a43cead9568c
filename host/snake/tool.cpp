#include "host/snake/tool.hpp"

#include <algorithm>

#include "host/core/machine.hpp"
#include "host/core/text.hpp"
#include "host/snake/geojson.hpp"
#include "host/snake/image_task.hpp"

namespace kiln::snake {
namespace {

/// How many images are worked on at once, and in how much memory.
struct Schedule {
  Schedule(const Settings& settings, bool on_gpu) {
    const bool searches = settings.method.objects > 1;
    double image_bytes = 0;
    for (const Source& source : settings.sources) {
      const Bounds size = size_of(source);
      const ImagePage& page = source.header;
      const bool own_levels =
          page.sample_bytes > 2 || page.channels > 1 || settings.values != Values::intensity;
      const Fit fit{.levels = {nullptr, size.x1, size.y1, own_levels || searches ? 4 : 2},
                    .options = {.law = {settings.method.noise}},
                    .polygon = settings.method.initial};
      std::size_t bytes = 0;
      lay_out_with_copies(fit, nullptr, bytes);
      arena_bytes = std::max(arena_bytes, bytes);
      largest_pixels = std::max(largest_pixels, size.pixels());
      // The samples; intensities and levels; a search's canvases and cells.
      const int per_pixel = page.channels * page.sample_bytes + (own_levels ? 8 : 0) +
                            (settings.values != Values::intensity ? 4 : 0) + (searches ? 14 : 0);
      image_bytes = std::max(image_bytes,
                             static_cast<double>(size.pixels() * per_pixel + (on_gpu ? 0 : bytes)));
    }

    // On a GPU, a worker sleeps while its image is there. Behind the image on each multiprocessor,
    // others are being labelled, waiting, and being decoded.
    const std::int64_t room =
        std::min<std::int64_t>(available_memory() / (on_gpu ? 64 : 256), 1 << (on_gpu ? 29 : 28));
    const std::int64_t fitting = std::clamp<std::int64_t>(room / largest_pixels, on_gpu ? 3 : 1,
                                                          on_gpu ? 192 : thread_count());
    workers = static_cast<int>(std::min(fitting, std::ssize(settings.sources)));
    images_per_task = on_gpu                     ? divide_up(workers, 6)
                      : workers < thread_count() ? workers
                                                 : 4 * workers;
    read_ahead = on_gpu ? 8 : 1;
    host_bytes = image_bytes * workers;
    constexpr std::size_t shared_arena = std::size_t{2} << 30;
    constexpr std::size_t search_windows = std::size_t{256} << 20;
    arena_bytes = std::max(arena_bytes, std::min(arena_bytes * workers, shared_arena)) +
                  (searches ? search_windows : 0);
  }

  int workers;
  int images_per_task;
  int read_ahead;
  std::int64_t largest_pixels = 1;
  std::size_t arena_bytes = 0;
  double host_bytes;
};

Facts describe(const Settings& settings) {
  const Source& largest = *std::ranges::max_element(
      settings.sources, {}, [](const Source& source) { return size_of(source).pixels(); });
  const bool alike = std::ranges::all_of(settings.sources, [&](const Source& source) {
    return !source.error.empty() || size_of(source).holds(size_of(largest));
  });
  const Method& method = settings.method;
  const std::string sought = method.objects == all_objects ? "all objects and their holes"
                             : method.objects == 1
                                 ? "one object"
                                 : fmt::format("up to {} objects", method.objects);
  Facts facts{
      {"input",
       fmt::format("{} of {}{} x {} pixels", format_count(std::ssize(settings.sources), "image"),
                   alike ? "" : "up to ", largest.header.width, largest.header.height)},
      {"snake",
       fmt::format("{} noise; {}, gaining over {:.4g} nats times the dispersion",
                   noise_name(method.noise), sought, Thresholds(method, size_of(largest)).object)}};
  const auto is_unusable = [](const Source& source) { return !source.error.empty(); };
  if (const auto count = std::ranges::count_if(settings.sources, is_unusable); count > 0) {
    facts.emplace_back(
        "left out",
        fmt::format("{}{} {}", format_count(count, "image"), count > 1 ? ". The first:" : ":",
                    std::ranges::find_if(settings.sources, is_unusable)->error));
  }
  if (!settings.overlays.empty()) {
    facts.emplace_back("overlay",
                       settings.overlays[0].string() + (settings.is_batch ? ", ..." : ""));
  }
  return facts;
}

/// The work items are images.
class SnakeJob final : public Job {
 public:
  explicit SnakeJob(const Setting& config) : settings_(read_settings(config)) {}

  Plan plan(const Backend& backend) const override {
    const Schedule schedule(settings_, backend.gpu.has_value());
    Plan plan{.items = std::ssize(settings_.sources),
              .item_name = "image",
              .work_unit = "images",
              .read_ahead = schedule.read_ahead,
              .items_per_task = schedule.images_per_task,
              .host_bytes = schedule.host_bytes,
              .gpu_bytes = backend.gpu ? static_cast<double>(schedule.arena_bytes) : 0,
              .facts = describe(settings_)};
    lay_out(settings_, plan);
    return plan;
  }

  void verify(const Backend& /*backend*/) override {
    if (!settings_.is_batch) const Picture checked(settings_.sources[0], settings_);
  }

  void open(const Backend& backend) override {
    const Schedule schedule(settings_, backend.gpu.has_value());
    workers_ = std::make_unique<Workers>(
        make_engine(backend, schedule.arena_bytes, schedule.largest_pixels),
        backend.gpu.has_value(), schedule.workers);
  }

  void use_item_files(const ItemFiles& files) override { overlays_ = &files; }

  std::unique_ptr<Task> load(std::int64_t item) override { return load_together(item, 1); }

  std::unique_ptr<Task> load_together(std::int64_t first, std::int64_t count) override {
    return std::make_unique<ImageTask>(settings_, *workers_, *overlays_, first, count);
  }

 private:
  Settings settings_;
  std::unique_ptr<Workers> workers_;
  const ItemFiles* overlays_ = nullptr;
};

Finish read_finish(const Setting& config) {
  const Setting geojson = config["output"]["geojson"];
  return [geojson_file = geojson.given() ? geojson.side_file() : Path()](
             const hdf5::File& result, const SideFiles& side_files) {
    Outcome outcome{finish_tables(result)};
    if (!geojson_file.empty()) {
      export_geojson(result, side_files(geojson_file));
      outcome.facts.emplace_back("GeoJSON", geojson_file.string());
    }
    return outcome;
  };
}

}  // namespace

Tool tool() {
  return {
      .name = "kiln-snake",
      .summary = "Outlines objects in very noisy and very large images with a statistical snake.",
      .example =
#include "snake_example.toml"
          ,
      .read_job = [](const Setting& config) { return std::make_unique<SnakeJob>(config); },
      .read_finish = read_finish};
}

}  // namespace kiln::snake
