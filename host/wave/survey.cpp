#include "host/wave/survey.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "host/core/text.hpp"
#include "host/io/array.hpp"
#include "host/io/table.hpp"

namespace kiln::wave {
namespace {

constexpr std::int64_t max_positions = 10'000'000;
constexpr std::int64_t max_simultaneous_sources = 100'000;

Position operator+(const Position& a, const Position& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}

/// x varies fastest.
std::vector<Position> read_lattice(const Setting& lattice) {
  const Position start = read_position(lattice["start"]);
  const Position step = read_position(lattice["step"]);
  Shape count;
  for (const Setting& item : lattice["count"].items(3)) count.push_back(item.integer(1));
  if (unchecked_count(count) > max_positions)
    lattice["count"].refuse("there may be at most {} positions", max_positions);
  for (int axis = 0; axis < 3; ++axis) {
    if (count[axis] > 1 && step[axis] == 0)
      lattice["step"].refuse("count is over 1 along {}, where the step is 0", axis_letters[axis]);
  }
  std::vector<Position> positions(element_count(count));
  for (std::int64_t i = 0; i < std::ssize(positions); ++i) {
    const Shape index{i % count[0], i / count[0] % count[1], i / count[0] / count[1]};
    for (int axis = 0; axis < 3; ++axis)
      positions[i][axis] = start[axis] + static_cast<double>(index[axis]) * step[axis];
  }
  return positions;
}

std::vector<Position> read_positions(const Setting& setting) {
  if (setting.is_table()) setting.keys(table_keys({"start", "step", "count"}));
  std::vector<Position> positions;
  if (setting.is_list()) {
    for (const Setting& item : setting.items()) {
      if (!item.is_list()) setting.refuse("must be a list of positions, even for one: [[x, y, z]]");
      positions.push_back(read_position(item));
    }
  } else if (setting.is_table() && !setting["file"].given()) {
    positions = read_lattice(setting);
  } else if (setting.is_table() || setting.is_text()) {
    const std::vector<double> values = read_position_table(setting);
    for (std::size_t i = 0; i < values.size(); i += 3)
      positions.push_back({values[i], values[i + 1], values[i + 2]});
  }
  if (positions.empty())
    setting.refuse("give [[x, y, z], ...], {{ file = ... }} or {{ start, step, count }}");
  if (std::ssize(positions) > max_positions)
    setting.refuse("there may be at most {} positions", max_positions);
  return positions;
}

bool says_observed(const Setting& positions, const Observed* observed) {
  if (!positions.is_text() || lower_case(positions.text()) != "observed") return false;
  if (observed == nullptr) positions.refuse("that needs task = \"gradient\" or \"migrate\"");
  return true;
}

/// A shot's simultaneous sources stand in the same places in every shot.
std::vector<Position> observed_sources(const Setting& positions, const Observed& observed) {
  const auto& all = observed.source_positions;
  if (observed.sources == 1) return all;
  if (!std::equal(all.begin() + observed.sources, all.end(), all.begin()))
    positions.refuse("the file's simultaneous sources move from shot to shot, which Kiln's cannot");
  return {all.begin(), all.begin() + observed.sources};
}

std::vector<double> read_numbers(const Setting& list, std::int64_t count) {
  std::vector<double> values(count);
  std::ranges::transform(list.items(count), values.begin(), &Setting::number);
  return values;
}

PerSource read_per_source_file(const Setting& input, std::int64_t sources) {
  if (input.is_table()) input.keys(ArrayInput::keys({}));
  const ArrayInput array(input);
  const Shape& shape = array.shape();
  if (shape.empty() || shape.size() > 2 || shape.back() != sources) {
    input.refuse("the array's shape is {}, but must be {} (one for each source) or shots x {}",
                 format_shape(shape), sources, sources);
  }
  const auto stored = array.read<double>();
  const Shape strides = array.strides();
  PerSource numbers{std::vector<double>(stored.size()), std::ssize(stored) / sources};
  for (std::int64_t i = 0; i < std::ssize(stored); ++i) {
    numbers.values[i] = stored[i / sources * strides.front() + i % sources * strides.back()];
    if (!std::isfinite(numbers.values[i])) input.refuse("the array holds {}", numbers.values[i]);
  }
  return numbers;
}

PerSource read_per_source(const Setting& setting, const Survey& survey) {
  if (!setting.is_list() && !setting.is_table() && !setting.is_text()) return {{setting.number()}};
  if (!survey.simultaneous) setting.refuse("must be one number, unless source.simultaneous = true");
  const std::int64_t sources = survey.sources_per_shot();
  if (!setting.is_list()) return read_per_source_file(setting, sources);
  const auto rows = setting.items();
  if (rows.empty() || !rows[0].is_list()) return {read_numbers(setting, sources)};
  PerSource numbers{.shots = std::ssize(rows)};
  for (const Setting& row : rows)
    std::ranges::copy(read_numbers(row, sources), std::back_inserter(numbers.values));
  return numbers;
}

/// Why nothing can fire or listen there, if that is so.
std::optional<std::string> objection(const Grid& grid, const Position& position,
                                     bool outside_allowed) {
  if (grid.contains(position)) {
    if (!grid.on_free_surface(position)) return std::nullopt;
    return fmt::format(
        "at ({}, {}, {}) is on the free surface, where the pressure is always 0; lower it",
        position[0], position[1], position[2]);
  }
  if (outside_allowed) return std::nullopt;
  std::vector<std::string> spans(3);
  for (int axis = 0; axis < 3; ++axis) {
    spans[axis] = fmt::format("{} {:.12g} to {:.12g}", axis_letters[axis], grid.origin[axis],
                              grid.origin[axis] + grid.spacing[axis] * (grid.nodes[axis] - 1));
  }
  return fmt::format("at ({}, {}, {}) is outside the model, which spans {}", position[0],
                     position[1], position[2], join(spans, ", "));
}

void read_sources(const Setting& source, const Grid& grid, const Wavelet& wavelet,
                  const Observed* observed, Survey& survey) {
  const bool as_observed = says_observed(source["positions"], observed);
  survey.source_positions = as_observed ? observed_sources(source["positions"], *observed)
                                        : read_positions(source["positions"]);
  for (std::size_t i = 0; i < survey.source_positions.size(); ++i) {
    if (const auto reason = objection(grid, survey.source_positions[i], false)) {
      source["positions"].refuse("source {} {}", i, *reason);
    }
  }
  survey.simultaneous =
      source["simultaneous"].otherwise(as_observed && observed->sources > 1).flag();
  if (as_observed && survey.simultaneous && observed->sources == 1) {
    source["positions"].refuse(
        "the file has one source position for each shot, so list the simultaneous sources here");
  }
  if (survey.sources_per_shot() > max_simultaneous_sources) {
    source["positions"].refuse("at most {} sources may fire in one shot", max_simultaneous_sources);
  }
  survey.delays = read_per_source(source["delay"].otherwise(wavelet.default_delay), survey);
  survey.amplitudes = read_per_source(source["amplitude"].otherwise(1.0), survey);
  survey.shots = survey.simultaneous ? std::max(survey.delays.shots, survey.amplitudes.shots)
                                     : std::ssize(survey.source_positions);
  if (survey.delays.shots > 1 && survey.amplitudes.shots > 1 &&
      survey.delays.shots != survey.amplitudes.shots) {
    source["amplitude"].refuse("it has {} shots, but source.delay has {}", survey.amplitudes.shots,
                               survey.delays.shots);
  }
}

/// Whether no receiver can be objected to in this shot, judging by the corners of their box alone.
bool box_is_clear(const Grid& grid, const std::array<Position, 2>& box, const Position& shift,
                  bool outside_allowed) {
  if (outside_allowed) return !grid.free_surface || grid.in_cells(box[0][2] + shift[2], 2) > 0;
  return !objection(grid, box[0] + shift, false) && !objection(grid, box[1] + shift, false);
}

[[noreturn]] void refuse_receiver(const Setting& positions, const Grid& grid,
                                  const Position& position, const std::string& which,
                                  const std::string& reason) {
  positions.refuse(
      "receiver {} {}{}", which, reason,
      grid.contains(position) ? "" : ". With receivers.outside = \"drop\" it would record NaN");
}

void take_observed_receivers(const Setting& positions, const Grid& grid, const Observed& observed,
                             bool drop, Survey& survey) {
  survey.receiver_positions = observed.receiver_positions;
  survey.spreads = observed.shots;
  for (std::int64_t i = 0; i < std::ssize(survey.receiver_positions); ++i) {
    const Position& position = survey.receiver_positions[i];
    const auto reason = objection(grid, position, drop);
    if (!reason) continue;
    const auto [shot, receiver] = std::div(i, observed.receivers);
    if (!observed.is_dead(shot, receiver))
      refuse_receiver(positions, grid, position, fmt::format("{} of shot {}", receiver, shot),
                      *reason);
  }
}

void read_receivers(const Setting& receivers, const Grid& grid, const Observed* observed,
                    Survey& survey) {
  receivers.keys({"positions", "relative", "outside"});
  const bool drop = receivers["outside"].otherwise("refuse").choice({"refuse", "drop"}) == "drop";
  survey.relative = receivers["relative"].otherwise(false).flag();
  if (says_observed(receivers["positions"], observed)) {
    if (survey.relative) receivers["relative"].refuse("observed positions are not offsets");
    return take_observed_receivers(receivers["positions"], grid, *observed, drop, survey);
  }
  survey.receiver_positions = read_positions(receivers["positions"]);

  std::array<Position, 2> box{survey.receiver_positions[0], survey.receiver_positions[0]};
  for (const Position& position : survey.receiver_positions) {
    for (int axis = 0; axis < 3; ++axis) {
      box[0][axis] = std::min(box[0][axis], position[axis]);
      box[1][axis] = std::max(box[1][axis], position[axis]);
    }
  }
  const bool moving = survey.relative && !survey.simultaneous;
  for (std::int64_t shot = 0; shot < (moving ? survey.shots : 1); ++shot) {
    if (box_is_clear(grid, box, survey.relative ? survey.centre(shot) : Position{}, drop)) continue;
    const auto positions = survey.receivers(shot);
    for (std::size_t i = 0; i < positions.size(); ++i) {
      const auto reason = objection(grid, positions[i], drop);
      if (!reason) continue;
      refuse_receiver(receivers["positions"], grid, positions[i],
                      moving ? fmt::format("{} of shot {}", i, shot) : std::to_string(i), *reason);
    }
  }
}

}  // namespace

double PerSource::at(std::int64_t shot, std::int64_t source) const {
  const std::int64_t sources = std::ssize(values) / shots;
  return values[(shots > 1 ? shot * sources : 0) + (sources > 1 ? source : 0)];
}

std::vector<Source> Survey::sources(std::int64_t shot) const {
  std::vector<Source> firing(sources_per_shot());
  for (std::int64_t i = 0; i < std::ssize(firing); ++i) {
    firing[i] = {source_positions[simultaneous ? i : shot], delays.at(shot, i),
                 amplitudes.at(shot, i)};
  }
  return firing;
}

Position Survey::centre(std::int64_t shot) const {
  Position mean{};
  for (const Source& source : sources(shot)) mean = mean + source.position;
  for (double& coordinate : mean) coordinate /= static_cast<double>(sources_per_shot());
  return mean;
}

std::vector<Position> Survey::receivers(std::int64_t shot) const {
  const Position shift = relative ? centre(shot) : Position{};
  const auto first = receiver_positions.begin() + shot % spreads * receivers_per_shot();
  std::vector<Position> positions(first, first + receivers_per_shot());
  for (Position& position : positions) position = position + shift;
  return positions;
}

Survey read_survey(const Setting& config, const Grid& grid, const Wavelet& wavelet,
                   const Observed* observed) {
  Survey survey;
  read_sources(config["source"], grid, wavelet, observed, survey);
  if (config["receivers"].given() || !config["snapshots"].given())
    read_receivers(config["receivers"], grid, observed, survey);
  return survey;
}

}  // namespace kiln::wave
