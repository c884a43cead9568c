#include "host/run/record.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <set>

#include "host/core/config.hpp"
#include "host/core/seal.hpp"
#include "host/core/text.hpp"
#include "host/io/labelled.hpp"

namespace kiln {
namespace {

template <class Row, class T>
std::vector<T> column(const std::vector<Row>& rows, T Row::* field) {
  std::vector<T> values(rows.size());
  std::ranges::transform(rows, values.begin(), field);
  return values;
}

void write_attributes(const hdf5::File& file, const RunRecord& record) {
  file.set("tool", record.identity.tool);
  file.set("kiln_version", record.version);
  file.set("format_version", format_version);
  file.set("backend", record.backend);
  file.set("device", record.device);
  file.set("command", record.command);
  file.set("created", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))));
  file.set("compute_seconds", record.compute_seconds);
  file.set("wall_seconds", record.wall_seconds);
  file.set("exit_status", std::int64_t{static_cast<int>(record.status)});
  if (const char* job = std::getenv("SLURM_JOB_ID")) file.set("slurm_job_id", std::string(job));
  if (!record.shard.whole()) {
    file.group("/shard").set("index", record.shard.index);
    file.group("/shard").set("count", record.shard.count);
  }
}

RunRecord read_record(const hdf5::File& file) {
  RunRecord record{.identity = {file.text("tool"), file.dataset("/config").read_text().at(0)},
                   .version = file.text("kiln_version"),
                   .backend = file.text("backend"),
                   .device = file.text("device"),
                   .command = file.text("command"),
                   .compute_seconds = file.number("compute_seconds"),
                   .wall_seconds = file.number("wall_seconds"),
                   .status = static_cast<ExitStatus>(file.integer("exit_status"))};
  if (file.contains("/shard")) {
    record.shard = {file.group("/shard").integer("index"), file.group("/shard").integer("count")};
  }
  const auto paths = file.dataset("/provenance/path").read_text();
  const auto sizes = file.dataset("/provenance/size").read<std::int64_t>();
  const auto checksums = file.dataset("/provenance/checksum").read_text();
  for (std::size_t i = 0; i < paths.size(); ++i) {
    record.identity.inputs.push_back({paths[i], sizes.at(i), checksums.at(i)});
  }
  const hdf5::Object provenance = file.group("/provenance");
  record.identity.config_folder = provenance.text("config_folder");
  if (provenance.has("side_file_marks")) {
    for (const double mark : provenance.numbers("side_file_marks")) {
      record.side_file_marks.push_back(static_cast<std::int64_t>(mark));
    }
  }
  if (file.contains("/failures")) {
    const auto items = file.dataset("/failures/item").read<std::int64_t>();
    const auto reasons = file.dataset("/failures/reason").read_text();
    for (std::size_t i = 0; i < items.size(); ++i)
      record.failures.push_back({items[i], reasons.at(i)});
  }
  return record;
}

}  // namespace

std::optional<std::string> Identity::difference(const Identity& theirs) const {
  if (theirs.tool != tool) return fmt::format("it is from {}", theirs.tool);
  const auto same_place = [&](const Path& their_path, const Path& path) {
    return their_path == path || (their_path.is_absolute() && path.is_absolute() &&
                                  their_path.lexically_relative(theirs.config_folder) ==
                                      path.lexically_relative(config_folder));
  };
  // A changed file comes first, since it may be why the config's defaults differ.
  std::set<std::pair<std::string, std::string>> copies;
  for (std::size_t i = 0; i < std::min(inputs.size(), theirs.inputs.size()); ++i) {
    const auto& [their_path, their_size, their_checksum] = theirs.inputs[i];
    if (their_size != inputs[i].size || their_checksum != inputs[i].checksum) {
      if (same_place(their_path, inputs[i].path)) {
        return fmt::format("its input {} had other contents", inputs[i].path);
      }
    } else if (Path(their_path).filename() == Path(inputs[i].path).filename()) {
      copies.emplace(their_path, inputs[i].path);
    }
  }
  auto keys = config_differences(
      theirs.config, config, [&](const std::string& their_text, const std::string& text) {
        return their_text == text || copies.contains({their_text, text}) ||
               (text.starts_with('/') && same_place(their_text, text));
      });
  // One change may bring others, in the defaults that follow from it.
  constexpr std::size_t keys_shown = 12;
  if (keys.size() > keys_shown) {
    keys[keys_shown] = fmt::format("and {} more", keys.size() - keys_shown);
    keys.resize(keys_shown + 1);
  }
  if (!keys.empty()) return "its config differs: " + join(keys, "; ");
  if (copies.size() != std::max(inputs.size(), theirs.inputs.size())) {
    return "it had other input files";
  }
  return std::nullopt;
}

void Identity::state(Archive& archive) {
  std::size_t count = inputs.size();
  archive(tool, config, config_folder, count);
  inputs.resize(count);
  for (FileRecord& input : inputs) archive(input.path, input.size, input.checksum);
}

std::int64_t mark_of(const Path& side_file) {
  constexpr std::int64_t hashed_bytes = 1 << 18;
  constexpr std::uint64_t exact_as_float64 = (std::uint64_t{1} << 53) - 1;
  const SystemFile file(side_file, SystemFile::Mode::read);
  const std::uint64_t hash = checksum(file, std::min(file.size(), hashed_bytes)) + file.size();
  return static_cast<std::int64_t>(hash & exact_as_float64);
}

void write_record(const hdf5::File& file, const RunRecord& record) {
  for (const char* path : {"/config", "/provenance", "/failures"}) {
    if (file.contains(path)) file.remove(path);
  }
  write_attributes(file, record);
  write_array(file, "/config", {}, std::vector{record.identity.config});

  const auto& inputs = record.identity.inputs;
  create_axis(file, {"/provenance/input", std::ssize(inputs)});
  write_array(file, "/provenance/path", {"/provenance/input"}, column(inputs, &FileRecord::path));
  write_array(file, "/provenance/size", {"/provenance/input"}, column(inputs, &FileRecord::size));
  write_array(file, "/provenance/checksum", {"/provenance/input"},
              column(inputs, &FileRecord::checksum));
  file.dataset("/provenance/size").set("units", std::string("bytes"));
  file.group("/provenance").set("config_folder", record.identity.config_folder);
  if (!record.side_file_marks.empty()) {
    file.group("/provenance").set_list("side_file_marks", record.side_file_marks);
  }

  if (record.failures.empty()) return;
  create_axis(file, {"/failures/failure", std::ssize(record.failures)});
  write_array(file, "/failures/item", {"/failures/failure"},
              column(record.failures, &Failure::item));
  write_array(file, "/failures/reason", {"/failures/failure"},
              column(record.failures, &Failure::reason));
}

RunRecord read_record(const Path& path) {
  const Seal seal = check_seal(path);
  if (seal == Seal::broken) refuse("{} is damaged: its checksum does not match", path.string());
  const auto file = hdf5::File::open(path);
  RunRecord record;
  try {
    if (!file.has("kiln_version")) fail("it has no kiln_version attribute");
    if (const auto version = file.integer("format_version"); version > format_version) {
      fail("its format version, {}, needs a newer Kiln", version);
    }
    record = read_record(file);
  } catch (const std::exception& error) {
    refuse("{} is not a Kiln result that can be read: {}", path.string(), error.what());
  }
  if (!record.shard.whole() && seal == Seal::absent) {
    refuse("{} is damaged, or has been edited: the shard's checksum is gone", path.string());
  }
  return record;
}

}  // namespace kiln
