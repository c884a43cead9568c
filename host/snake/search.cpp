// Several objects: snakes grow from seeds, many at once, and each object found is erased.

#include <algorithm>

#include "host/core/parallel.hpp"
#include "host/snake/edge.hpp"
#include "host/snake/growth.hpp"
#include "host/snake/light.hpp"
#include "host/snake/objects.hpp"
#include "host/snake/seeds.hpp"

namespace kiln::snake {
namespace {

/// A square catches only a part of an object's gain.
constexpr double seed_share = 0.35;
/// Below this, an edge is soft: see edge_sharpness.
constexpr double least_sharpness = 0.6;
constexpr double plain_sharpness = 0.8;
/// In nats a pixel. A patch of uneven light can gain this much with an edge that is only noise.
constexpr double faint_gain = 0.35;
/// A snake stays near its seed if its box has no more than this many times the seed's surround.
constexpr std::int64_t near_growth = 16;
/// The search ends when this many far snakes in a row have found only background.
constexpr int most_strays = 6;
constexpr std::size_t widest_wave = 256;
/// Bounds the memory of one wave's windows, which may all grow over the same large object.
constexpr std::int64_t wave_pixels = std::int64_t{1} << 24;

/// A snake that runs far may be in the background between objects, so those are erased first.
enum class Reach : std::uint8_t {
  bold,  ///< Snakes run freely, until one ends far from its seed as anything but a plain object.
  near,  ///< Those that leave their seed's neighbourhood are put off.
  far,   ///< What was put off runs freely.
};

struct Context {
  Engine& engine;
  FitOptions options;
  double min_gain;  ///< At a dispersion of 1.
  const std::stop_token& stop;

  double threshold() const { return min_gain * options.dispersion; }
};

/// Many items get a thread each. A few may be large, and get all threads in turn.
template <class Item, class Body>
void for_each_of(const std::vector<Item>& items, const Body& body) {
  parallel_for(std::ssize(items), std::ssize(items) < 16 ? 16 : 1,
               [&](std::int64_t i, std::int64_t end) {
                 for (; i < end; ++i) body(i);
               });
}

/// The objects directly on one canvas: the image, or the inside of a parent.
class Search {
 public:
  Search(const Context& context, const Canvas& canvas, const Region* parent)
      : context_(context),
        canvas_(canvas, canvas.box()),
        parent_(parent),
        tried_(canvas.box()),
        put_off_(canvas.box()),
        changed_(canvas.box()) {}

  /// By falling gain.
  std::vector<Object> run(const Polygon& first_start = {}, Reach furthest = Reach::far) {
    if (!first_start.empty()) {
      std::vector<Growth> wave;
      wave.emplace_back(first_start, canvas_.box().pixels());
      grow(wave);
      accept(wave[0]);
    }
    for (const Reach reach : {Reach::bold, Reach::near, Reach::far}) {
      while (!context_.stop.stop_requested() && run_round(reach)) {
      }
      if (!put_off_any_ || reach == furthest) break;
    }
    std::ranges::stable_sort(found_, std::greater<>(), &Object::gain);
    return std::move(found_);
  }

 private:
  /// Where dark and bright seeds are passed over.
  struct Passed {
    explicit Passed(const Bounds& box) : dark(box), bright(box) {}
    Marks& operator[](Polarity polarity) { return polarity == Polarity::bright ? bright : dark; }

    Marks dark;
    Marks bright;
  };

  std::int64_t near_pixels(const Seed& seed) const {
    return std::min(near_growth * seed.surround.pixels(), canvas_.box().pixels() / 4);
  }

  bool is_significant(const Object& object) const {
    return !object.region.empty() && object.gain > context_.threshold();
  }

  bool touches_border(const Object& object) const {
    return !canvas_.box().holds(bounds_of(object.region).grown(1));
  }

  double sharpness(const Growth& growth) const {
    return edge_sharpness(canvas_, growth.object(), growth.outside(), context_.options.law);
  }

  bool must_wait(const Growth& growth, const Seed& seed, Reach reach) const {
    const Object& object = growth.object();
    if (reach == Reach::far || object.region.empty()) return false;
    // At the border, what looks like the background may be a piece that an object has cut off.
    if (bounds_of(object.region).pixels() <= near_pixels(seed))
      return !seed.unlike_background && touches_border(object);
    return reach == Reach::near || touches_border(object) || sharpness(growth) < plain_sharpness;
  }

  /// The most promising last. Those that look like the background may be gaps between objects, and
  /// come after all others, except that under uneven light only near snakes can tell.
  std::vector<Seed> ranked_seeds(Reach reach) const {
    std::vector<Seed> seeds = seeds_;
    for (Seed& seed : seeds) {
      if (!seed.unlike_background) seed.contrast *= reach == Reach::near ? 0.8 : 1e-6;
    }
    std::ranges::stable_sort(seeds, {}, &Seed::contrast);
    return seeds;
  }

  /// A seed near an object found in this round waits for the next, which sees it without that one.
  bool run_round(Reach reach) {
    if (std::exchange(found_any_, false)) {
      seeds_ = Survey(canvas_, context_.options.law)
                   .seeds(std::max(seed_share * context_.threshold(), 1.0));
    }
    changed_ = Marks(canvas_.box());
    put_off_ = Passed(canvas_.box());
    put_off_any_ = false;
    std::vector<Seed> waiting = ranked_seeds(reach);
    for (auto chosen = next_wave(waiting); !chosen.empty(); chosen = next_wave(waiting)) {
      std::vector<Growth> wave;
      wave.reserve(chosen.size());
      for (const Seed& seed : chosen)
        wave.emplace_back(outline(seed.box),
                          reach == Reach::near ? near_pixels(seed) : canvas_.box().pixels());
      grow(wave);
      if (context_.stop.stop_requested()) return false;
      std::size_t repeats = 0;
      for (std::size_t i = 0; i < wave.size(); ++i) {
        if (repeats_another(wave[i].object())) {
          ++repeats;
        } else {
          settle(wave[i], chosen[i], reach);
        }
      }
      if ((reach == Reach::bold && put_off_any_) || strays_ > most_strays) return false;
      // Seeds along one large object all grow into it, so waves widen only while they find others.
      wave_width_ = std::min(2 * repeats > wave.size() ? 1 : 4 * wave_width_,
                             reach == Reach::far ? 4 : widest_wave);
    }
    return found_any_;
  }

  void settle(const Growth& growth, const Seed& seed, Reach reach) {
    const bool waits = must_wait(growth, seed, reach);
    if (!waits && accept(growth)) {
      found_any_ = true;
      strays_ = 0;
      return;
    }
    Marks& marks = (waits ? put_off_ : tried_)[seed.polarity];
    marks.mark(seed.box, seed.box.longer_side());
    put_off_any_ = put_off_any_ || waits;
    if (!waits && !is_significant(growth.object())) return;
    marks.mark(growth.object().region, seed.box.longer_side());
    if (reach == Reach::far) ++strays_;
  }

  /// Takes the best seeds that lie apart from the back of `waiting`, and drops those out of date.
  std::vector<Seed> next_wave(std::vector<Seed>& waiting) {
    std::vector<Seed> chosen;
    std::vector<Seed> crowded;
    for (; !waiting.empty() && chosen.size() < wave_width_; waiting.pop_back()) {
      const Seed& seed = waiting.back();
      if (changed_.any_in(seed.surround) || tried_[seed.polarity].any_in(seed.box) ||
          put_off_[seed.polarity].any_in(seed.box)) {
        continue;
      }
      // A gap between objects must not get ahead of them.
      if (!chosen.empty() && seed.contrast < chosen[0].contrast / 2) break;
      const bool apart = std::ranges::none_of(chosen, [&](const Seed& other) {
        return other.box.meets(seed.surround) || other.surround.meets(seed.box);
      });
      (apart ? chosen : crowded).push_back(seed);
    }
    waiting.insert(waiting.end(), crowded.rbegin(), crowded.rend());
    return chosen;
  }

  void grow(std::vector<Growth>& wave) {
    if (!fresh_.empty()) {
      std::vector<Span> spans;
      for (const Region& region : std::exchange(fresh_, {}))
        spans.insert(spans.end(), region.begin(), region.end());
      taken_ = unite(taken_, unite(std::move(spans)));
    }
    while (!context_.stop.stop_requested()) {
      std::vector<Growth*> growing;
      std::int64_t pixels = 0;
      for (Growth& growth : wave) {
        if (growth.done() || pixels > wave_pixels) continue;
        growing.push_back(&growth);
        pixels += growth.next_window(canvas_).pixels();
      }
      if (growing.empty()) return;
      std::vector<Fit> fits(growing.size());
      for_each_of(
          fits, [&](std::size_t i) { fits[i] = growing[i]->next_fit(canvas_, context_.options); });
      context_.engine.run(fits);
      for_each_of(fits, [&](std::size_t i) { growing[i]->take(fits[i], canvas_, taken_); });
    }
  }

  static double share_in(const Region& part, const Region& whole) {
    if (part.empty()) return 0;
    const auto near = rows_of(whole, part.front().y, part.back().y + 1);
    if (near.empty()) return 0;
    return static_cast<double>(area_of(intersect(part, {near.begin(), near.end()}))) /
           static_cast<double>(area_of(part));
  }

  double share_fresh(const Region& region) const {
    if (canvas_.has_data(region)) return 0;
    double share = 0;
    for (const Region& other : fresh_) share += share_in(region, other);
    return std::min(share, 1.0);
  }

  bool repeats_another(const Object& object) const { return share_fresh(object.region) > 0.2; }

  static bool surrounds(const Region& outer, const Region& inner) {
    const auto near = rows_of(outer, inner.front().y - 1, inner.back().y + 2);
    return subtract(dilate(inner, 1), {near.begin(), near.end()}).empty();
  }

  double share_taken(const Region& region) const {
    return canvas_.has_data(region) ? 0 : share_in(region, taken_) + share_fresh(region);
  }

  /// A hole has a sharp edge, and its parent all around it. Elsewhere a soft edge makes an object
  /// only of a spot that stands free: anything else is uneven light.
  bool is_background(const Growth& growth) const {
    const Object& object = growth.object();
    const Region around = clipped(dilate(object.region, 1), canvas_.box());
    if (parent_ == nullptr && !touches_border(object) && canvas_.has_data(around)) return false;
    const double sharp = sharpness(growth);
    const bool faint = object.gain < faint_gain * context_.options.dispersion *
                                         static_cast<double>(object.inside.count);
    // Each node makes a little edge by fitting the noise.
    const double node_cost =
        context_.options.node_price * static_cast<double>(object.polygon.size());
    const double sure = sharp * std::max(1 - 2 * node_cost / object.gain, 0.0);
    if (parent_ != nullptr)
      return (faint ? sure : sharp) < least_sharpness || !surrounds(*parent_, object.region);

    const Region rim = subtract(around, object.region);
    const double touching = share_taken(rim);
    const bool alone = touching == 0 && share_taken(object.region) == 0;
    if (has_most_of_border(object.region, canvas_.box()) &&
        (context_.options.law.polarity == Polarity::either || !alone)) {
      return true;
    }
    const bool cut_off = touches_border(object) ||
                         (faint && share_in(rim, canvas_.with_data(rim)) + touching < 0.75);
    if (alone) return cut_off && (faint ? sure : sharp) < least_sharpness;
    if (large_parts(canvas_.with_data(object.region)).empty()) return true;
    // Others lend it part of its edge.
    const bool weak = sure * (1 - touching) < least_sharpness;
    return cut_off ? weak : sharp < plain_sharpness || (faint && weak);
  }

  bool accept(const Growth& growth) {
    Object object = growth.object();
    if (!is_significant(object) || is_background(growth)) return false;
    changed_.mark(object.region);
    const bool overlaps = share_taken(object.region) > 0;
    canvas_.erase(object.region);
    fresh_.push_back(object.region);
    if (overlaps) make_room_for(object);
    if (!object.region.empty()) found_.push_back(std::move(object));
    return true;
  }

  /// What it surrounds is found again, as its hole. Other neighbours keep their pixels.
  void make_room_for(Object& object) {
    const Bounds box = bounds_of(object.polygon);
    std::erase_if(found_, [&](const Object& other) {
      if (!box.meets(bounds_of(other.polygon))) return false;
      if (surrounds(object.region, other.region)) return true;
      object.region = subtract(object.region, other.region);
      return false;
    });
  }

  const Context& context_;
  Canvas canvas_;
  const Region* parent_;
  std::vector<Object> found_;
  Region taken_;               ///< By the objects of earlier waves,
  std::vector<Region> fresh_;  ///< and by those of this one.
  std::vector<Seed> seeds_;
  bool found_any_ = true;  ///< Since the seeds were chosen.
  Passed tried_;           ///< For good.
  Passed put_off_;         ///< In this round.
  bool put_off_any_ = false;
  int strays_ = 0;
  Marks changed_;
  std::size_t wave_width_ = 1;
};

/// In a crowd most blocks have an edge in them, which passes for noise. A trial search in the
/// middle of the image tells by how much.
double dispersion_without_crowd(const Context& context, const Canvas& canvas) {
  constexpr double tolerated = 2.5;
  constexpr int half_side = 256;
  const double measured = context.options.dispersion;
  if (measured <= tolerated) return measured;
  const Point centre{canvas.box().x1 / 2, canvas.box().y1 / 2};
  Canvas middle(canvas, Bounds{}.with(centre).grown(half_side).within(canvas.box()));
  const double crowded = Survey(middle, context.options.law).dispersion();
  for (const Object& object : Search(context, middle, nullptr).run({}, Reach::near)) {
    middle.erase(dilate(object.region, 2));
  }
  const double cleared = Survey(middle, context.options.law).dispersion();
  return cleared * tolerated < crowded
             ? std::max(measured * cleared / crowded, std::min(cleared, measured))
             : measured;
}

/// Appends the holes of the canvas's objects, and theirs in turn.
void add_holes(const Context& context, const Canvas& canvas, std::vector<Object>& objects) {
  std::vector<std::vector<Object>> holes(objects.size());
  for_each_of(objects, [&](std::size_t i) {
    const Region& region = objects[i].region;
    Canvas inside(canvas, bounds_of(region));
    inside.erase(subtract(rasterise(inside.box()), region));
    Context own = context;
    own.options.law.polarity = Polarity::either;
    // An object may be more textured than its background.
    own.min_gain *=
        std::max(1.0, Survey(inside, own.options.law).dispersion() / own.options.dispersion);
    holes[i] = Search(own, inside, &region).run();
    add_holes(context, inside, holes[i]);
  });
  for (std::size_t i = 0; i < holes.size(); ++i) {
    const auto before = static_cast<int>(objects.size());
    for (Object& hole : holes[i]) {
      hole.parent = hole.parent > 0 ? before + hole.parent : static_cast<int>(i) + 1;
      objects.push_back(std::move(hole));
    }
  }
}

}  // namespace

Findings find_objects(const Picture& picture, const Method& method, Engine& engine,
                      const std::stop_token& stop) {
  Canvas canvas(picture.levels());
  level_light(canvas, picture.law());
  const Thresholds thresholds(method, canvas.box());
  const Survey survey(canvas, picture.law());
  Context context{engine,
                  {.law = picture.law(),
                   .node_price = thresholds.node,
                   .dispersion = method.dispersion.value_or(survey.dispersion())},
                  thresholds.object,
                  stop};
  if (!method.dispersion) context.options.dispersion = dispersion_without_crowd(context, canvas);
  auto objects = Search(context, canvas, nullptr).run(method.initial);
  if (method.objects == all_objects) {
    add_holes(context, canvas, objects);
  } else {
    objects.resize(std::min<std::size_t>(objects.size(), method.objects));
  }
  return {std::move(objects), context.options.dispersion, survey.valid_pixels()};
}

}  // namespace kiln::snake
