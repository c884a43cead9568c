#include "host/mandelbrot/earlier.hpp"

#include "host/core/config.hpp"
#include "host/mandelbrot/big_float.hpp"
#include "host/mandelbrot/output.hpp"
#include "host/run/record.hpp"

namespace kiln::mandelbrot {
namespace {

template <class Decimals>
bool same_numbers(const std::vector<std::string>& theirs, const Decimals& ours) {
  return std::ranges::equal(theirs, ours, [](const std::string& a, const std::string& b) {
    const auto bits = static_cast<mpfr_prec_t>(4 * std::max(a.size(), b.size()));
    return a == b || mpfr_equal_p(BigFloat(a, bits), BigFloat(b, bits)) != 0;
  });
}

}  // namespace

int check_earlier(const Setting& file, const Settings& settings) {
  const RunRecord record = read_record(settings.earlier);
  if (record.identity.tool != "kiln-mandelbrot") file.refuse("it is from {}", record.identity.tool);
  if (!record.shard.whole())
    file.refuse("it is one shard; join the shards with `kiln merge` first");

  const auto result = hdf5::File::open(settings.earlier);
  const Config config(record.identity.config, settings.earlier);
  const Output output = read_output(config.root());
  const auto require_same = [&](bool same, const char* what) {
    if (!same) file.refuse("it is of another picture, with a different {}", what);
  };
  require_same(output.width == settings.output.width, "image.width");
  require_same(output.height == settings.output.height, "image.height");
  require_same(output.frames == settings.output.frames, "zoom.frames");
  require_same(same_numbers(result.dataset("/center").read_text(), settings.view.center),
               "view.center");
  require_same(same_numbers(result.dataset("/half_height").read_text(), settings.half_heights),
               "half_height");
  require_same(result.integer("given_max_iterations") == settings.view.max_iterations.value_or(0),
               "view.max_iterations");
  require_same(read_palette(config.root()["color"]) == settings.palette, "[color]");
  require_same(read_seed(config.root()) == settings.seed, "seed");

  const auto samples = static_cast<int>(result.integer("samples"));
  if (samples > 1 && !result.contains("/light")) {
    file.refuse("it has no sums to add to, as its output.arrays leaves out \"light\"");
  }
  return samples;
}

LargeVector<std::uint32_t> read_earlier_light(const Settings& settings, std::int64_t item) {
  if (settings.earlier_samples <= 1) return {};
  const Box box = box_of(settings, item, 3);
  LargeVector<std::uint32_t> light(element_count(box.count));
  hdf5::File::open(settings.earlier)
      .dataset("/light")
      .read(box, hdf5::library_type(ElementType::uint32), light.data());
  return light;
}

}  // namespace kiln::mandelbrot
