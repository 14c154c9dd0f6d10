#include "injector/WholeProgram.h"

#include "support/Process.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"

#include <fcntl.h>
#include <set>
#include <unistd.h>

using namespace llvm;
using Clock = std::chrono::steady_clock;

namespace sdc {

static SmallVector<StringRef> wordsOf(StringRef Text) {
  SmallVector<StringRef> Words;
  SplitString(Text, Words);
  return Words;
}

Expected<ExpectedOutput> ExpectedOutput::from(ArrayRef<std::string> Runs) {
  ExpectedOutput Result;
  for (const StringRef Word : wordsOf(Runs.front()))
    Result.Words.emplace_back(Word.str());
  for (const std::string &Run : Runs) {
    const auto Words = wordsOf(Run);
    if (Words.size() != Result.Words.size())
      return fail("with no fault, the program prints more in some runs than in "
                  "others; give --check");
    for (const auto [Kept, Word] : zip(Result.Words, Words))
      if (Kept != Word)
        Kept.reset();
  }
  if (Result.varyingWords() == Result.Words.size())
    return fail("with no fault, the program prints nothing that stays the "
                "same; give --check");
  return Result;
}

bool ExpectedOutput::matches(StringRef Output) const {
  return std::ranges::equal(
      Words, wordsOf(Output),
      [](const auto &Kept, StringRef Word) { return !Kept || *Kept == Word; });
}

namespace {

class Judge {
public:
  Judge(const CampaignPlan &Plan, Launcher &Program)
      : Plan(Plan), Program(Program) {}

  /// Learns the right output and the limits from runs with no fault.
  Error calibrate() {
    constexpr int Runs = 4;
    Program.Work.Guarded = {true};
    GuardedRun Measured{true};
    std::vector<std::string> Outputs;
    for (int Run = 0; Run < Runs; ++Run) {
      uint64_t Launches = 0;
      const Clock::time_point Start = Clock::now();
      SDC_TRY(Status, Program.run([&](const Json &Message) {
        uint32_t &Limit = Measured.HangLimits[Message.at("kernel")];
        Limit = std::max<uint32_t>(Limit, Message.at("hang_limit"));
        ++Launches;
      }));
      Patience = std::max(Patience, 10 + 4 * secondsSince(Start));
      Measured.MostLaunches = std::max(Measured.MostLaunches, 4 * Launches);
      SDC_TRY(Passes, passesCheck());
      if (Status != 0 || !Passes)
        return fail(Twine("with no fault, ") +
                    (Passes ? "the program" : "the check") + " fails; see " +
                    Program.outputPath() + " and " + Program.errorsPath());
      SDC_TRY(Output, readFile(Program.outputPath()));
      Outputs.push_back(Output);
    }
    Program.Work.Guarded = Measured;
    if (!Plan.Asked.Check.empty())
      return Error::success();
    SDC_TRY(Learnt, ExpectedOutput::from(Outputs));
    if (Learnt.varyingWords())
      Plan.OnWarning(utostr(Learnt.varyingWords()) +
                     " words of the output differ between runs with no fault, "
                     "and are not judged");
    Right = std::move(Learnt);
    return Error::success();
  }

  Error run(Trial &Row, Campaign &Results) {
    SDC_CHECK(Program.mayContinue());
    GuardedRun &Run = Program.Work.Guarded;
    std::tie(Run.Trial, Run.Thread, Run.Execution) =
        std::tie(Row.Number, Row.Thread, Row.Execution);
    std::optional<Outcome> Symptom;
    const Clock::time_point Start = Clock::now();
    SDC_TRY(Status, Program.run(
                        [&](const Json &Message) {
                          Results.DeviceFaults +=
                              Message.contains("device_fault");
                          if (Message.contains("symptom"))
                            Symptom = Message["symptom"].get<Outcome>();
                        },
                        Patience));
    Results.Seconds += secondsSince(Start);
    // The error in memory says nothing of the error in the output.
    Row.Error.reset();
    if (Symptom || Status != 0) {
      Row.Result = Symptom.value_or(!Status         ? Outcome::Hang
                                    : *Status > 128 ? Outcome::Crash
                                                    : Outcome::Detected);
      return Error::success();
    }
    SDC_TRY(Output, readFile(Program.outputPath()));
    SDC_TRY(Passes, passesCheck());
    Row.Result = Passes && (!Right || Right->matches(Output)) ? Outcome::Masked
                                                              : Outcome::Sdc;
    return Error::success();
  }

private:
  static double secondsSince(Clock::time_point Start) {
    return std::chrono::duration<double>(Clock::now() - Start).count();
  }

  Expected<bool> passesCheck() const {
    if (Plan.Asked.Check.empty())
      return true;
    Command Check{{"/bin/sh", "-c", Plan.Asked.Check}};
    Check.Input = open(Program.outputPath().c_str(), O_RDONLY | O_CLOEXEC);
    const scope_exit Close([&] { close(Check.Input); });
    SDC_TRY(Ran, capture(Check));
    return Ran.Status == 0;
  }

  const CampaignPlan &Plan;
  Launcher &Program;
  std::optional<ExpectedOutput> Right;
  double Patience = 0;
};

} // namespace

Expected<Campaign> judgeWholeProgram(const CampaignPlan &Plan,
                                     Launcher &Program,
                                     const Campaign &Replayed,
                                     std::optional<Campaign> Earlier) {
  const bool IsNew = !Earlier;
  Campaign Results = std::move(Earlier).value_or(Replayed);
  if (IsNew) {
    Results.Asked = Plan.Asked;
    erase_if(Results.Trials,
             [](const Trial &Row) { return Row.Result == Outcome::Sdc; });
  }
  std::set<uint64_t> Done;
  for (const Trial &Row : Results.Trials)
    Done.insert(Row.Number);
  Judge Runs(Plan, Program);
  if (IsNew || Done.size() < Replayed.Trials.size())
    SDC_CHECK(Runs.calibrate());
  SDC_CHECK(copyPtx(Results.Launches, replayFolder(Plan.Folder), Plan.Folder));
  SDC_CHECK(saveCampaign(Plan.Folder, Results));
  for (Trial Row : Replayed.Trials) {
    if (Done.contains(Row.Number))
      continue;
    SDC_CHECK(Runs.run(Row, Results));
    SDC_CHECK(appendToFile(trialsPath(Plan.Folder), formatTrial(Row)));
    Results.Trials.push_back(Row);
    Plan.OnProgress("trials", Results.Trials.size() - Done.size(),
                    Replayed.Trials.size() - Done.size());
  }
  SDC_CHECK(saveCampaign(Plan.Folder, Results));
  return Results;
}

} // namespace sdc
