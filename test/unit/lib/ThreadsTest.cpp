//===- ThreadsTest.cpp - Sharing kernels and tiles ------------------------===//

#include "lib/runtime/Threads.h"

#include <gmock/gmock.h>

#include <array>
#include <atomic>
#include <thread>

using namespace relayout::runtime;

namespace {
class SharedThreads : public testing::TestWithParam<int> {
protected:
  void SetUp() override {
    ASSERT_EQ(relayoutStartThreads(GetParam(), &threads), 0);
  }
  void TearDown() override { relayoutStopThreads(threads); }

  template <typename Body>
  void runKernel(Threads *on, const Body &body) {
    relayoutRunKernel(
        on,
        [](const void *self, int64_t part, int64_t parts) {
          (*static_cast<const Body *>(self))(part, parts);
        },
        &body, 0);
  }

  Threads *threads = nullptr;
};
} // namespace

TEST_P(SharedThreads, RunEachPartOnce) {
  std::array<int, 100> counts{};
  for (int round = 1; round <= 500; ++round) {
    runKernel(threads, [&](int64_t part, int64_t parts) {
      for (int64_t i = part * 100 / parts; i < (part + 1) * 100 / parts; ++i)
        ++counts[i];
    });
    ASSERT_THAT(counts, testing::Each(round));
  }
}

/// The thread that holds a part stands for one that has lost its core.
TEST_P(SharedThreads, TakeThePartsOfOneThatIsHeldUp) {
  if (GetParam() == 1)
    GTEST_SKIP() << "there is no other thread";
  std::atomic<int64_t> started = 0, finished = 0;
  runKernel(threads, [&](int64_t, int64_t parts) {
    if (started++ == 0)
      while (finished < parts - 1)
        std::this_thread::yield();
    ++finished;
  });
  EXPECT_EQ(started, finished);
}

TEST_P(SharedThreads, GiveEachTileAScratchOfItsOwn) {
  constexpr int kTiles = 23;
  std::array<std::atomic<int>, kTiles> wholes{};
  std::vector<std::atomic<int>> users(GetParam());
  auto body = [&](int64_t first, int64_t end, int64_t slot, Threads *on) {
    for (int64_t tile = first; tile < end; ++tile) {
      EXPECT_EQ(++users.at(slot), 1);
      runKernel(on, [&](int64_t part, int64_t) { wholes[tile] += part == 0; });
      --users[slot];
    }
  };
  relayoutRunTiles(
      threads,
      [](const void *self, auto... rest) {
        (*static_cast<const decltype(body) *>(self))(rest...);
      },
      &body, kTiles);
  for (const std::atomic<int> &count : wholes)
    EXPECT_EQ(count, 1);
}

INSTANTIATE_TEST_SUITE_P(Counts, SharedThreads, testing::Values(1, 2, 5));

/// Of three threads one stays away, and the first part waits for a second.
TEST(BorrowedThreads, ServeUntilDismissed) {
  Threads *threads = nullptr;
  ASSERT_EQ(relayoutStartThreads(1, &threads), 0);
  for (int run = 0; run < 3; ++run) {
    ASSERT_EQ(relayoutBorrowThreads(3, &threads), 0);
    std::thread lent(relayoutServe, threads, 2);
    struct Counts {
      mutable std::atomic<int> started = 0;
    } counts;
    relayoutRunKernel(
        threads,
        [](const void *self, int64_t, int64_t) {
          std::atomic<int> &started =
              static_cast<const Counts *>(self)->started;
          for (++started; started < 2;)
            std::this_thread::yield();
        },
        &counts, 0);
    EXPECT_EQ(counts.started, 3 * 8);
    relayoutDismissThreads(threads);
    lent.join();
  }
  relayoutStopThreads(threads);
}
