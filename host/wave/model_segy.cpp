// A velocity model in SEG-Y: one trace, along z, for each (x, y) column.

#include <algorithm>
#include <numeric>

#include "host/core/machine.hpp"
#include "host/core/parallel.hpp"
#include "host/io/array.hpp"
#include "host/io/segy.hpp"
#include "host/wave/model.hpp"

namespace kiln::wave {
namespace {

/// Where the traces go: column x + nx · y.
struct Placement {
  std::int64_t nx = 0;
  std::int64_t ny = 0;
  std::vector<std::int64_t> columns;
};

/// Replaces values by their ranks among the distinct ones, and returns how many those are.
std::int64_t rank_values(std::vector<double>& values) {
  std::vector<double> distinct = values;
  std::ranges::sort(distinct);
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  for (double& value : values)
    value = static_cast<double>(std::ranges::lower_bound(distinct, value) - distinct.begin());
  return std::ssize(distinct);
}

/// By two header fields, if they put exactly one trace on each point of a rectangle.
template <class T>
std::optional<Placement> place_by(const std::vector<segy::Column>& headers,
                                  T segy::Column::* x_field, T segy::Column::* y_field) {
  std::vector<double> x(headers.size());
  std::vector<double> y(headers.size());
  std::ranges::transform(headers, x.begin(), x_field);
  std::ranges::transform(headers, y.begin(), y_field);
  Placement placement{rank_values(x), rank_values(y)};
  if (placement.nx * placement.ny != std::ssize(headers)) return std::nullopt;
  std::vector<bool> taken(headers.size());
  for (std::size_t trace = 0; trace < headers.size(); ++trace) {
    const auto column =
        static_cast<std::int64_t>(x[trace] + static_cast<double>(placement.nx) * y[trace]);
    if (taken[column]) return std::nullopt;
    taken[column] = true;
    placement.columns.push_back(column);
  }
  return placement;
}

/// By the order of the file, slowest axis first. A line has one horizontal axis.
Placement place_in_order(std::int64_t traces, const std::string& axes,
                         const std::optional<PerAxis<int>>& nodes, const Setting& input) {
  Placement placement{axes == "yz" ? 1 : traces, axes == "yz" ? traces : 1,
                      std::vector<std::int64_t>(traces)};
  std::iota(placement.columns.begin(), placement.columns.end(), 0);
  if (axes.size() == 2) return placement;
  if (!nodes || std::int64_t{(*nodes)[0]} * (*nodes)[1] != traces) {
    input.refuse(
        "the file's {} traces are not placed by their headers, so grid.nodes must have nx * ny = "
        "{}",
        traces, traces);
  }
  placement.nx = (*nodes)[0];
  placement.ny = (*nodes)[1];
  if (axes == "xyz") {
    for (std::int64_t& column : placement.columns)
      column = column / placement.ny + placement.nx * (column % placement.ny);
  }
  return placement;
}

Placement place_traces(const segy::Reader& reader, const Setting& input,
                       const std::optional<PerAxis<int>>& nodes) {
  if (input.is_table() && input["axes"].given()) {
    return place_in_order(reader.traces(), input["axes"].choice({"yxz", "xyz", "xz", "yz"}), nodes,
                          input);
  }
  std::vector<segy::Column> headers(reader.traces());
  for (std::int64_t trace = 0; trace < reader.traces(); ++trace)
    headers[trace] = reader.column(trace);
  auto placement = place_by(headers, &segy::Column::x, &segy::Column::y);
  if (!placement)
    placement = place_by(headers, &segy::Column::crossline_number, &segy::Column::inline_number);
  if (!placement) {
    return place_in_order(reader.traces(), nodes && (*nodes)[0] == reader.traces() ? "xz" : "yxz",
                          nodes, input);
  }
  // Whichever field counts its traces, a line runs along x unless the grid says otherwise.
  if (placement->nx == 1 && nodes && (*nodes)[0] == reader.traces())
    std::swap(placement->nx, placement->ny);
  return *placement;
}

}  // namespace

ModelFile read_segy_model(const Setting& input, const std::optional<PerAxis<int>>& nodes) {
  const Path path = file_setting(input).input_file();
  const segy::Reader reader(path);
  const std::int64_t nz = reader.samples();
  require_memory("host", static_cast<double>(reader.traces() * nz) * sizeof(float),
                 available_memory());
  const Placement placement = place_traces(reader, input, nodes);

  ModelFile file{.model = {LargeVector<float>(reader.traces() * nz), {nz, nz * placement.nx, 1}},
                 .lengths = {placement.nx, placement.ny, nz}};
  for (int axis = 0; axis < 2; ++axis) {
    if (file.lengths[axis] == 1) file.lengths[axis] = file.model.strides[axis] = 0;
  }
  constexpr std::int64_t block_traces = 4096;
  parallel_for(reader.traces(), block_traces, [&](std::int64_t begin, std::int64_t end) {
    const segy::Reader own(path);
    for (std::int64_t trace = begin; trace < end; ++trace) {
      own.read(trace, std::span(file.model.velocity).subspan(placement.columns[trace] * nz, nz));
    }
  });
  return file;
}

}  // namespace kiln::wave
