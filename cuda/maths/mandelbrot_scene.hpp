#pragma once

#include "cuda/maths/mandelbrot_color.hpp"
#include "cuda/maths/mandelbrot_interior.hpp"
#include "cuda/maths/random.hpp"

// What an engine is asked to draw: a band of an image's rows, in square tiles.
namespace kiln::mandelbrot {

inline constexpr int tile_side = 8;
inline constexpr int tile_pixels = tile_side * tile_side;

struct Pixel {
  int x;
  int y;  ///< From the top of the band.
};

struct Span {
  int first = 0;
  int count = 0;
};

struct Raster {
  int width;
  int height;
  Span rows;
  std::uint64_t seed = 0;

  KILN_FORMULA int pixels() const { return width * rows.count; }
  KILN_FORMULA int tiles_across() const { return divide_up(width, tile_side); }
  KILN_FORMULA int tiles() const { return tiles_across() * divide_up(rows.count, tile_side); }

  KILN_FORMULA Pixel pixel(int tile, int place) const {
    return {tile % tiles_across() * tile_side + place % tile_side,
            tile / tiles_across() * tile_side + place / tile_side};
  }
  KILN_FORMULA bool contains(const Pixel& pixel) const {
    return pixel.x < width && pixel.y < rows.count;
  }
  KILN_FORMULA int index(const Pixel& pixel) const { return pixel.y * width + pixel.x; }

  /// In pixels from the image's centre, for a place that far right of and below a pixel's corner.
  KILN_FORMULA Complex point(const Pixel& pixel, double right, double down) const {
    return {pixel.x - 0.5 * width + right, 0.5 * height - (rows.first + pixel.y) - down};
  }
  KILN_FORMULA Complex tile_center(int tile) const {
    return point(pixel(tile, 0), 0.5 * tile_side, 0.5 * tile_side);
  }

  /// Sample 0 is the pixel's centre. The others follow Roberts's R2 sequence, which covers a square
  /// evenly wherever it is cut off, from a random start in each pixel.
  KILN_FORMULA Complex sample_point(const Pixel& pixel, int sample) const {
    if (sample == 0) return point(pixel, 0.5, 0.5);
    const DoubleWord item = static_cast<DoubleWord>(rows.first) * width + index(pixel);
    const RandomWords start = random_words(seed, Purpose::pixel_jitter, item, 0);
    return point(pixel, uniform_float(start.word[0] + 0xC13FA9A9U * sample),
                 uniform_float(start.word[1] + 0x91E10DA6U * sample));
  }
};

struct Scene {
  static constexpr unsigned longest_survey = 1 << 20;

  Raster raster;
  unsigned limit;
  bool deep;      ///< Whether samples need `perturbed`. Proofs use it in any case.
  bool mirrored;  ///< Whether the raster is the top half of an image that the real axis mirrors.
  Direct direct;
  Perturbed perturbed;
  std::uint8_t* tile_inside;  ///< 1 for a tile that a survey has shown to be inside the set.

  /// A tile is worth a proof if its centre lasts this long.
  KILN_FORMULA unsigned survey_limit() const {
    return std::min(limit / 4, unsigned{longest_survey});
  }

  /// For a tile whose centre ended so. The cardioid and the disc need no proof.
  KILN_FORMULA bool is_worth_proof(int tile, const Escape& center) const {
    return center.count < 0 &&
           !perturbed.plainly_inside(perturbed.start(raster.tile_center(tile)).c);
  }

  KILN_FORMULA bool prove_inside(int tile) const {
    constexpr double tile_radius = 0.75 * tile_side;
    constexpr int least_plain_exponent = -400;
    const Complex point = raster.tile_center(tile);
    const auto steps = static_cast<int>(survey_limit());
    return perturbed.pixel.exponent > least_plain_exponent
               ? InteriorProof<Complex>(perturbed, point, steps / 2).covers(tile_radius)
               : InteriorProof<Extended>(perturbed, point, steps / 8).covers(tile_radius);
  }
};

/// Where samples go. An array that is not wanted is null.
struct Canvas {
  Coloring coloring;
  int inside_count = Escape::undecided;  ///< What `iterations` gets for Escape::inside.
  int* iterations = nullptr;             ///< These three take sample 0.
  double* smooth = nullptr;
  std::uint8_t* rgb = nullptr;
  std::uint32_t* light = nullptr;  ///< Sums over samples.

  KILN_FORMULA void record(int pixel, int sample, const Escape& escape) const {
    if (sample == 0 && iterations != nullptr) {
      iterations[pixel] = escape.count == Escape::inside ? inside_count : escape.count;
    }
    const float fraction = count_fraction(escape);
    if (sample == 0 && smooth != nullptr) smooth[pixel] = escape.count + double{fraction};
    if (rgb == nullptr && light == nullptr) return;
    const Light color = coloring.light(escape.count, fraction);
    KILN_UNROLL
    for (int i = 0; i < 3; ++i) {
      if (sample == 0 && rgb != nullptr) rgb[3 * pixel + i] = coloring.srgb[color.channel[i]];
      if (light == nullptr) continue;
#ifdef __CUDA_ARCH__
      atomicAdd(&light[3 * pixel + i], color.channel[i]);
#else
      light[3 * pixel + i] += color.channel[i];
#endif
    }
  }

  KILN_FORMULA void record(const Scene& scene, const Pixel& pixel, int sample,
                           const Escape& escape) const {
    const Raster& raster = scene.raster;
    record(raster.index(pixel), sample, escape);
    if (scene.mirrored)
      record(raster.index({pixel.x, raster.height - 1 - pixel.y}), sample, escape);
  }
};

}  // namespace kiln::mandelbrot
