// The program runs once for the agent to find and count its launches, and once
// more for the trials, which can then be drawn evenly over all of them.
#include "injector/Campaign.h"

#include "injector/Launcher.h"
#include "injector/WholeProgram.h"
#include "support/Toolkit.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <filesystem>
#include <sys/file.h>
#include <unistd.h>

using namespace llvm;

namespace sdc {

/// The campaign in Folder, if there is one and it was asked for in the same
/// way.
static Expected<std::optional<Campaign>>
findEarlier(const std::string &Folder, const Settings &Asked, Shard Part) {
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
  if (Old.Asked != Asked || Old.Part != Part)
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

static Error survey(const CampaignPlan &Plan, Launcher &Program) {
  Campaign &C = Program.Work.Known;
  C.Toolkit = toolkitRelease();
  SDC_TRY(Status, Program.run([&](const Json &Message) {
    if (Message.contains("launch"))
      C.Launches.push_back(Message["launch"]);
    C.Device = Message.value("device", C.Device);
    C.Driver = Message.value("driver", C.Driver);
  }));
  if (Status != 0) {
    const std::string Ended = "with no fault, the program ended with status " +
                              std::to_string(*Status) + "; see " +
                              Program.outputPath() + " and " +
                              Program.errorsPath();
    // A whole program is judged by its status too.
    if (C.Launches.empty() || Plan.Asked.WholeProgram ||
        !isOwnStatus(*Status, Program))
      return fail(Ended);
    Plan.OnWarning(Ended + ". Faults go into the launches before that");
  }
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
    Plan.OnProgress(Finished, Total);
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
    return fail(Ended + "; see " + Program.errorsPath());
  Plan.OnWarning(Ended + ", and is started again");
  return Error::success();
}

static Expected<Campaign> replay(const CampaignPlan &Plan,
                                 const Settings &Asked,
                                 const std::string &Folder, Launcher &Program) {
  Job &Work = Program.Work;
  SDC_CHECK(makeFolder(Folder));
  Work.Folder = std::filesystem::absolute(Folder);
  SDC_TRY(Earlier, findEarlier(Folder, Asked, Plan.Part));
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

  SDC_TRY(Earlier, findEarlier(Plan.Folder, Plan.Asked, Plan.Part));
  Settings AtKernelEnd = Plan.Asked;
  AtKernelEnd.WholeProgram = false;
  AtKernelEnd.Check.clear();
  SDC_TRY(Replayed,
          replay(Plan, AtKernelEnd, replayFolder(Plan.Folder), Program));
  return judgeWholeProgram(Plan, Program, Replayed, std::move(Earlier));
}

} // namespace sdc
