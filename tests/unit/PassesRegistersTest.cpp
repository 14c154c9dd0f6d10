#include "passes/Registers.h"
#include "ptx/Gpus.h"

#include <gmock/gmock.h>

using namespace sdc;

namespace {

TEST(Registers, KeepThePlainBuildsLargestBlock) {
  EXPECT_EQ(registerLimit({.Plain = 16}), 64);
  EXPECT_EQ(registerLimit({.Plain = 64}), 64);
  EXPECT_EQ(registerLimit({.Plain = 65}), 72);
  EXPECT_EQ(registerLimit({.Plain = 104}), 128);
  EXPECT_EQ(registerLimit({.Plain = 200}), 255);
}

TEST(Registers, LaunchBoundsAllowTwiceThePlainCount) {
  EXPECT_EQ(registerLimit({.Plain = 55, .MostThreads = 256}), 112);
  EXPECT_EQ(registerLimit({.Plain = 55, .MostThreads = 768}), 80);
  EXPECT_EQ(registerLimit({.Plain = 55, .MostThreads = 1024}), 64);
}

TEST(Registers, ObeyTheUserAndCooperativeLaunches) {
  EXPECT_EQ(registerLimit({.Plain = 20, .UserLimit = 40}), 40);
  EXPECT_EQ(registerLimit({.Plain = 20, .KeepOccupancy = true}), 32);
  EXPECT_EQ(registerLimit({.Plain = 41, .KeepOccupancy = true}), 48);
}

TEST(Registers, RiseInStepsOfOccupancy) {
  EXPECT_EQ(nextOccupancyStep(9, 16), 32);
  EXPECT_EQ(nextOccupancyStep(31, 16), 32);
  EXPECT_EQ(nextOccupancyStep(32, 16), 40);
  EXPECT_EQ(nextOccupancyStep(80, 16), 96);
  EXPECT_EQ(nextOccupancyStep(255, 16), 255);
}

TEST(Registers, FollowTheTargetGpu) {
  const auto Warps = [](const char *Name) {
    return ptx::gpuOf(Name).WarpsPerScheduler;
  };
  EXPECT_EQ(nextOccupancyStep(9, Warps("sm_75")), 64);
  EXPECT_EQ(nextOccupancyStep(9, Warps("sm_86")), 40);
  EXPECT_EQ(nextOccupancyStep(9, Warps("sm_90a")), 32);
  EXPECT_EQ(ptx::mostWarpsUnder("sm_86", /*AsPtx=*/false), 12);
  EXPECT_EQ(ptx::mostWarpsUnder("sm_86", /*AsPtx=*/true), 16);
}

TEST(Registers, AreNeverFewerThanThePlainBuildHas) {
  for (unsigned Plain = 1; Plain <= 255; ++Plain)
    for (const bool Keep : {false, true})
      EXPECT_GE(registerLimit({Plain, 0, 24, Keep}), Plain);
}

} // namespace
