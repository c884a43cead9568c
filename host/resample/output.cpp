#include "host/resample/output.hpp"

#include <algorithm>

#include "host/run/sink.hpp"

namespace kiln::resample {
namespace {

std::string group_of(std::int64_t item) { return fmt::format("/signals/{}", item); }

}  // namespace

void lay_out(Plan& plan) {
  const std::string axis = "/files/file";
  plan.axes = {{axis, plan.items}};
  plan.arrays = {{"/files/path", ElementType::text, {axis}},
                 {"/files/peak", ElementType::float64, {axis}},
                 {"/files/status", ElementType::text, {axis}}};
}

ItemArray samples_array(const Signal& signal, ElementType type) {
  return {.path = group_of(signal.index) + "/samples",
          .type = type,
          .axes = {"channel", "sample"},
          .shape = {signal.input.channels, signal.length},
          .attributes = {{"rate", signal.rate}},
          .bare_axes = 1};
}

void FileRows::add(const Signal& signal, double peak, const std::string& error) {
  end_ = signal.index + 1;
  paths_.push_back(signal.name);
  peaks_.push_back(peak);
  statuses_.push_back(error.empty() ? "ok" : error);
}

void FileRows::write(Sink& sink) && {
  const Box box{{end_ - std::ssize(paths_)}, {std::ssize(paths_)}};
  sink.later(0, [box, rows = std::move(*this)](Part& part) {
    part.put("/files/path", box, rows.paths_.data());
    part.put("/files/peak", box, rows.peaks_.data());
    part.put("/files/status", box, rows.statuses_.data());
  });
}

Outcome finish_result(const hdf5::File& result, const SideFiles& /*side_files*/) {
  const auto peaks = result.dataset("/files/peak").read<double>();
  double highest = 0;
  for (std::int64_t item = 0; item < std::ssize(peaks); ++item) {
    if (!std::isnan(peaks[item])) {
      highest = std::max(highest, peaks[item]);
    } else if (result.contains(group_of(item))) {
      result.remove(group_of(item));
    }
  }
  return {
      .facts = {{"peak", fmt::format("{:.6g} ({:.2f} dB)", highest, 20 * std::log10(highest))}}};
}

}  // namespace kiln::resample
