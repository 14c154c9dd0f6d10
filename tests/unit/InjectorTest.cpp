#include "injector/Faults.h"
#include "injector/LaunchSample.h"
#include "injector/Ranks.h"

#include <gmock/gmock.h>

#include <bit>
#include <map>

using namespace sdc;
using llvm::cantFail;
using testing::HasSubstr;

namespace {

Shares sharesOf(std::initializer_list<uint64_t> Counts) {
  Shares All;
  for (const uint64_t Count : Counts)
    All.add(Count);
  return All;
}

TEST(Faults, AreDrawnInProportionToExecutions) {
  constexpr unsigned Trials = 100'000;
  const Shares Launches = sharesOf({1, 0, 3, 6});
  std::map<std::pair<size_t, uint64_t>, unsigned> Hits;
  for (unsigned Trial = 0; Trial < Trials; ++Trial) {
    const Draw D = drawFault(7, Trial, FaultModel::OneBit, Launches);
    ++Hits[{D.Launch, D.Position}];
  }
  ASSERT_EQ(Hits.size(), 10U);
  for (const auto &[Place, Count] : Hits) {
    EXPECT_NE(Place.first, 1U);
    EXPECT_NEAR(Count, Trials / 10.0, 400);
  }
}

TEST(Faults, DependOnTheSeedAndTheTrialAlone) {
  const auto Position = [](uint64_t Seed, uint64_t Trial) {
    return drawFault(Seed, Trial, FaultModel::OneBit, sharesOf({1ULL << 40}))
        .Position;
  };
  const uint64_t First = Position(1, 5);
  EXPECT_NE(Position(2, 5), First);
  EXPECT_NE(Position(1, 6), First);
  EXPECT_NE(Position(5, 1), First);
  EXPECT_EQ(Position(1, 5), First);
}

TEST(Faults, ChangeTheBitsThatTheirModelNames) {
  uint32_t Seen = 0;
  for (unsigned Trial = 0; Trial < 1000; ++Trial) {
    const auto Of = [&](FaultModel Model) {
      return drawFault(1, Trial, Model, sharesOf({100})).What;
    };
    const Fault One = Of(FaultModel::OneBit), Two = Of(FaultModel::TwoBits),
                Zero = Of(FaultModel::Zero), None = Of(FaultModel::None);
    EXPECT_EQ(std::popcount(One.Flip), 1);
    EXPECT_EQ(Two.Flip >> std::countr_zero(Two.Flip), 3U);
    EXPECT_EQ(One.Keep & Two.Keep & None.Keep, ~0U);
    EXPECT_EQ(Zero.Keep | Zero.Flip | None.Flip, 0U);
    EXPECT_EQ(Of(FaultModel::Random).Keep, 0U);
    Seen |= One.Flip;
  }
  EXPECT_EQ(Seen, ~0U);
}

TEST(Faults, SampleAShareOfTheInstructions) {
  unsigned Chosen = 0;
  for (uint64_t Place = 0; Place < 10'000; ++Place)
    Chosen += isSampled(3, 16 * Place, 0.25);
  EXPECT_NEAR(Chosen, 2500, 150);
}

struct Environment {
  std::map<std::string, std::string> Values;
  const char *operator()(const char *Name) const {
    const auto Found = Values.find(Name);
    return Found == Values.end() ? nullptr : Found->second.c_str();
  }
};

TEST(Ranks, ComeFromTheLauncher) {
  const auto Part = [](const Environment &E) {
    return cantFail(rankFrom(E)).Part;
  };
  EXPECT_EQ(Part({}), Shard());
  EXPECT_EQ(Part({{{"PMI_RANK", "2"}, {"PMI_SIZE", "3"}}}), (Shard{2, 3}));
  // A batch script is one process, however many tasks its job has.
  EXPECT_EQ(Part({{{"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "8"}}}), Shard());
  EXPECT_EQ(Part({{{"SLURM_PROCID", "1"},
                   {"SLURM_STEP_NUM_TASKS", "4"},
                   {"SLURM_ARRAY_TASK_COUNT", "3"},
                   {"SLURM_ARRAY_TASK_MIN", "10"},
                   {"SLURM_ARRAY_TASK_MAX", "20"},
                   {"SLURM_ARRAY_TASK_STEP", "5"},
                   {"SLURM_ARRAY_TASK_ID", "20"}}}),
            (Shard{9, 12}));
}

TEST(Ranks, RefuseAnUnevenArray) {
  const Environment Uneven{{{"SLURM_ARRAY_TASK_COUNT", "3"},
                            {"SLURM_ARRAY_TASK_MIN", "1"},
                            {"SLURM_ARRAY_TASK_MAX", "7"}}};
  EXPECT_THAT(toString(rankFrom(Uneven).takeError()), HasSubstr("--shard"));
}

TEST(Ranks, TakeTheirOwnGpu) {
  const Rank Who{{5, 8}, 5};
  EXPECT_EQ(deviceFor(Who, Environment(), 4), "1");
  EXPECT_EQ(deviceFor(Who, Environment{{{"CUDA_VISIBLE_DEVICES", "3,6,7"}}}, 3),
            "7");
}

TEST(LaunchSample, StandsForEveryLaunchOfEveryKernel) {
  const LaunchCounts Counted{{"once", 1}, {"some", 37}, {"often", 5000}};
  for (const uint64_t Wanted : {1, 3, 10, 24, 100, 5037}) {
    const LaunchSample Sample = LaunchSample::of(Counted, Wanted);
    uint64_t All = 0;
    for (const auto &[Kernel, Count] : Counted) {
      uint64_t Taken = 0;
      for (uint64_t Ordinal = 0; Ordinal < Count + 9; ++Ordinal)
        Taken += Sample.takes(Kernel, Ordinal);
      EXPECT_NEAR(Taken * Sample.standsFor(Kernel), Count, 1e-6);
      All += Taken;
    }
    EXPECT_EQ(All, Sample.size());
    EXPECT_NEAR(All, Wanted, 2);
  }
  EXPECT_EQ(LaunchSample::of(Counted, 5038).size(), 0U);
  EXPECT_TRUE(LaunchSample::of(Counted, 5038).takes("unseen", 9999));
}

TEST(LaunchSample, FollowsNoPeriodOfTheProgram) {
  const LaunchSample Sample = LaunchSample::of({{"k", 2000}}, 100);
  int Even = 0;
  for (uint64_t Ordinal = 0; Ordinal < 2000; Ordinal += 2)
    Even += Sample.takes("k", Ordinal);
  EXPECT_NEAR(Even, 50, 5);
}

TEST(Trials, ReadBackAsWritten) {
  const Trial Row{.Number = 3,
                  .Kernel = "k",
                  .Offset = 16,
                  .Sass = "FADD R1, R2, R3",
                  .Flip = 1U << 31,
                  .Result = Outcome::Sdc,
                  .Error = INFINITY,
                  .SourceFile = "a \"b\",\nc.cu"};
  EXPECT_THAT(cantFail(parseTrials(trialsHeader() + formatTrial(Row), "t.csv")),
              testing::ElementsAre(Row));
}

} // namespace
