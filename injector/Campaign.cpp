// The program runs for the agent to count its launches, again to count the
// executions in a sample of them, and once more for the trials, which can then
// be drawn evenly over all executions.
#include "injector/Campaign.h"

#include "injector/Launcher.h"
#include "injector/WholeProgram.h"
#include "support/Toolkit.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SaveAndRestore.h"

#include <fcntl.h>
#include <filesystem>
#include <sys/file.h>
#include <unistd.h>

using namespace llvm;

namespace sdc {

/// The campaign in Folder, if there is one and it was asked for in the same
/// way.
static Expected<std::optional<Campaign>> findEarlier(const CampaignPlan &Plan,
                                                     const std::string &Folder,
                                                     Settings Asked) {
  if (!sys::fs::exists(descriptionPath(Folder))) {
    if (!sys::fs::exists(trialsPath(Folder)))
      return std::nullopt;
    SDC_TRY(Old, readFile(trialsPath(Folder)));
    if (Old == trialsHeader())
      return std::nullopt;
    return fail(trialsPath(Folder) +
                " exists without its campaign.json; choose another folder");
  }
  SDC_TRY(Old, loadCampaignToResume(Folder));
  if (Plan.KeepsEarlierWay) {
    Asked.Launches = Old.Asked.Launches;
    Asked.WholeGrid = Old.Asked.WholeGrid;
  }
  if (Old.Asked != Asked || Old.Part != Plan.Part)
    return fail(Folder + " holds a campaign with other settings; choose "
                         "another folder, or remove it");
  return std::move(Old);
}

/// Many programs end with a status of their own when all is well. A signal or
/// a detection is no such status.
static bool isOwnStatus(int Status, const Launcher &Program) {
  if (Status > 128)
    return false;
  const auto Errors = expectedToOptional(readFile(Program.errorsPath()));
  return Errors &&
         !StringRef(*Errors).contains("silent data corruption detected");
}

static Error judgeStatus(const CampaignPlan &Plan, const Launcher &Program,
                         int Status, bool HasLaunched) {
  if (!Status)
    return Error::success();
  const std::string Ended =
      "with no fault, the program ended with status " + std::to_string(Status);
  if (Plan.IsProfile && !(HasLaunched && isOwnStatus(Status, Program))) {
    SDC_TRY(Errors, readFile(Program.errorsPath()));
    return fail(Ended + "\n" + StringRef(Errors).take_back(2000).rtrim());
  }
  const std::string Told = Plan.IsProfile
                               ? Ended
                               : Ended + "; see " + Program.outputPath() +
                                     " and " + Program.errorsPath();
  // A whole program is judged by its status too.
  if (!HasLaunched || Plan.Asked.WholeProgram || !isOwnStatus(Status, Program))
    return fail(Told);
  Plan.OnWarning(Told + ". The launches before that are used");
  return Error::success();
}

static uint64_t sumOf(const LaunchCounts &Counted) {
  return sum_of(make_second_range(Counted), uint64_t{0});
}

Error surveyLaunches(const CampaignPlan &Plan, Launcher &Program,
                     function_ref<void(const Json &)> Receive) {
  Job &Work = Program.Work;
  Campaign &C = Work.Known;
  LaunchCounts Counted = Plan.Counted;
  std::optional<int> Ending;
  if (Plan.Asked.Launches && Counted.empty()) {
    const SaveAndRestore Counting(Work.OnlyCounts, true);
    const auto Count = [&](const Json &Message) {
      Counted = Message.value("counted", Counted);
      Plan.OnProgress("launches counted", sumOf(Counted), 0);
    };
    SDC_CHECK(Program.run(Count).moveInto(Ending));
  }
  if (Plan.Asked.Launches)
    Work.Sample = LaunchSample::of(Counted, Plan.Asked.Launches);
  // The survey of a sample ends the program early.
  if (Work.Sample.size())
    SDC_CHECK(judgeStatus(Plan, Program, Ending.value_or(0), true));
  if (Plan.IsProfile)
    SDC_CHECK(Program.preparePtx(Counted));
  const uint64_t Total =
      Work.Sample.size() ? Work.Sample.size() : sumOf(Counted);
  std::vector<LaunchRecord> Found;
  SDC_TRY(Status, Program.run([&](const Json &Message) {
    if (Message.contains("launch")) {
      LaunchRecord &Launch = Found.emplace_back(Message["launch"]);
      Launch.StandsFor = Work.Sample.standsFor(Launch.Kernel);
    }
    C.Device = Message.value("device", C.Device);
    C.Driver = Message.value("driver", C.Driver);
    Receive(Message);
    Plan.OnProgress("launches surveyed", Found.size(), Total);
  }));
  C.Launches = std::move(Found);
  return judgeStatus(Plan, Program, *Status, !C.Launches.empty());
}

static Error survey(const CampaignPlan &Plan, Launcher &Program) {
  Campaign &C = Program.Work.Known;
  C.Toolkit = toolkitRelease();
  SDC_CHECK(surveyLaunches(Plan, Program, [](const Json &) {}));
  if (C.Launches.empty())
    return fail(Twine("the program launched no kernel") +
                (C.Asked.Kernels.empty()
                     ? ""
                     : " that matches '" + C.Asked.Kernels + "'"));
  if (!C.executions().total() && C.Launches[0].Declined.empty())
    return fail("none of the chosen instructions ran; give a larger --share");
  if (!C.executions().total())
    return fail("no kernel can take faults. " + demangle(C.Launches[0].Kernel) +
                ": " + C.Launches[0].Declined);
  return Error::success();
}

static std::vector<uint64_t> pendingTrials(const Campaign &C) {
  std::vector<bool> Done(C.Asked.Trials);
  for (const Trial &Row : C.Trials)
    Done[Row.Number] = true;
  std::vector<uint64_t> Pending;
  for (uint64_t Number = 0; Number < Done.size(); ++Number)
    if (C.Part.owns(Number) && !Done[Number])
      Pending.push_back(Number);
  return Pending;
}

/// Runs the pending trials, as far as one run of the program gets.
static Error runTrials(const CampaignPlan &Plan, Launcher &Program) {
  Job &Work = Program.Work;
  Campaign &C = Work.Known;
  uint64_t Finished = C.Trials.size();
  const uint64_t Total = Finished + Work.Pending.size();
  const unsigned FaultsBefore = C.DeviceFaults;
  auto Status = Program.run([&](const Json &Message) {
    C.Seconds += Message.value("seconds", 0.0);
    C.DeviceFaults += Message.contains("device_fault");
    Finished += Message.value("finished", uint64_t{0});
    Plan.OnProgress("trials", Finished, Total);
  });
  // The agent has appended its rows itself.
  Expected<Campaign> OnDisk = loadCampaignToResume(Work.Folder);
  SDC_CHECK(joinErrors(Status.takeError(), OnDisk.takeError()));
  const bool Progressed = OnDisk->Trials.size() > C.Trials.size();
  C.Trials = std::move(OnDisk->Trials);
  SDC_CHECK(saveCampaign(Work.Folder, C));
  if (C.Trials.size() == Total || C.DeviceFaults > FaultsBefore)
    return Error::success();
  const std::string Ended = "the program ended with status " +
                            std::to_string(**Status) +
                            " before all trials had run";
  if (!Progressed)
    return fail(Ended + "; it may have changed, or not repeat itself. See " +
                Program.errorsPath());
  Plan.OnWarning(Ended + ", and is started again");
  return Error::success();
}

static Expected<Campaign> replay(const CampaignPlan &Plan,
                                 const Settings &Asked,
                                 const std::string &Folder, Launcher &Program) {
  Job &Work = Program.Work;
  SDC_CHECK(makeFolder(Folder));
  Work.Folder = std::filesystem::absolute(Folder);
  SDC_TRY(Earlier, findEarlier(Plan, Folder, Asked));
  Work.Known = Earlier ? std::move(*Earlier) : Campaign{Asked, Plan.Part};
  if (!Earlier)
    SDC_CHECK(survey(Plan, Program));
  // This also removes an unfinished row, before more are appended.
  SDC_CHECK(saveCampaign(Folder, Work.Known));
  while (!(Work.Pending = pendingTrials(Work.Known)).empty()) {
    SDC_CHECK(Program.mayContinue());
    SDC_CHECK(runTrials(Plan, Program));
  }
  return Work.Known;
}

Expected<Campaign> runCampaign(const CampaignPlan &Plan) {
  SDC_CHECK(makeFolder(Plan.Folder));
  const int Lock = open(Plan.Folder.c_str(), O_RDONLY | O_CLOEXEC);
  const scope_exit Unlock([&] { close(Lock); });
  if (flock(Lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return fail(Plan.Folder + ": another campaign is running there");
  SDC_TRY(Program, Launcher::create(Plan));
  if (!Plan.Asked.WholeProgram)
    return replay(Plan, Plan.Asked, Plan.Folder, Program);

  SDC_TRY(Earlier, findEarlier(Plan, Plan.Folder, Plan.Asked));
  Settings AtKernelEnd = Plan.Asked;
  AtKernelEnd.WholeProgram = false;
  AtKernelEnd.Check.clear();
  SDC_TRY(Replayed,
          replay(Plan, AtKernelEnd, replayFolder(Plan.Folder), Program));
  return judgeWholeProgram(Plan, Program, Replayed, std::move(Earlier));
}

} // namespace sdc
