#pragma once

#include <stop_token>
#include <vector>

#include "host/snake/engine.hpp"
#include "host/snake/levels.hpp"

namespace kiln::snake {

struct Object {
  Polygon polygon;
  Region region;  ///< Of the polygon, with its holes and missing pixels.
  double gain = 0;
  int parent = 0;  ///< A label, or 0. An object's label is its place in the list, from 1.
};

/// A polygon whose pixels fill a box becomes that box.
Object make_object(const Polygon& polygon, double gain);

struct Findings {
  std::vector<Object> objects;  ///< Parents come before their holes.
  double dispersion = 1;
};

/// The method's thresholds on one image, with their defaults filled in. They are in nats, at a
/// dispersion of 1.
struct Thresholds {
  Thresholds(const Method& method, const Bounds& image);

  double object;
  double node;
};

/// The longest segment that a snake of about this size starts with.
int first_segment_length(const Bounds& size);

/// The one polygon that best splits the whole image.
Findings find_one_object(const Picture& picture, const Method& method, Engine& engine);

/// Objects that stand out from a band around them. What a stopped search returns is incomplete.
Findings find_objects(const Picture& picture, const Method& method, Engine& engine,
                      const std::stop_token& stop);

}  // namespace kiln::snake
