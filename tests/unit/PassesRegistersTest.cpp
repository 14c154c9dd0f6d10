#include "passes/baseline/Registers.h"
#include "ptx/Gpus.h"

#include <gmock/gmock.h>

using namespace sdc;

namespace {

const ptx::Gpu &H100 = ptx::gpuOf("sm_90");

TEST(Registers, KeepThePlainBuildsLargestBlock) {
  EXPECT_EQ(registerLimit({.Plain = 16}, H100), 64);
  EXPECT_EQ(registerLimit({.Plain = 64}, H100), 64);
  EXPECT_EQ(registerLimit({.Plain = 65}, H100), 72);
  EXPECT_EQ(registerLimit({.Plain = 104}, H100), 128);
  EXPECT_EQ(registerLimit({.Plain = 200}, H100), 255);
}

TEST(Registers, LaunchBoundsAllowTwiceThePlainCount) {
  EXPECT_EQ(registerLimit({.Plain = 55, .MostThreads = 256}, H100), 112);
  EXPECT_EQ(registerLimit({.Plain = 55, .MostThreads = 768}, H100), 80);
  EXPECT_EQ(registerLimit({.Plain = 55, .MostThreads = 1024}, H100), 64);
}

TEST(Registers, ObeyTheUserAndCooperativeLaunches) {
  EXPECT_EQ(registerLimit({.Plain = 20, .UserLimit = 40}, H100), 40);
  EXPECT_EQ(registerLimit({.Plain = 20, .KeepOccupancy = true}, H100), 32);
  EXPECT_EQ(registerLimit({.Plain = 41, .KeepOccupancy = true}, H100), 48);
}

TEST(Registers, RiseInStepsOfOccupancy) {
  EXPECT_EQ(nextOccupancyStep(9, H100), 32);
  EXPECT_EQ(nextOccupancyStep(31, H100), 32);
  EXPECT_EQ(nextOccupancyStep(32, H100), 40);
  EXPECT_EQ(nextOccupancyStep(80, H100), 96);
  EXPECT_EQ(nextOccupancyStep(255, H100), 255);
}

TEST(Registers, FollowTheTargetGpu) {
  EXPECT_EQ(nextOccupancyStep(9, ptx::gpuOf("sm_75")), 64);
  EXPECT_EQ(nextOccupancyStep(9, ptx::gpuOf("sm_86")), 40);
  EXPECT_EQ(nextOccupancyStep(9, ptx::gpuOf("sm_90a")), 32);
  EXPECT_EQ(ptx::roomiestGpuFor("sm_86", /*AsPtx=*/false).WarpsPerScheduler,
            12);
  EXPECT_EQ(ptx::roomiestGpuFor("sm_86", /*AsPtx=*/true).WarpsPerScheduler, 16);
}

TEST(Registers, AreNeverFewerThanThePlainBuildHas) {
  for (unsigned Plain = 1; Plain <= 255; ++Plain)
    for (const bool Keep : {false, true})
      EXPECT_GE(registerLimit({Plain, 0, 24, Keep}, H100), Plain);
}

} // namespace
