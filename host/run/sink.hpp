#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <future>
#include <mutex>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "host/run/part.hpp"
#include "host/run/record.hpp"

namespace kiln {

/// Where tasks leave their results: a bounded queue in front of one writer thread. A call waits
/// while the queue is full, and throws if an earlier write has failed.
class Sink {
 public:
  Sink(const Plan& plan, Part& part);
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  ~Sink();

  /// Slabs and streams.
  template <class Vector>
  void put(const std::string& array, const Box& box, Vector values) {
    const std::size_t bytes = std::span(values).size_bytes();
    later(bytes, [array, box, values = std::move(values)](Part& part) {
      part.put(array, box, values.data());
    });
  }

  /// Ragged rows, which end up in item order.
  template <class Vector>
  void append(const std::string& array, Vector values) {
    const Box box = next_rows(array, std::ssize(values));
    put(array, box, std::move(values));
  }

  /// Sums and histograms.
  void add(const std::string& total, std::span<const double> values);
  void add(const std::string& total, std::span<const std::uint64_t> values);

  /// Leaves an item out. The run goes on, and exits 3.
  void fail(std::int64_t item, std::string reason);

  /// Runs `write` on the writer thread, so that work on results overlaps the next computation.
  /// `bytes` is what it holds while it waits. The future is ready once it has run or been dropped.
  std::future<void> later(std::size_t bytes, std::function<void(Part&)> write);

  // For the batch loop.

  /// Waits until the writer is idle, and leaves the part to the caller until the next write.
  void flush();
  void write_totals();
  const std::vector<Failure>& failures() const { return failures_; }
  void state(Archive& archive);

 private:
  struct Write {
    std::size_t bytes;
    std::function<void(Part&)> run;
    std::promise<void> done;
  };
  struct Total {
    std::vector<double> sums;
    std::vector<std::uint64_t> counts;

    void state(Archive& archive) { archive(sums, counts); }
  };

  Box next_rows(const std::string& array, std::int64_t values);
  void run_writer();

  const Plan& plan_;
  Part& part_;
  std::vector<std::int64_t> rows_;  ///< For each of the plan's arrays.
  std::vector<Total> totals_;       ///< For each of the plan's totals.
  std::vector<Failure> failures_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Write> queue_;  ///< The first stays here while it runs.
  std::size_t queued_bytes_ = 0;
  std::exception_ptr error_;
  bool closing_ = false;
  std::thread writer_;
};

}  // namespace kiln
