#include "host/run/sink.hpp"

#include <algorithm>
#include <stdexcept>

#include "host/core/parallel.hpp"

namespace kiln {
namespace {

constexpr std::size_t max_queued_bytes = std::size_t{256} << 20;
constexpr std::size_t max_queued_writes = 1024;

std::size_t index_of(const std::vector<LabelledArray>& arrays, const std::string& path) {
  const auto found = std::ranges::find(arrays, path, &LabelledArray::path);
  if (found == arrays.end()) throw std::logic_error(path + " is not in the plan");
  return found - arrays.begin();
}

template <class T>
void add_to(std::vector<T>& total, std::span<const T> values) {
  if (total.size() != values.size()) throw std::logic_error("a total has another size or type");
  constexpr std::int64_t block = 1 << 17;
  parallel_for(std::ssize(total), block, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) total[i] += values[i];
  });
}

}  // namespace

Sink::Sink(const Plan& plan, Part& part) : plan_(plan), part_(part), rows_(plan.arrays.size()) {
  for (const LabelledArray& total : plan.totals) {
    const std::int64_t size = element_count(plan.shape_of(total));
    const bool counted = total.type == ElementType::uint64;
    totals_.push_back(
        {std::vector<double>(counted ? 0 : size), std::vector<std::uint64_t>(counted ? size : 0)});
  }
  writer_ = std::thread(&Sink::run_writer, this);
}

Sink::~Sink() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  writer_.join();
}

Box Sink::next_rows(const std::string& array, std::int64_t values) {
  const std::size_t index = index_of(plan_.arrays, array);
  Box box = Box::whole(plan_.shape_of(plan_.arrays[index]));
  box.count[0] = 1;
  box.count[0] = values / element_count(box.count);
  box.start[0] = rows_[index];
  rows_[index] += box.count[0];
  return box;
}

void Sink::add(const std::string& total, std::span<const double> values) {
  add_to(totals_[index_of(plan_.totals, total)].sums, values);
}

void Sink::add(const std::string& total, std::span<const std::uint64_t> values) {
  add_to(totals_[index_of(plan_.totals, total)].counts, values);
}

void Sink::fail(std::int64_t item, std::string reason) {
  failures_.push_back({item, std::move(reason)});
}

std::future<void> Sink::later(std::size_t bytes, std::function<void(Part&)> write) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] {
    return queue_.empty() ||
           (queued_bytes_ + bytes <= max_queued_bytes && queue_.size() < max_queued_writes);
  });
  if (error_) std::rethrow_exception(error_);
  queued_bytes_ += bytes;
  queue_.push_back({bytes, std::move(write), {}});
  changed_.notify_all();
  return queue_.back().done.get_future();
}

void Sink::run_writer() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return closing_ || !queue_.empty(); });
    if (closing_) return;
    Write& write = queue_.front();
    if (!error_) {
      lock.unlock();
      std::exception_ptr error;
      try {
        write.run(part_);
      } catch (...) {
        error = std::current_exception();
      }
      lock.lock();
      error_ = error;
    }
    write.done.set_value();
    queued_bytes_ -= write.bytes;
    queue_.pop_front();
    changed_.notify_all();
  }
}

void Sink::flush() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return queue_.empty(); });
  if (error_) std::rethrow_exception(error_);
}

void Sink::write_totals() {
  flush();
  for (std::size_t i = 0; i < totals_.size(); ++i) {
    const LabelledArray& total = plan_.totals[i];
    const Box box = Box::whole(plan_.shape_of(total));
    if (total.type == ElementType::uint64) {
      part_.put(total.path, box, totals_[i].counts.data());
    } else {
      part_.put(total.path, box, totals_[i].sums.data());
    }
  }
}

void Sink::state(Archive& archive) { archive(rows_, totals_, failures_); }

}  // namespace kiln
