#include "host/wave/output.hpp"

#include "host/run/sink.hpp"

namespace kiln::wave {
namespace {

std::vector<double> evenly_spaced(double first, double step, std::int64_t count) {
  std::vector<double> values(count);
  for (std::int64_t i = 0; i < count; ++i) values[i] = first + step * static_cast<double>(i);
  return values;
}

void lay_out_snapshots(const Settings& settings, Plan& plan) {
  const Grid& grid = settings.medium.grid;
  const SnapshotGrid& kept = settings.snapshots.grid;
  plan.axes.push_back({"/snapshots/snapshot", settings.snapshots.times, "s"});
  LabelledArray pressure{
      "/snapshots/pressure", ElementType::float32, {"/shot", "/snapshots/snapshot"}, "Pa"};
  for (const int axis : {2, 1, 0}) {
    pressure.axes.push_back(std::string("/snapshots/") + axis_letters[axis]);
    plan.axes.push_back(
        {pressure.axes.back(),
         evenly_spaced(grid.origin[axis], grid.spacing[axis] * kept.stride, kept.nodes[axis]),
         "m"});
  }
  plan.arrays.push_back(pressure);
}

}  // namespace

void lay_out(const Settings& settings, Plan& plan) {
  const Survey& survey = settings.survey;
  plan.axes = {
      {"/shot", survey.shots},
      {"/source", survey.sources_per_shot()},
      {"/receiver", std::ssize(survey.receiver_positions)},
      {"/xyz", std::vector<std::string>{"x", "y", "z"}},
      {"/time", evenly_spaced(0, settings.timing.sample_interval, settings.timing.samples), "s"}};
  plan.arrays = {{"/source_position", ElementType::float64, {"/shot", "/source", "/xyz"}, "m"},
                 {"/receiver_position", ElementType::float64, {"/shot", "/receiver", "/xyz"}, "m"}};
  if (settings.write_traces)
    plan.arrays.push_back({"/traces", ElementType::float32, {"/shot", "/receiver", "/time"}, "Pa"});
  if (!settings.snapshots.times.empty()) lay_out_snapshots(settings, plan);
}

std::future<void> write_snapshot(Sink& sink, std::int64_t shot, std::int64_t snapshot,
                                 const SnapshotGrid& grid, Memory& memory, const float* values) {
  // Pinning host memory is slow, so a GPU's snapshot comes over in pieces.
  constexpr std::int64_t piece_values = 4 << 20;
  const Box whole{{shot, snapshot, 0, 0, 0}, {1, 1, grid.nodes[2], grid.nodes[1], grid.nodes[0]}};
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
