//===- WinogradTest.cpp - Winograd's matrices against a direct sum --------===//

#include "lib/window/Winograd.h"

#include <gtest/gtest.h>

using namespace relayout;

/// The algorithm is bilinear, so it is right if it is for each tap and input.
static void expectCorrelates(int64_t tile, int64_t size) {
  Winograd winograd(tile, size);
  int64_t points = tile + size - 1;
  for (int64_t output = 0; output < tile; ++output) {
    for (int64_t tap = 0; tap < size; ++tap) {
      for (int64_t input = 0; input < points; ++input) {
        double sum = 0;
        for (int64_t point = 0; point < points; ++point)
          sum += winograd.output[output][point] * winograd.kernel[point][tap] *
                 winograd.input[point][input];
        EXPECT_NEAR(sum, input == output + tap ? 1 : 0, 1e-12)
            << "F(" << tile << ", " << size << ")";
      }
    }
  }
}

TEST(Winograd, ComputesTheCorrelation) {
  int count = 0;
  for (int64_t tile = 0; tile <= 9; ++tile) {
    for (int64_t size = 0; size <= 9; ++size) {
      if (!Winograd::exists(tile, size))
        continue;
      expectCorrelates(tile, size);
      ++count;
    }
  }
  // F(1, 1), and two, four and six filters with 4, 6 and 8 points.
  EXPECT_EQ(count, 13);
}
