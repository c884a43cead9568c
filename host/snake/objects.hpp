#pragma once

#include <stop_token>
#include <vector>

#include "host/snake/engine.hpp"
#include "host/snake/levels.hpp"

namespace kiln::snake {

struct Object {
  Polygon polygon;
  Region region;  ///< With its holes and missing pixels, but none of a neighbour's.
  double gain = 0;
  Sums inside;     ///< As its snake saw it.
  int parent = 0;  ///< A label, or 0. An object's label is its place in the list, from 1.
};

/// What a snake found, or a box in its place if that gains no less. A snake can stall with a needle
/// at a corner, which no move of one node draws in.
Object make_object(const Fit& fit);

struct Findings {
  std::vector<Object> objects;  ///< Parents come before their holes.
  double dispersion = 1;
  std::int64_t valid_pixels = 0;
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
