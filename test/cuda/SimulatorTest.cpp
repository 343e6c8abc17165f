//===- SimulatorTest.cpp - That each kind of fault is caught --------------===//

#include "test/cuda/Launch.h"

#include <gtest/gtest.h>

#include <cstring>

using namespace simulator;

namespace {
/// Runs code in blocks of 64 threads. Each finds its number in `%t` and the
/// addresses of its own word in `%own`, of 2 KiB, and in `%slot`, of 4 KiB of
/// shared memory.
class Simulator : public testing::Test {
protected:
  Statistics run(const std::string &body, unsigned blocks = 1,
                 const std::string &target = "sm_80") {
    std::vector<Kernel> kernels = parsePtx(".version 7.0 .target " + target +
                                           R"( .address_size 64
        .visible .entry test(.param .u64 .ptr memory) {
          .reg .pred %p; .reg .b32 %t, %r<16>; .reg .b64 %base, %own, %slot, %d;
          .shared .align 32 .b8 array[4096];
          ld.param.b64 %base, [memory];
          mov.u32 %t, %tid.x;
          mad.wide.u32 %own, %t, 4, %base;
          mad.wide.u32 %slot, %t, 4, array;
        )" + body + "ret; }");
    return Launch{kernels.data(), blocks, 64, {address}}.run(memory);
  }
  uint32_t getWord(size_t index) {
    uint32_t word = 0;
    std::memcpy(&word, &memory.find(address, 1).bytes[4 * index], 4);
    return word;
  }
  /// What the last thread leaves in `%r0`.
  uint32_t compute(const std::string &body) {
    run(body + "st.global.b32 [%own], %r0;");
    return getWord(63);
  }

  GlobalMemory memory;
  uint64_t address = memory.allocate(2048);
};
} // namespace

#define EXPECT_FAULT(statement, message)                                       \
  EXPECT_EXIT(statement, testing::ExitedWithCode(kFaultStatus), message)

static const std::string kFragment = "{%r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7}";
static const std::string kLoadMatrix =
    "wmma.load.a.sync.aligned.row.m16n16k16.shared.f16 " + kFragment;

TEST_F(Simulator, FollowsTheManualAtTheEdges) {
  EXPECT_EQ(compute("shl.b32 %r0, 1, 32;"), 0U);
  EXPECT_EQ(compute("shr.s32 %r0, -8, 40;"), UINT32_MAX);
  EXPECT_EQ(compute("bfe.s32 %r0, 0xf00, 8, 4;"), UINT32_MAX);
  EXPECT_EQ(compute("mul.hi.s32 %r0, -2, 3;"), UINT32_MAX);
  EXPECT_EQ(compute("prmt.b32 %r0, 0x80332211, 0x44, 0xb401;"), 0xff441122);
  EXPECT_EQ(compute("dp4a.u32.s32 %r0, 0xff02, 0xff03, 1000;"), 751U);
  EXPECT_EQ(compute("cvt.rzi.s32.f32 %r0, 0f7F800000;"), 0x7fffffffU);
  EXPECT_EQ(compute("cvt.rzi.s32.f32 %r0, 0f7FC00000;"), 0U);
  EXPECT_EQ(compute("cvt.rna.tf32.f32 %r0, 0f3F801000;"), 0x3f802000U);
  EXPECT_EQ(compute("max.f32 %r0, 0f7FC00000, 0f3F800000;"), 0x3f800000U);
  EXPECT_EQ(compute("min.f32 %r0, 0f00000000, 0f80000000;"), 0x80000000U);
}

TEST_F(Simulator, JoinsLanesThatBranchApart) {
  run(R"(mov.b32 %r0, 0; mov.b32 %r1, 0;
         again: add.s32 %r0, %r0, %r1; add.s32 %r1, %r1, 1;
         setp.le.u32 %p, %r1, %t; @%p bra again;
         bar.sync 0; st.global.b32 [%own], %r0;)");
  for (uint32_t thread = 0; thread < 64; ++thread)
    EXPECT_EQ(getWord(thread), thread * (thread + 1) / 2);
}

TEST_F(Simulator, RefusesWhatItDoesNotKnow) {
  EXPECT_FAULT(run("sin.approx.f32 %r0, %r1;"), "unknown instruction");
  EXPECT_FAULT(run("add.rn.ftz.f32 %r0, %r1, %r1;"), "unknown instruction");
  EXPECT_FAULT(run("cp.async.commit_group;", 1, "sm_75"), "needs sm_80");
}

TEST_F(Simulator, CatchesStrayAccesses) {
  run("ld.global.b32 %r0, [%own+1792]; ld.shared.b32 %r0, [%slot+3840];");
  EXPECT_FAULT(run("ld.global.b32 %r0, [%own+1796];"), "out of bounds");
  EXPECT_FAULT(run("st.global.b32 [%own+-4], %t;"), "out of bounds");
  EXPECT_FAULT(run("ld.shared.b32 %r0, [%slot+3844];"), "out of bounds");
}

TEST_F(Simulator, CatchesMisalignedAccesses) {
  EXPECT_FAULT(run("ld.global.v2.b32 {%r0, %r1}, [%own];"), "misaligned");
  EXPECT_FAULT(run("st.shared.b32 [%slot+2], %t;"), "misaligned");
  EXPECT_FAULT(run(kLoadMatrix + ", [array+16], 16;"), "misaligned");
  EXPECT_FAULT(run(kLoadMatrix + ", [array], 20;"), "misaligned");
}

TEST_F(Simulator, CatchesFreedMemory) {
  memory.release(address);
  EXPECT_FAULT(run("ld.global.b32 %r0, [%own];"), "freed memory");
}

TEST_F(Simulator, CatchesDivergence) {
  auto below = [](const std::string &count, const std::string &code) {
    return "setp.ge.u32 %p, %t, " + count + "; @%p bra end; " + code + " end: ";
  };
  run(below("64", "bar.sync 0;"));
  EXPECT_FAULT(run(below("7", "bar.sync 0;")), "divergent barrier");
  EXPECT_FAULT(run(below("32", "bar.sync 0;")), "divergent barrier");
  run(below("32", kLoadMatrix + ", [array], 16;"));
  EXPECT_FAULT(run(below("7", kLoadMatrix + ", [array], 16;")),
               "divergent warp");
}

TEST_F(Simulator, CatchesRacesWithinABlock) {
  std::string write = "st.shared.b32 [%slot], %t;",
              read = "ld.shared.b32 %r0, [%slot+4];", wait = "bar.sync 0;";
  run(write + wait + read + wait + write, 2);
  EXPECT_FAULT(run(write + read), "race: a read");
  EXPECT_FAULT(run(read + write), "race: a write");
  EXPECT_FAULT(run("st.shared.b8 [array], %t;"), "race: a write");
  EXPECT_FAULT(run(write + kLoadMatrix + ", [array], 16;"), "race: a read");
}

TEST_F(Simulator, CatchesRacesBetweenBlocks) {
  std::string write = "bar.sync 0; st.global.b32 [%own], %t;";
  run(write);
  run(write);
  EXPECT_FAULT(run(write, 2), "race: a write");
  EXPECT_FAULT(run("ld.global.b32 %r0, [%own]; setp.eq.u32 %p, %ctaid.x, 0;"
                   "@%p ret;" +
                       write,
                   2),
               "race: a write");
}

TEST_F(Simulator, CatchesACopyThatIsNotWaitedFor) {
  std::string copy = R"(mad.wide.u32 %d, %t, 16, array;
                        cp.async.cg.shared.global [%d], [%base], 16, 0;
                        cp.async.commit_group;)",
              read = "bar.sync 0; ld.shared.b32 %r0, [%slot];";
  EXPECT_EQ(compute(copy + "cp.async.wait_group 0;" + read), 0U);
  EXPECT_FAULT(run(copy + "cp.async.wait_group 1;" + read), "race: a read");
}

TEST_F(Simulator, CountsBankConflicts) {
  auto count = [&](const std::string &stride, const std::string &load) {
    return run("mad.wide.u32 %d, %t, " + stride + ", array; ld.shared." + load +
               ", [%d];")
        .conflicts;
  };
  EXPECT_EQ(count("0", "b32 %r0"), 0U);
  EXPECT_EQ(count("12", "b32 %r0"), 0U);
  EXPECT_EQ(count("16", "b32 %r0"), 2 * 3U);
  EXPECT_EQ(count("48", "v4.b32 {%r0, %r1, %r2, %r3}"), 0U);
  EXPECT_EQ(count("32", "v4.b32 {%r0, %r1, %r2, %r3}"), 8U);
  EXPECT_EQ(run(kLoadMatrix + ", [array], 40;").conflicts, 0U);
  EXPECT_EQ(run(kLoadMatrix + ", [array], 32;").conflicts, 2 * 4 * 3U);

  Statistics counted = run(R"(mov.b32 %r1, 0; mad.wide.u32 %d, %t, 8, array;
      ld.shared.b32 %r0, [%d];
      again: ld.shared.b32 %r0, [%d]; mul.lo.s32 %r0, %r0, %r0; bar.sync 0;
      add.s32 %r1, %r1, 1; setp.lt.u32 %p, %r1, 3; @%p bra again;)");
  EXPECT_EQ(counted.conflicts, 2 * 4U);
  EXPECT_EQ(counted.mainLoopConflicts, 2 * 3U);
}
