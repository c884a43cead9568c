#include "host/core/parallel.hpp"

#include <atomic>
#include <future>
#include <memory>
#include <stdexcept>
#include <thread>
#include <vector>

#include "support/catch.hpp"

namespace kiln {
namespace {

constexpr int threads = 5;

/// Sets the thread count until the result is destroyed.
std::shared_ptr<void> use_threads() {
  const int before = thread_count();
  set_thread_count(threads);
  return {nullptr, [before](void*) { set_thread_count(before); }};
}

/// Whether each index is met once, by a thread whose number no other run is using.
bool covers(int count, int grain) {
  std::vector<int> visits(count);
  std::vector<std::atomic<bool>> busy(threads);
  std::atomic<bool> clash = false;
  parallel_for(count, grain, [&](std::int64_t begin, std::int64_t end) {
    if (busy.at(thread_index()).exchange(true) || begin % grain != 0) clash = true;
    for (auto i = begin; i < end; ++i) ++visits[i];
    busy[thread_index()] = false;
  });
  return !clash && std::ranges::count(visits, 1) == count;
}

TEST_CASE("loops that many threads start at once each cover their indices") {
  const auto restore = use_threads();
  std::vector<std::future<bool>> callers(GENERATE(1, 3, 40));
  for (auto& caller : callers) {
    caller = std::async(std::launch::async, [] {
      bool right = true;
      for (int count = 0; count < 200; ++count) right = covers(count, 1 + count % 7) && right;
      return right;
    });
  }
  for (auto& caller : callers) CHECK(caller.get());
}

TEST_CASE("a loop gets all threads, and one inside it only its own") {
  const auto restore = use_threads();
  std::atomic<int> arrived = 0;
  std::atomic<int> strays = 0;
  parallel_for(threads, 1, [&](std::int64_t, std::int64_t) {
    for (++arrived; arrived < threads;) std::this_thread::yield();
    const auto outer = std::this_thread::get_id();
    parallel_for(1000, 1, [&](std::int64_t, std::int64_t) {
      if (std::this_thread::get_id() != outer) ++strays;
    });
  });
  CHECK(strays == 0);
  parallel_for(1, 1, [](std::int64_t, std::int64_t) { CHECK(loop_threads() == threads); });
}

TEST_CASE("a loop throws its earliest exception") {
  const auto restore = use_threads();
  const auto fail_from_17 = [](std::int64_t i, std::int64_t) {
    if (i >= 17) throw std::runtime_error(std::to_string(i));
  };
  for (int repeat = 0; repeat < 50; ++repeat) {
    CHECK_THROWS_WITH(parallel_for(1000, 1, fail_from_17), "17");
  }
}

}  // namespace
}  // namespace kiln
