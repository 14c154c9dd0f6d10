// The program runs once for the agent to find and count its launches, and once
// more for the trials, which can then be drawn evenly over all of them.
#include "injector/Campaign.h"

#include "injector/Records.h"
#include "support/Files.h"
#include "support/Process.h"
#include "support/Toolkit.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <filesystem>
#include <sys/file.h>
#include <thread>
#include <unistd.h>

using namespace llvm;

namespace sdc {

static Expected<std::string> findAgent() {
  const std::string Path =
      (sys::path::parent_path(executablePath()) + "/../lib/libsdc_agent.so")
          .str();
  if (!sys::fs::exists(Path))
    return fail(Path + " is missing; it is part of sdcopt");
  return Path;
}

static Expected<std::string> findCupti() {
  for (const std::string &Root : toolkitRoots())
    for (const char *Folder : {"/lib64/", "/lib/", "/extras/CUPTI/lib64/"})
      for (const char *Name :
           {"libcupti.so", "libcupti.so.13", "libcupti.so.12"})
        if (sys::fs::exists(Root + Folder + Name))
          return Root + Folder + Name;
  return fail("cannot find libcupti.so, which is part of the CUDA toolkit; set "
              "CUDA_HOME");
}

namespace {

class Runner {
public:
  Runner(const CampaignPlan &Plan, Job Work, std::string Agent)
      : Plan(Plan), Work(std::move(Work)), Agent(std::move(Agent)),
        Log(Plan.Folder + "/program.log") {}

  Expected<Campaign> run() {
    SDC_CHECK(sys::fs::exists(descriptionPath(Plan.Folder)) ? resume()
                                                            : survey());
    while (true) {
      findPending();
      if (Work.Pending.empty())
        return std::move(Work.Known);
      if (*Plan.DeviceFaults >= MostDeviceFaults)
        return fail("stopped after " + Twine(MostDeviceFaults) +
                    " real device faults, which software did not contain. The "
                    "trials so far are kept in " +
                    Plan.Folder);
      DeviceFault.clear();
      Expected<int> Status = runProgram();
      SDC_CHECK(joinErrors(Status.takeError(), collect()));
      if (DeviceFault.empty() && Work.Known.Trials.size() < Total)
        return fail("the program ended with status " + Twine(*Status) +
                    " before all trials had run; see " + Log);
      if (!DeviceFault.empty() && Plan.OnWarning)
        Plan.OnWarning("a real device fault in " + DeviceFault);
      *Plan.DeviceFaults += !DeviceFault.empty();
    }
  }

private:
  Error resume() {
    SDC_TRY(Old, loadCampaign(Plan.Folder));
    if (Old.Asked != Plan.Asked || Old.Part != Plan.Part)
      return fail(Plan.Folder + " holds a campaign with other settings; choose "
                                "another folder, or remove it");
    Work.Known = std::move(Old);
    // This also removes an unfinished row, before more are appended.
    return saveCampaign(Plan.Folder, Work.Known);
  }

  Error survey() {
    if (sys::fs::exists(trialsPath(Plan.Folder))) {
      SDC_TRY(Old, readFile(trialsPath(Plan.Folder)));
      if (Old != trialsHeader())
        return fail(trialsPath(Plan.Folder) +
                    " exists without its campaign.json; "
                    "choose another folder");
    }
    Campaign &C = Work.Known;
    C.Asked = Plan.Asked;
    C.Part = Plan.Part;
    C.Toolkit = toolkitRelease();
    SDC_TRY(Status, runProgram());
    if (Status != 0)
      return fail("with no fault, the program ended with status " +
                  Twine(Status) + "; see " + Log);
    if (C.Launches.empty())
      return fail(Twine("the program launched no kernel") +
                  (C.Asked.Kernels.empty()
                       ? ""
                       : " that matches '" + C.Asked.Kernels + "'") +
                  "; see " + Log);
    if (!C.executions().total())
      return fail("no kernel can take faults. " +
                  demangle(C.Launches[0].Kernel) + ": " +
                  C.Launches[0].Declined);
    return saveCampaign(Plan.Folder, C);
  }

  void findPending() {
    std::vector<bool> Done(Plan.Asked.Trials);
    for (const Trial &Row : Work.Known.Trials)
      Done[Row.Number] = true;
    Work.Pending.clear();
    for (uint64_t Number = 0; Number < Done.size(); ++Number)
      if (Plan.Part.owns(Number) && !Done[Number])
        Work.Pending.push_back(Number);
    Finished = Work.Known.Trials.size();
    Total = Finished + Work.Pending.size();
  }

  /// Takes in the rows that the agent has appended.
  Error collect() {
    SDC_TRY(OnDisk, loadCampaign(Plan.Folder));
    Work.Known.Trials = std::move(OnDisk.Trials);
    return saveCampaign(Plan.Folder, Work.Known);
  }

  Error receive(const Json &Message) {
    Campaign &C = Work.Known;
    if (Message.contains("error"))
      return fail(Message["error"].get<std::string>());
    if (Message.contains("launch"))
      C.Launches.push_back(Message["launch"]);
    C.Device = Message.value("device", C.Device);
    C.Driver = Message.value("driver", C.Driver);
    C.Seconds += Message.value("seconds", 0.0);
    C.DeviceFaults += Message.contains("device_fault");
    DeviceFault = Message.value("device_fault", DeviceFault);
    Finished += Message.value("finished", uint64_t{0});
    if (Message.contains("finished") && Plan.OnProgress)
      Plan.OnProgress(Finished, Total);
    return Error::success();
  }

  Error readMessages(size_t &Consumed) {
    uint64_t Size = 0;
    if (sys::fs::file_size(Work.messagesPath(), Size) || Size == Consumed)
      return Error::success();
    SDC_TRY(Text, readFile(Work.messagesPath()));
    for (size_t End = 0; (End = Text.find('\n', Consumed)) != std::string::npos;
         Consumed = End + 1)
      SDC_CHECK(
          readJson(StringRef(Text).slice(Consumed, End), "the agent's message",
                   [&](const Json &Message) { return receive(Message); }));
    return Error::success();
  }

  Expected<int> runProgram() {
    const std::string JobPath = Work.Scratch + "/job.json";
    SDC_CHECK(writeFile(JobPath, formatJson(Work)));
    unlink(Work.messagesPath().c_str());
    Command What{Plan.Asked.Command, Plan.Environment};
    What.Environment[JobVariable] = JobPath;
    What.Environment["CUDA_INJECTION64_PATH"] = Agent;
    // Only then is CUPTI handed each module's machine code.
    What.Environment["CUDA_MODULE_LOADING"] = "EAGER";
    // Every run must see the same input.
    What.Input = open("/dev/null", O_RDONLY | O_CLOEXEC);
    What.Output = What.Errors =
        open(Log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    const scope_exit Close([&] {
      close(What.Input);
      close(What.Output);
    });
    SDC_TRY(Program, Child::start(What));
    for (size_t Consumed = 0;;
         std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
      const std::optional<int> Status = Program.poll();
      SDC_CHECK(readMessages(Consumed));
      if (Status)
        return *Status;
    }
  }

  const CampaignPlan &Plan;
  Job Work;
  const std::string Agent, Log;
  uint64_t Finished = 0, Total = 0;
  std::string DeviceFault;
};

} // namespace

Expected<Campaign> runCampaign(const CampaignPlan &Plan) {
  SDC_TRY(Agent, findAgent());
  SDC_TRY(Cupti, findCupti());
  SDC_TRY(Nvdisasm, findCudaTool("nvdisasm"));
  SDC_TRY(Scratch, ScratchFolder::create());
  SDC_CHECK(makeFolder(Plan.Folder));
  const int Lock = open(Plan.Folder.c_str(), O_RDONLY | O_CLOEXEC);
  const scope_exit Unlock([&] { close(Lock); });
  if (flock(Lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return fail(Plan.Folder + ": another campaign is running there");
  return Runner(Plan,
                {.Folder = std::filesystem::absolute(Plan.Folder),
                 .Scratch = Scratch.path(),
                 .Cupti = Cupti,
                 .Nvdisasm = Nvdisasm},
                Agent)
      .run();
}

} // namespace sdc
