#include "cli/info.hpp"

#include <fmt/ranges.h>

#include "cuda/runtime/devices.hpp"
#include "host/core/machine.hpp"
#include "host/core/text.hpp"
#include "host/io/labelled.hpp"
#include "host/run/ranks.hpp"
#include "host/run/record.hpp"
#include "host/run/report.hpp"

namespace kiln {
namespace {

std::string describe_array(const hdf5::Dataset& dataset) {
  const Shape shape = dataset.shape();
  std::vector<std::string> axes = axes_of(dataset);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    axes[i] = fmt::format("{}: {}", Path(axes[i]).filename().string(), shape[i]);
  }
  return fmt::format("{} [{}]{}", dataset.type_name(), join(axes, ", "),
                     dataset.has("units") ? " in " + dataset.text("units") : "");
}

Facts describe_result(const hdf5::File& file, const RunRecord& record) {
  Facts facts;
  for (const std::string& name : file.attribute_names()) {
    facts.emplace_back(name, file.is_text(name)
                                 ? file.text(name)
                                 : fmt::format("{}", fmt::join(file.numbers(name), ", ")));
  }
  if (!record.shard.whole()) facts.emplace_back("holds", record.shard.description());
  for (const FileRecord& input : record.identity.inputs) {
    facts.emplace_back("input",
                       fmt::format("{} ({} bytes, {})", input.path, input.size, input.checksum));
  }
  for (const Failure& failure : record.failures) {
    facts.emplace_back("failed", fmt::format("item {}: {}", failure.item, failure.reason));
  }
  for (const std::string& path : file.datasets()) {
    const hdf5::Dataset dataset = file.dataset(path);
    if (path != "/config" && !path.starts_with("/provenance/") && !is_axis(dataset)) {
      facts.emplace_back(path, describe_array(dataset));
    }
  }
  return facts;
}

}  // namespace

void print_devices() {
  Facts facts;
  const int count = cuda::count_devices();
  for (int index = 0; index < count; ++index) {
    const cuda::Device gpu = cuda::describe_device(index);
    facts.emplace_back(
        fmt::format("GPU {}", index),
        fmt::format("{}, sm_{}, {} multiprocessors, {}", gpu.name, gpu.capability,
                    gpu.multiprocessors, format_bytes(static_cast<double>(gpu.total_bytes))));
  }
  if (count == 0)
    facts.emplace_back("GPU", cuda::built_in ? "none visible" : "none: this build has no CUDA");
  facts.emplace_back("CPU", fmt::format("{}, {}, {} available", processor_name(),
                                        format_count(usable_cpus(), "thread"),
                                        format_bytes(static_cast<double>(available_memory()))));
  facts.emplace_back("MPI",
                     mpi_built_in ? "used under mpirun and srun" : "none: this build has no MPI");
  print_facts(facts);
}

void print_info(const Path& result) {
  const RunRecord record = read_record(result);
  const auto file = hdf5::File::open(result);
  try {
    print_facts(describe_result(file, record));
  } catch (const std::runtime_error& error) {
    refuse("cannot read {}: {}", result.string(), error.what());
  }
  fmt::print("\n# /config\n{}", record.identity.config);
}

}  // namespace kiln
