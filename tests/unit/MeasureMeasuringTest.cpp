#include "measure/Measuring.h"
#include "support/Files.h"

#include <gmock/gmock.h>

using namespace sdc;
using testing::Contains;
using testing::HasSubstr;

namespace {

/// A run of two processes, with the kernel `ours` hardened.
TimedRun runOf(const std::string &First, const std::string &Second) {
  const ScratchFolder Folder = cantFail(ScratchFolder::create());
  cantFail(writeFile(Folder.file("a-1.times"), First));
  cantFail(writeFile(Folder.file("a-2.times"), Second));
  TimedRun Run = cantFail(readTimes(Folder.path()));
  Run.Audited["ours"].Found = driver::Verdict::Hardened;
  return Run;
}

Measurement example() {
  const std::string Library = "5 1000 gemm\n";
  return compareSeries(
      {{"plain",
        {},
        {runOf("10 3000 ours_sdc_plain\n", Library),
         runOf("10 9000 ours_sdc_plain\n", Library),
         runOf("10 2900 ours_sdc_plain\n", Library)}},
       {"protected",
        {},
        {runOf("9 4000 ours_sdc_uncapped\n1 1000 ours\n", Library)}},
       {"5%",
        {},
        {runOf("9 2700 ours_sdc_plain\n", Library + "1 500 ours\n")}}});
}

Campaign campaignWith(unsigned Sdcs, Version Kind) {
  Campaign Made{{.Kind = Kind}};
  Made.Launches = {{"ours", "", 1000}, {.Kernel = "gemm", .Declined = "why"}};
  for (unsigned Number = 0; Number < 100; ++Number)
    Made.Trials.push_back(
        {.Number = Number,
         .Kernel = "ours",
         .Result = Number < Sdcs ? Outcome::Sdc : Outcome::Masked});
  return Made;
}

TEST(Measuring, ComparesMedianRoundsOverAllProcesses) {
  const Measurement Result = example();
  EXPECT_DOUBLE_EQ(Result.Runs[1].Overhead, 1.5);
  EXPECT_DOUBLE_EQ(Result.Runs[1].ProtectedShare, 0.75);
  EXPECT_DOUBLE_EQ(Result.Runs[2].Overhead, 1.05);
  EXPECT_DOUBLE_EQ(Result.Runs[2].ProtectedShare, 0.075);
  EXPECT_EQ(Result.Runs[2].ProtectedLaunches, 1U);
  EXPECT_DOUBLE_EQ(Result.foreignShare(), 0.25);
  EXPECT_THAT(
      formatMeasurementTable(Result),
      testing::ContainsRegex("75.0% +10 +1.667x +1.067x +- +hardened +ours\n"));
}

TEST(Measuring, SaysWhatCoverageLeavesOut) {
  Measurement Result = example();
  addCoverage(Result, campaignWith(50, Version::Plain),
              campaignWith(5, Version::Twins));
  EXPECT_DOUBLE_EQ(valueOf(Result.Runs[1].Covered).value_or(0), 0.9);
  EXPECT_DOUBLE_EQ(valueOf(Result.Runs[2].Covered).value_or(0), 0.09);
  EXPECT_THAT(Result.Notes, Contains(HasSubstr("declined gemm: why")));
  EXPECT_THAT(Result.Notes,
              Contains(HasSubstr("kernels with 25.0% of the time")));
}

TEST(Measuring, SaysWhenThePlainRunWasProtected) {
  const TimedRun Fixed = runOf("10 3000 ours\n", "");
  EXPECT_THAT(compareSeries({{"plain", {}, {Fixed}}}).Notes,
              Contains(HasSubstr("100.0% of the plain run's time")));
}

} // namespace
