#include "host/snake/output.hpp"

#include <algorithm>
#include <numeric>

#include "host/core/text.hpp"
#include "host/run/sink.hpp"

namespace kiln::snake {
namespace {

constexpr const char* image_axis = "/images/image";
constexpr const char* object_axis = "/objects/object";

void write_images(Sink& sink, std::span<const Source> sources, std::int64_t first,
                  std::span<const ImageResult> results) {
  const std::int64_t count = std::ssize(results);
  const auto put = [&](const std::string& name, const auto& value_of) {
    std::vector<decltype(value_of(sources[0], results[0]))> values(count);
    std::ranges::transform(sources, results, values.begin(), value_of);
    sink.put("/images/" + name, {{first}, {count}}, std::move(values));
  };
  put("path", [](auto& source, auto&) { return source.path.string(); });
  put("page", [](auto& source, auto&) { return source.page; });
  put("width", [](auto& source, auto&) { return source.header.width; });
  put("height", [](auto& source, auto&) { return source.header.height; });
  put("status", [](auto&, auto& result) { return result.error.empty() ? "ok" : result.error; });
  put("object_count", [](auto&, auto& result) { return std::ssize(result.findings.objects); });
  put("dispersion", [](auto&, auto& result) { return result.findings.dispersion; });
  put("valid_pixels", [](auto&, auto& result) { return result.findings.valid_pixels; });
  put("crs",
      [](auto& source, auto&) { return source.header.placement.value_or(MapPlacement{}).crs; });
  std::vector<double> transforms;
  for (const Source& source : sources) {
    const auto transform = source.header.placement.value_or(MapPlacement{}).transform;
    transforms.insert(transforms.end(), transform.begin(), transform.end());
  }
  sink.put("/images/transform", {{first, 0}, {count, 6}}, std::move(transforms));
}

void write_objects(Sink& sink, std::int64_t first, std::span<const ImageResult> results) {
  std::vector<std::int64_t> image, label, parent, vertex_count, area;
  std::vector<double> centroid, mean, variance, gain;
  std::vector<std::int32_t> vertices;
  for (std::int64_t i = 0; i < std::ssize(results); ++i) {
    const auto& objects = results[i].findings.objects;
    for (std::int64_t j = 0; j < std::ssize(objects); ++j) {
      const Statistics& statistics = results[i].labelling.statistics[j];
      const auto pixels = static_cast<double>(statistics.area);
      image.push_back(first + i);
      label.push_back(j + 1);
      parent.push_back(objects[j].parent);
      vertex_count.push_back(std::ssize(objects[j].polygon));
      area.push_back(statistics.area);
      centroid.insert(centroid.end(), {statistics.x_sum / pixels, statistics.y_sum / pixels});
      mean.push_back(statistics.mean);
      variance.push_back(statistics.scatter / pixels);
      gain.push_back(objects[j].gain);
      for (const Point point : objects[j].polygon)
        vertices.insert(vertices.end(), {point.x, point.y});
    }
  }
  sink.append("/objects/image", std::move(image));
  sink.append("/objects/label", std::move(label));
  sink.append("/objects/parent", std::move(parent));
  sink.append("/objects/vertex_count", std::move(vertex_count));
  sink.append("/objects/area", std::move(area));
  sink.append("/objects/centroid", std::move(centroid));
  sink.append("/objects/mean", std::move(mean));
  sink.append("/objects/variance", std::move(variance));
  sink.append("/objects/gain", std::move(gain));
  sink.append("/contours/vertices", std::move(vertices));
}

}  // namespace

Bounds size_of(const Source& source) {
  if (!source.error.empty()) return {0, 0, 0, 0};
  return {0, 0, static_cast<int>(source.header.width), static_cast<int>(source.header.height)};
}

void lay_out(const Settings& settings, Plan& plan) {
  using enum ElementType;
  plan.axes = {{image_axis, std::ssize(settings.sources)},
               {"/images/coefficient", 6},
               {object_axis, growing},
               {"/contours/vertex", growing},
               {"/xy", std::vector<std::string>{"x", "y"}}};
  plan.arrays = {{"/images/path", text, {image_axis}},
                 {"/images/page", int64, {image_axis}},
                 {"/images/width", int64, {image_axis}, "pixel"},
                 {"/images/height", int64, {image_axis}, "pixel"},
                 {"/images/status", text, {image_axis}},
                 {"/images/object_count", int64, {image_axis}},
                 {"/images/dispersion", float64, {image_axis}},
                 {"/images/valid_pixels", int64, {image_axis}, "pixel"},
                 {"/images/crs", text, {image_axis}},
                 {"/images/transform", float64, {image_axis, "/images/coefficient"}},
                 {"/objects/image", int64, {object_axis}},
                 {"/objects/label", int64, {object_axis}},
                 {"/objects/parent", int64, {object_axis}},
                 {"/objects/vertex_count", int64, {object_axis}},
                 {"/objects/area", int64, {object_axis}, "pixel"},
                 {"/objects/centroid", float64, {object_axis, "/xy"}, "pixel"},
                 {"/objects/mean", float64, {object_axis}},
                 {"/objects/variance", float64, {object_axis}},
                 {"/objects/gain", float64, {object_axis}, "nat"},
                 {"/contours/vertices", int32, {"/contours/vertex", "/xy"}, "pixel"}};
  plan.item_files = settings.overlays;
  if (!settings.labels) return;
  const std::size_t label_bytes = hdf5::element_bytes(label_type(settings.method));
  for (const Source& source : settings.sources) {
    plan.item_array_bytes += static_cast<double>(size_of(source).pixels() * label_bytes);
  }
}

void write_results(Sink& sink, const Settings& settings, std::int64_t first,
                   std::span<ImageResult> results) {
  const auto sources = std::span(settings.sources).subspan(first, results.size());
  write_images(sink, sources, first, results);
  write_objects(sink, first, results);
  std::vector<std::pair<ItemArray, DeflatedChunks>> labels;
  std::size_t bytes = 0;
  for (std::int64_t i = 0; i < std::ssize(results); ++i) {
    if (!results[i].error.empty()) {
      sink.fail(first + i, results[i].error);
    } else if (settings.labels) {
      for (const auto& chunk : results[i].labelling.chunks) bytes += chunk.size();
      labels.emplace_back(label_array(first + i, size_of(sources[i]), settings.method),
                          std::move(results[i].labelling.chunks));
    }
  }
  sink.later(bytes, [labels = std::move(labels)](Part& part) {
    for (const auto& [array, chunks] : labels) part.put(array, chunks);
  });
}

Facts finish_tables(const hdf5::File& result) {
  const auto vertex_counts = result.dataset("/objects/vertex_count").read<std::int64_t>();
  std::vector<std::int64_t> firsts(vertex_counts.size());
  std::exclusive_scan(vertex_counts.begin(), vertex_counts.end(), firsts.begin(), std::int64_t{0});
  write_array(result, "/objects/first_vertex", {object_axis}, firsts);

  const auto counts = result.dataset("/images/object_count").read<std::int64_t>();
  const auto parents = result.dataset("/objects/parent").read<std::int64_t>();
  const auto outer = std::ranges::count(parents, 0);
  std::string found = outer == 0 ? "no object" : format_count(outer, "object");
  if (outer < std::ssize(parents))
    found += " with " + format_count(std::ssize(parents) - outer, "hole");
  if (counts.size() > 1 && outer > 0) {
    found += fmt::format(", in {} of {} images", std::ssize(counts) - std::ranges::count(counts, 0),
                         counts.size());
  } else if (parents.size() == 1) {
    const auto centroid = result.dataset("/objects/centroid").read<double>();
    const auto number = [&](const char* path) { return result.dataset(path).read<double>()[0]; };
    found += fmt::format(
        ": {} pixels about ({:.1f}, {:.1f}), mean {:.6g}, {} vertices, gain {:.0f} nats",
        number("/objects/area"), centroid[0], centroid[1], number("/objects/mean"),
        vertex_counts[0], number("/objects/gain"));
  }
  Facts facts{{"found", found}};
  const auto statuses = result.dataset("/images/status").read_text();
  const auto left_out = std::ssize(statuses) - std::ranges::count(statuses, "ok");
  const auto valid_pixels = result.dataset("/images/valid_pixels").read<std::int64_t>();
  const auto blank = std::ranges::count(valid_pixels, 0) - left_out;
  if (blank > 0) facts.emplace_back("no data", "in " + format_count(blank, "image"));
  return facts;
}

}  // namespace kiln::snake
