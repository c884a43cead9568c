#include "host/mandelbrot/tool.hpp"

#include "host/core/text.hpp"
#include "host/mandelbrot/band.hpp"
#include "host/mandelbrot/output.hpp"
#include "host/run/item_files.hpp"

namespace kiln::mandelbrot {
namespace {

Facts describe(const Settings& settings) {
  const auto& [view, output] = std::tie(settings.view, settings.output);
  const std::int64_t last = output.frames - 1;
  const int deep_ends = (settings.is_deep(0) ? 1 : 0) + (settings.is_deep(last) ? 1 : 0);
  const std::array methods{"direct", "direct, and by perturbation in deep frames",
                           "by perturbation"};
  std::string samples = format_count(settings.samples, "sample") + " a pixel";
  if (settings.earlier_samples > 0)
    samples += fmt::format(" ({} earlier)", settings.earlier_samples);
  return {{"center", shorten(view.center[0]) + ", " + shorten(view.center[1])},
          {"half_height", shorten(view.half_height) +
                              (last > 0 ? " to " + shorten(settings.half_heights.back()) : "")},
          {"image", fmt::format("{} of {} x {}, {}", format_count(output.frames, "frame"),
                                output.width, output.height, samples)},
          {"iteration",
           fmt::format("{}, {}", methods.at(deep_ends),
                       view.max_iterations ? fmt::format("up to {} times", *view.max_iterations)
                                           : "until the picture stops changing")}};
}

/// Does no work of its own: it carries into checkpoints what the items build up between them.
class SharedState final : public Task {
 public:
  SharedState(Reference& reference, LimitSearch& search) : reference_(reference), search_(search) {}

  Progress advance(Sink& /*sink*/, double /*seconds*/) override { return {}; }
  void state(Archive& archive) override { archive(reference_, search_); }

 private:
  Reference& reference_;
  LimitSearch& search_;
};

class RenderJob final : public Job {
 public:
  explicit RenderJob(const Setting& config) : settings_(read_settings(config)) {}

  Plan plan(const Backend& backend) const override {
    const Output& output = settings_.output;
    Plan plan{.items = settings_.items(),
              .item_name = settings_.bands() > 1 ? "band" : "frame",
              .item_work = static_cast<double>(output.pixels()) /
                           static_cast<double>(settings_.bands()) *
                           (settings_.samples - settings_.earlier_samples),
              .work_unit = "samples",
              .facts = describe(settings_)};
    lay_out(settings_, plan);
    // Slabs on their way to the disk or a PNG, and the earlier sums of this band and the next.
    plan.host_bytes =
        3 * slab_bytes + (settings_.earlier_samples > 1 ? 2 : 0) * Film::bytes(settings_);
    (backend.gpu ? plan.gpu_bytes : plan.host_bytes) +=
        (plan.items > 1 ? 2 : 1) * Film::bytes(settings_);
    return plan;
  }

  void open(const Backend& backend) override {
    renderer_ = std::make_unique<Renderer>(settings_, backend);
  }

  void use_item_files(const ItemFiles& files) override { pictures_ = &files; }

  std::unique_ptr<Task> prepare() override {
    return std::make_unique<SharedState>(renderer_->reference(), search_);
  }

  std::unique_ptr<Task> load(std::int64_t item) override {
    return std::make_unique<Band>(
        settings_, *renderer_, search_, item,
        settings_.output.png_per_item() ? pictures_->unfinished(item) : Path());
  }

 private:
  Settings settings_;
  std::unique_ptr<Renderer> renderer_;
  LimitSearch search_;
  const ItemFiles* pictures_ = nullptr;
};

}  // namespace

Tool tool() {
  return {.name = "kiln-mandelbrot",
          .summary = "Draws the Mandelbrot set, exactly at any depth.",
          .example =
#include "mandelbrot_example.toml"
              ,
          .read_job = [](const Setting& config) { return std::make_unique<RenderJob>(config); },
          .read_finish = read_finish};
}

}  // namespace kiln::mandelbrot
