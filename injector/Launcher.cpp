#include "injector/Launcher.h"

#include "injector/Gpu.h"
#include "support/Process.h"
#include "support/Toolkit.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <thread>
#include <unistd.h>

using namespace llvm;
using Clock = std::chrono::steady_clock;

namespace sdc {

Expected<std::string> findOwnLibrary(StringRef Name) {
  const std::string Path =
      (sys::path::parent_path(executablePath()) + "/../lib/" + Name).str();
  if (!sys::fs::exists(Path))
    return fail(Path + " is missing; it is part of sdcopt");
  return Path;
}

Expected<std::string> findCupti() {
  for (const std::string &Root : toolkitRoots())
    for (const char *Folder : {"/lib64/", "/lib/", "/extras/CUPTI/lib64/"})
      for (const char *Name :
           {"libcupti.so", "libcupti.so.13", "libcupti.so.12"})
        if (sys::fs::exists(Root + Folder + Name))
          return Root + Folder + Name;
  return fail("cannot find libcupti.so, which is part of the CUDA toolkit; set "
              "CUDA_HOME");
}

Expected<Launcher> Launcher::create(const CampaignPlan &Plan) {
  SDC_TRY(Scratch, ScratchFolder::create());
  Launcher New(Plan, std::move(Scratch));
  SDC_TRY(Agent, findOwnLibrary("libsdc_agent.so"));
  SDC_TRY(Cupti, findCupti());
  New.Agent = Agent;
  New.Work = {.StallAfter = Plan.StallAfter,
              .Scratch = New.Scratch.path(),
              .Cupti = Cupti};
  if (Plan.Asked.Where == Level::Sass) {
    SDC_TRY(Nvdisasm, findCudaTool("nvdisasm"));
    New.Work.Nvdisasm = Nvdisasm;
    return New;
  }
  if (Plan.Asked.Kind != Version::Twins)
    return fail("a program's PTX holds only the version 'twin' of each kernel");
  SDC_CHECK(dumpPtx(Plan).moveInto(New.Dumped));
  if (!Plan.IsProfile)
    SDC_CHECK(New.preparePtx({}));
  return New;
}

Error Launcher::preparePtx(const LaunchCounts &Launched) {
  const std::vector<Gpu> Gpus = visibleGpus();
  if (Gpus.empty())
    return fail("no GPU was found");
  SDC_TRY(Modules, preparePtxModules(Dumped, Gpus.front().Architecture, Plan,
                                     Scratch.path(), Launched));
  Work.PtxModules = std::move(Modules);
  return Error::success();
}

Error Launcher::mayContinue() const {
  if (*Plan.DeviceFaults < MostDeviceFaults)
    return Error::success();
  return fail("stopped after " + Twine(MostDeviceFaults) +
              " real device faults, which software did not contain. The trials "
              "so far are kept in " +
              Plan.Folder);
}

Error Launcher::readMessages(size_t &Consumed, Receiver Receive) {
  uint64_t Size = 0;
  if (sys::fs::file_size(Work.messagesPath(), Size) || Size == Consumed)
    return Error::success();
  SDC_TRY(Text, readFile(Work.messagesPath()));
  const auto Handle = [&](const Json &Message) -> Error {
    if (Message.contains("error"))
      return fail(Message["error"].get<std::string>());
    if (Message.contains("device_fault")) {
      ++*Plan.DeviceFaults;
      Plan.OnWarning("a real device fault in " +
                     Message["device_fault"].get<std::string>());
    }
    Receive(Message);
    return Error::success();
  };
  for (size_t End = 0; (End = Text.find('\n', Consumed)) != std::string::npos;
       Consumed = End + 1)
    SDC_CHECK(readJson(StringRef(Text).slice(Consumed, End),
                       "the agent's message", Handle));
  return Error::success();
}

Expected<std::optional<int>> Launcher::run(Receiver Receive,
                                           std::optional<double> Seconds) {
  const std::string JobPath = Scratch.file("job.json");
  SDC_CHECK(writeFile(JobPath, formatJson(Work)));
  unlink(Work.messagesPath().c_str());
  Command What{Plan.Asked.Command, Plan.Environment};
  What.Environment[JobVariable] = JobPath;
  What.Environment["CUDA_INJECTION64_PATH"] = Agent;
  // Every run must take the same versions, whatever the budget and the clock.
  if (Plan.Asked.Model != FaultModel::Defect)
    What.Environment["SDC_VERSION"] = nameOf(Plan.Asked.Kind);
  // Only then is CUPTI handed each module's machine code.
  What.Environment["CUDA_MODULE_LOADING"] = "EAGER";
  // Every run must see the same input.
  What.Input = open("/dev/null", O_RDONLY | O_CLOEXEC);
  constexpr int Fresh = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC;
  What.Output = open(outputPath().c_str(), Fresh, 0666);
  What.Errors = open(errorsPath().c_str(), Fresh, 0666);
  const scope_exit Close([&] {
    for (const int Descriptor : {What.Input, What.Output, What.Errors})
      close(Descriptor);
  });
  if (What.Output < 0 || What.Errors < 0)
    return fail(outputPath() + ": cannot write: " + strerror(errno));
  SDC_TRY(Program, Child::start(What));
  const Clock::time_point Start = Clock::now();
  for (size_t Consumed = 0;;
       std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    const std::optional<int> Status = Program.poll();
    SDC_CHECK(readMessages(Consumed, Receive));
    // So that progress is shown while the program is silent.
    Receive(Json::object());
    if (Status || (Seconds && Clock::now() - Start >
                                  std::chrono::duration<double>(*Seconds)))
      return Status;
  }
}

} // namespace sdc
