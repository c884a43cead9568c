#include "host/mandelbrot/output.hpp"

#include <future>

#include "host/core/large_vector.hpp"
#include "host/io/png_writer.hpp"
#include "host/mandelbrot/limit_search.hpp"

namespace kiln::mandelbrot {
namespace {

/// A plan can hold text only as an axis's labels, so the half-heights travel as one to the end.
constexpr const char* half_height_labels = "/half_height_label";

void settle_half_heights(const hdf5::File& result) {
  const auto half_heights = result.dataset(half_height_labels).read_text();
  result.remove(half_height_labels);
  write_array(result, "/half_height", {"/frame"}, half_heights);
}

/// Reads each slab of rows while the one before is compressed.
void export_png(const hdf5::File& result, const Output& output, std::int64_t frame,
                const Path& path) {
  const hdf5::Dataset rgb = result.dataset("/rgb");
  PngWriter writer(path, {output.width, output.height});
  LargeVector<std::uint8_t> read;
  LargeVector<std::uint8_t> compressed;
  std::future<void> writing;
  for_each_slab({{frame, 0, 0, 0}, {1, output.height, output.width, 3}}, slab_bytes,
                [&](const Box& box) {
                  read.resize(element_count(box.count));
                  rgb.read(box, hdf5::library_type(ElementType::uint8), read.data());
                  if (writing.valid()) writing.get();
                  std::swap(read, compressed);
                  writing = std::async(std::launch::async, [&] { writer.write(compressed); });
                });
  writing.get();
}

void report_limits(const hdf5::File& result, Outcome& outcome) {
  if (result.integer("given_max_iterations") > 0) return;
  const auto [least, most] = std::ranges::minmax(result.dataset("/max_iterations").read<int>());
  outcome.facts.emplace_back("max_iterations", least == most
                                                   ? std::to_string(most)
                                                   : fmt::format("{} to {}", least, most));
  if (least == LimitSearch::given_up) {
    outcome.warnings.push_back(fmt::format(
        "a frame is still blank after {} iterations; set view.max_iterations to go further",
        LimitSearch::highest));
  }
  if (most < LimitSearch::highest) return;
  outcome.warnings.push_back(fmt::format(
      "the picture may not have settled by {} iterations; set view.max_iterations to go further",
      most));
}

}  // namespace

void lay_out(const Settings& settings, Plan& plan) {
  const Output& output = settings.output;
  const auto& [re, im] = settings.view.center;
  plan.axes = {{"/frame", output.frames},
               {"/y", output.height},
               {"/x", output.width},
               {"/channel", std::vector<std::string>{"red", "green", "blue"}},
               {"/center", std::vector{re, im}},
               {half_height_labels, settings.half_heights}};
  const std::vector<std::string> pixel{"/frame", "/y", "/x"};
  const std::vector<std::string> channel{"/frame", "/y", "/x", "/channel"};
  plan.arrays = {{"/max_iterations", ElementType::int32, {"/frame"}}};
  if (output.iterations) plan.arrays.push_back({"/iterations", ElementType::int32, pixel});
  if (output.smooth) plan.arrays.push_back({"/smooth", ElementType::float64, pixel});
  if (output.light) plan.arrays.push_back({"/light", ElementType::uint32, channel});
  if (output.stores_rgb()) plan.arrays.push_back({"/rgb", ElementType::uint8, channel});
  plan.attributes = {
      {"samples", std::int64_t{settings.samples}},
      {"given_max_iterations", std::int64_t{settings.view.max_iterations.value_or(0)}}};
  for (std::int64_t frame = 0; frame < output.frames && output.png_per_item(); ++frame) {
    plan.item_files.push_back(output.png_of(frame));
  }
}

Box box_of(const Settings& settings, std::int64_t item, int channels) {
  const Raster band = settings.band(item);
  Box box{{item / settings.bands(), band.rows.first, 0}, {1, band.rows.count, band.width}};
  if (channels > 1) {
    box.start.push_back(0);
    box.count.push_back(channels);
  }
  return box;
}

Finish read_finish(const Setting& config) {
  return [output = read_output(config)](const hdf5::File& result, const SideFiles& side_files) {
    Outcome outcome;
    report_limits(result, outcome);
    if (!output.png.empty()) {
      for (std::int64_t frame = 0; frame < output.frames && !output.png_per_item(); ++frame) {
        export_png(result, output, frame, side_files(output.png_of(frame)));
      }
      if (output.stores_rgb() && !output.rgb) remove_array(result, "/rgb");
      const std::string last = " to " + output.png_of(output.frames - 1).filename().string();
      outcome.facts.emplace_back("picture",
                                 output.png_of(0).string() + (output.frames > 1 ? last : ""));
    }
    settle_half_heights(result);
    return outcome;
  };
}

}  // namespace kiln::mandelbrot
