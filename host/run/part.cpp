#include "host/run/part.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "host/core/error.hpp"
#include "host/core/large_vector.hpp"

namespace kiln {
namespace {

constexpr std::int64_t max_rank = 8;
constexpr std::int64_t copy_elements = 1 << 21;

/// Grows `box` to take in `next`, if the two make one box.
bool join_boxes(Box& box, const Box& next) {
  for (std::size_t axis = 0; axis < box.start.size(); ++axis) {
    Box expected = box;
    expected.start[axis] += box.count[axis];
    expected.count[axis] = next.count[axis];
    if (expected.start == next.start && expected.count == next.count) {
      box.count[axis] += next.count[axis];
      return true;
    }
  }
  return false;
}

template <class T>
void add_total(const hdf5::Dataset& target, const hdf5::Dataset& source) {
  for_each_slab(Box::whole(target.shape()), copy_elements, [&](const Box& box) {
    auto sum = target.read<T>(box);
    std::ranges::transform(sum, source.read<T>(box), sum.begin(), std::plus<>());
    target.write(box, sum.data());
  });
}

hdf5::File open_copy(const Path& original, const Path& copy) {
  std::filesystem::copy_file(original, copy, std::filesystem::copy_options::overwrite_existing);
  std::filesystem::permissions(copy, std::filesystem::perms::owner_write,
                               std::filesystem::perm_options::add);
  return hdf5::File::open_to_change(copy);
}

}  // namespace

Part::Part(Path path, const Plan& plan) : path_(std::move(path)), file_(hdf5::File::create(path_)) {
  for (const Axis& axis : plan.axes) create_axis(file_, axis);
  for (const LabelledArray& array : plan.arrays) create_array(file_, array);
  for (const LabelledArray& total : plan.totals)
    create_array(file_, total).set("summed_over", plan.item_name);
  for (const auto& attribute : plan.attributes) {
    std::visit([&](auto value) { file_.set(attribute.first, value); }, attribute.second);
  }
}

Part::Part(Path path, const Path& first_shard)
    : path_(std::move(path)), file_(open_copy(first_shard, path_)) {
  file_.remove("/shard");
}

void Part::add(const ItemArray& array) {
  if (!file_.contains(array.path)) create_item_array(file_, array);
  // An empty array has no other piece that would bring it into the result.
  if (element_count(array.shape) == 0) journal_.push_back({array.path, Box::whole(array.shape)});
}

void Part::put(const ItemArray& array, const DeflatedChunks& chunks) {
  write_chunks(create_item_array(file_, array), array, chunks);
  journal_.push_back({array.path, Box::whole(array.shape)});
}

hdf5::Dataset Part::open_for(const std::string& array, const Box& box) {
  hdf5::Dataset dataset = file_.dataset(array);
  if (dataset.can_grow()) {
    dataset.resize(std::max(dataset.shape()[0], box.start[0] + box.count[0]));
    grown_.insert(array);
  }
  return dataset;
}

void Part::record(const std::string& array, const Box& box) {
  if (element_count(box.count) >= copy_elements / 8) file_.start_flushing();

  // Tasks write their few arrays in turn, so a box that continues another is near the end.
  constexpr std::size_t pieces_tried = 16;
  for (Piece& piece : std::span(journal_).last(std::min(journal_.size(), pieces_tried))) {
    if (piece.array == array && join_boxes(piece.box, box)) return;
  }
  journal_.push_back({array, box});
}

void Part::copy(const hdf5::Dataset& source, const Piece& piece, std::int64_t row_shift) {
  if (!file_.contains(piece.array)) {
    const ItemArray array = describe_item_array(piece.array, source);
    if (array.chunk_rows > 0) return put(array, read_chunks(source, array));
    add(array);
  }
  const hdf5::Handle type = source.type();
  LargeVector<std::byte> block(std::min(copy_elements, element_count(piece.box.count)) *
                               hdf5::call(H5Tget_size, type.id()));
  for_each_slab(piece.box, copy_elements, [&](const Box& box) {
    Box target = box;
    if (row_shift > 0) target.start[0] += row_shift;
    if (!source.is_numeric()) return put(piece.array, target, source.read_text(box).data());
    source.read(box, type, block.data());
    open_for(piece.array, target).write(target, type, block.data());
    record(piece.array, target);
  });
}

void Part::absorb_part(const Path& other) {
  const auto file = hdf5::File::open(other);
  for (const Piece& piece : read_journal(file)) copy(file.dataset(piece.array), piece, 0);
}

void Part::absorb_shard(const Path& other) {
  const auto file = hdf5::File::open(other);
  std::map<std::string, std::int64_t> rows_before;
  for (const Piece& piece : read_journal(file)) {
    const hdf5::Dataset source = file.dataset(piece.array);
    if (!source.has("summed_over")) {
      rows_before.try_emplace(piece.array,
                              source.can_grow() ? file_.dataset(piece.array).shape()[0] : 0);
      copy(source, piece, rows_before[piece.array]);
    } else if (source.type_name() == "uint64") {
      add_total<std::uint64_t>(file_.dataset(piece.array), source);
    } else {
      add_total<double>(file_.dataset(piece.array), source);
    }
  }
}

void Part::settle_axes() const {
  for (const std::string& path : grown_) {
    const hdf5::Dataset dataset = file_.dataset(path);
    grow_axis(file_.dataset(axes_of(dataset)[0]), dataset.shape()[0]);
  }
}

void Part::write_journal() const {
  std::vector<std::string> arrays;
  std::vector<std::int64_t> starts;
  std::vector<std::int64_t> counts;
  for (const Piece& piece : journal_) {
    arrays.push_back(piece.array);
    starts.insert(starts.end(), piece.box.start.begin(), piece.box.start.end());
    counts.insert(counts.end(), piece.box.count.begin(), piece.box.count.end());
    starts.resize(arrays.size() * max_rank, 0);
    counts.resize(arrays.size() * max_rank, 1);
  }
  create_axis(file_, {"/shard/piece", std::ssize(arrays)});
  create_axis(file_, {"/shard/piece_axis", max_rank});
  write_array(file_, "/shard/array", {"/shard/piece"}, arrays);
  write_array(file_, "/shard/start", {"/shard/piece", "/shard/piece_axis"}, starts);
  write_array(file_, "/shard/count", {"/shard/piece", "/shard/piece_axis"}, counts);
}

std::vector<Part::Piece> Part::read_journal(const hdf5::File& file) {
  const auto starts = file.dataset("/shard/start").read<std::int64_t>();
  const auto counts = file.dataset("/shard/count").read<std::int64_t>();
  std::vector<Piece> journal;
  for (const std::string& array : file.dataset("/shard/array").read_text()) {
    const auto first = std::ssize(journal) * max_rank;
    const auto end = first + std::ssize(file.dataset(array).shape());
    journal.push_back({array,
                       {{starts.begin() + first, starts.begin() + end},
                        {counts.begin() + first, counts.begin() + end}}});
  }
  return journal;
}

}  // namespace kiln
