#include "host/wave/output.hpp"

#include "host/run/sink.hpp"

namespace kiln::wave {
namespace {

std::vector<double> evenly_spaced(double first, double step, std::int64_t count) {
  std::vector<double> values(count);
  for (std::int64_t i = 0; i < count; ++i) values[i] = first + step * static_cast<double>(i);
  return values;
}

/// Adds z, y and x to a group, for every `stride`-th node of the model, and returns their paths.
std::vector<std::string> add_space_axes(const Grid& grid, const std::string& group, int stride,
                                        Plan& plan) {
  std::vector<std::string> paths;
  for (const int axis : {2, 1, 0}) {
    paths.push_back(group + axis_letters[axis]);
    plan.axes.push_back({paths.back(),
                         evenly_spaced(grid.origin[axis], grid.spacing[axis] * stride,
                                       divide_up(grid.nodes[axis], stride)),
                         "m"});
  }
  return paths;
}

void lay_out_snapshots(const Settings& settings, Plan& plan) {
  plan.axes.push_back({"/snapshots/snapshot", settings.snapshots.times, "s"});
  auto axes =
      add_space_axes(settings.medium.grid, "/snapshots/", settings.snapshots.grid.stride, plan);
  axes.insert(axes.begin(), {"/shot", "/snapshots/snapshot"});
  plan.arrays.push_back({"/snapshots/pressure", ElementType::float32, axes, "Pa"});
}

void lay_out_sums(const Settings& settings, Plan& plan) {
  const auto axes = add_space_axes(settings.medium.grid, "/", 1, plan);
  plan.totals = {{"/used_samples", ElementType::uint64}};
  if (settings.purpose == Purpose::migrate) {
    plan.totals.push_back({"/correlation", ElementType::float64, axes, "Pa2"});
    plan.totals.push_back({"/illumination", ElementType::float64, axes, "Pa2 s"});
    return;
  }
  plan.arrays.push_back({"/shot_misfit", ElementType::float64, {"/shot"}, "Pa2"});
  plan.totals.push_back({"/misfit", ElementType::float64, {}, "Pa2"});
  plan.totals.push_back({"/gradient", ElementType::float64, axes, "Pa2 s m-1"});
}

void put_positions(Part& part, const std::string& array, std::int64_t shot,
                   const std::vector<Position>& positions) {
  if (!positions.empty())
    part.put(array, {{shot, 0, 0}, {1, std::ssize(positions), 3}}, positions[0].data());
}

}  // namespace

void lay_out(const Settings& settings, Plan& plan) {
  const Survey& survey = settings.survey;
  plan.axes = {
      {"/shot", survey.shots},
      {"/source", survey.sources_per_shot()},
      {"/receiver", survey.receivers_per_shot()},
      {"/xyz", std::vector<std::string>{"x", "y", "z"}},
      {"/time", evenly_spaced(0, settings.timing.sample_interval, settings.timing.samples), "s"}};
  plan.arrays = {{"/source_position", ElementType::float64, {"/shot", "/source", "/xyz"}, "m"},
                 {"/receiver_position", ElementType::float64, {"/shot", "/receiver", "/xyz"}, "m"}};
  if (settings.write_traces)
    plan.arrays.push_back({"/traces", ElementType::float32, {"/shot", "/receiver", "/time"}, "Pa"});
  if (!settings.snapshots.times.empty()) lay_out_snapshots(settings, plan);
  if (settings.purpose != Purpose::forward) lay_out_sums(settings, plan);
}

void write_positions(Part& part, const Survey& survey, std::int64_t shot) {
  std::vector<Position> sources;
  for (const Source& source : survey.sources(shot)) sources.push_back(source.position);
  put_positions(part, "/source_position", shot, sources);
  put_positions(part, "/receiver_position", shot, survey.receivers(shot));
}

std::future<void> write_snapshot(Sink& sink, std::int64_t shot, std::int64_t snapshot,
                                 const SnapshotGrid& grid, Memory& memory, const float* values) {
  // Pinning host memory is slow, so a GPU's snapshot comes over in pieces.
  constexpr std::int64_t piece_values = 4 << 20;
  const Box whole{{shot, snapshot, grid.first_plane, 0, 0},
                  {1, 1, grid.nodes[2], grid.nodes[1], grid.nodes[0]}};
  return sink.later(0, [whole, &memory, values](Part& part) {
    const float* next = values;
    for_each_slab(whole, piece_values, [&](const Box& box) {
      const std::int64_t count = element_count(box.count);
      part.put("/snapshots/pressure", box,
               static_cast<const float*>(memory.view(next, count * sizeof(float))));
      next += count;
    });
  });
}

void add_paraview_group(const hdf5::File& result, std::int64_t shot) {
  const auto times = result.dataset("/snapshots/snapshot").read<double>();
  create_axis(result, {"/VTKHDF/step", std::ssize(times)});
  std::vector<std::int64_t> extent;
  std::vector<double> origin;
  std::vector<double> spacing;
  for (const char letter : axis_letters) {
    const auto coordinates = result.dataset(std::string("/snapshots/") + letter).read<double>();
    create_axis(result, {std::string("/VTKHDF/") + letter, coordinates, "m"});
    extent.insert(extent.end(), {0, std::ssize(coordinates) - 1});
    origin.push_back(coordinates[0]);
    spacing.push_back(coordinates.size() > 1 ? coordinates[1] - coordinates[0] : 1);
  }
  const hdf5::Object group = result.group("/VTKHDF");
  group.set_list<std::int64_t>("Version", {2, 0});
  group.set_ascii("Type", "ImageData");
  group.set_list("WholeExtent", extent);
  group.set_list("Origin", origin);
  group.set_list("Spacing", spacing);
  group.set_list<double>("Direction", {1, 0, 0, 0, 1, 0, 0, 0, 1});

  result.group("/VTKHDF/Steps").set("NSteps", std::int64_t{std::ssize(times)});
  write_array(result, "/VTKHDF/Steps/Values", {"/VTKHDF/step"}, times);

  Box box = Box::whole(result.dataset("/snapshots/pressure").shape());
  box.start[0] = shot;
  box.count[0] = 1;
  const hdf5::Dataset view =
      result.create_view("/VTKHDF/PointData/pressure", {box.count.begin() + 1, box.count.end()},
                         "/snapshots/pressure", box);
  attach_axes(result, view, {"/VTKHDF/step", "/VTKHDF/z", "/VTKHDF/y", "/VTKHDF/x"});
}

}  // namespace kiln::wave
