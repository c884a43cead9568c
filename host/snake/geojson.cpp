#include "host/snake/geojson.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <fstream>
#include <span>

#include "host/core/error.hpp"

namespace kiln::snake {
namespace {

using Json = nlohmann::ordered_json;

std::string spell(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// The member of GeoJSON 2008 that GDAL and QGIS read. Null says that no system can be assumed.
Json name_crs(const std::string& crs) {
  if (!crs.starts_with("EPSG:")) return nullptr;
  const std::string urn = crs == "EPSG:4326" ? "OGC:1.3:CRS84" : "EPSG::" + crs.substr(5);
  return {{"type", "name"}, {"properties", {{"name", "urn:ogc:def:crs:" + urn}}}};
}

class Features {
 public:
  explicit Features(const hdf5::File& result) : result_(result), holes_(images_.size()) {
    for (std::int64_t i = 0; i < count(); ++i) {
      if (parents_[i] > 0) holes_[i - labels_[i] + parents_[i]].push_back(i);
    }
  }

  std::int64_t count() const { return std::ssize(images_); }

  Json operator[](std::int64_t i) const {
    Json rings = Json::array({ring(i, true)});
    for (const std::int64_t hole : holes_[i]) rings.push_back(ring(hole, false));
    return {{"type", "Feature"},
            {"properties",
             {{"image", images_[i]},
              {"path", paths_[images_[i]]},
              {"page", pages_[images_[i]]},
              {"label", labels_[i]},
              {"parent", parents_[i]},
              {"area", areas_[i]},
              {"mean", means_[i]},
              {"variance", variances_[i]},
              {"gain", gains_[i]}}},
            {"geometry", {{"type", "Polygon"}, {"coordinates", rings}}}};
  }

 private:
  std::vector<std::int64_t> integers(const char* path) const {
    return result_.dataset(path).read<std::int64_t>();
  }
  std::vector<double> reals(const char* path) const { return result_.dataset(path).read<double>(); }

  /// Closed, and anticlockwise on the map if it is an outer ring.
  Json ring(std::int64_t object, bool outer) const {
    const auto t = std::span(transforms_).subspan(6 * images_[object], 6);
    const bool reversed = (t[1] * t[5] - t[2] * t[4] > 0) != outer;
    const std::int64_t count = vertex_counts_[object];
    Json points = Json::array();
    for (std::int64_t i = 0; i <= count; ++i) {
      const std::int64_t vertex = first_vertices_[object] + (reversed ? count - i : i) % count;
      const double x = vertices_[2 * vertex];
      const double y = vertices_[2 * vertex + 1];
      points.push_back({t[0] + t[1] * x + t[2] * y, t[3] + t[4] * x + t[5] * y});
    }
    return points;
  }

  const hdf5::File& result_;
  std::vector<std::string> paths_ = result_.dataset("/images/path").read_text();
  std::vector<std::int64_t> pages_ = integers("/images/page");
  std::vector<double> transforms_ = reals("/images/transform");
  std::vector<std::int64_t> images_ = integers("/objects/image");
  std::vector<std::int64_t> labels_ = integers("/objects/label");
  std::vector<std::int64_t> parents_ = integers("/objects/parent");
  std::vector<std::int64_t> areas_ = integers("/objects/area");
  std::vector<std::int64_t> first_vertices_ = integers("/objects/first_vertex");
  std::vector<std::int64_t> vertex_counts_ = integers("/objects/vertex_count");
  std::vector<double> means_ = reals("/objects/mean");
  std::vector<double> variances_ = reals("/objects/variance");
  std::vector<double> gains_ = reals("/objects/gain");
  std::vector<double> vertices_ = reals("/contours/vertices");
  std::vector<std::vector<std::int64_t>> holes_;
};

}  // namespace

void export_geojson(const hdf5::File& result, const Path& path) {
  // Images that could not be read have none, and all others have the same.
  const std::string crs = std::ranges::max(result.dataset("/images/crs").read_text());
  const Features features(result);
  std::ofstream file(path);
  file << R"({"type":"FeatureCollection","crs":)" << spell(name_crs(crs)) << R"(,"features":[)";
  for (std::int64_t i = 0; i < features.count(); ++i)
    file << (i > 0 ? ",\n" : "\n") << spell(features[i]);
  file << "\n]}\n";
  file.close();
  if (!file) fail("cannot write {}", path.string());
}

}  // namespace kiln::snake
