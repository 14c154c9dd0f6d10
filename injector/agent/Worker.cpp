#include "injector/agent/Worker.h"

#include "support/Files.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/BuryPointer.h"

#include <unistd.h>

using namespace llvm;

namespace sdc::agent {

void Worker::send(const Json &Message) const {
  const std::string Line =
      Message.dump(-1, ' ', false, Json::error_handler_t::replace);
  if (Error Failure = appendToFile(Work.messagesPath(), Line + "\n")) {
    errs() << "sdctool: error: " << toString(std::move(Failure)) << '\n';
    _exit(1);
  }
}

void Worker::stop(Error Failure) const {
  send({{"error", toString(std::move(Failure))}});
  _exit(1);
}

void Worker::stop(const Launch &Call, Error Failure) const {
  stop(fail(demangle(Call.Kernel) + ": " + toString(std::move(Failure))));
}

void Worker::onReplaced(CUcontext Context) {
  Expected<bool> Ran = runnerOf(Context).standInRan();
  if (!Ran)
    stop(Ran.takeError());
  if (!*Ran)
    stop(fail("this driver does not let a launch be replaced, which "
              "--whole-program and graphs need"));
}

void Worker::onContextDestroyed(CUcontext Context) {
  // What it holds goes with the context, and must not be freed again.
  if (auto Gone = Contexts.extract(Context))
    BuryPointer(std::move(Gone.mapped()));
}

bool Worker::isWanted(const Launch &Call) const {
  return Work.Known.Asked.Kernels.empty() ||
         Wanted.match(demangle(Call.Kernel));
}

Expected<const Targets &> Worker::targetsOf(const Launch &Call, bool Waits) {
  if (!Call.Obstacle.empty())
    return fail(Call.Obstacle);
  if (Waits && Call.threadsOfAllSteps() > NoThread)
    return fail("it has 2^32 threads or more; give it a smaller input");
  // A peer's access to a block that has ended faults the device.
  if (Call.clusterBlocks() > 1 &&
      (Call.threadsPerBlock() <= 32 || Work.Known.Asked.Where == Level::Ptx))
    return fail("it is launched in clusters, which need --level sass and "
                "blocks of several warps");
  if (Error Failure = Call.CatchUp ? Call.CatchUp() : Error::success())
    stop(std::move(Failure));
  if (Error Failure = check(Waits ? cuCtxSynchronize() : CUDA_SUCCESS,
                            "the program's earlier work"))
    stop(std::move(Failure));
  std::unique_ptr<PerContext> &Here = Contexts[Call.Context];
  if (!Here) {
    Here = std::make_unique<PerContext>();
    if (Error Failure = Here->Runner.open(Work.StallAfter))
      stop(std::move(Failure));
  }
  Targets &Known = Here->Kernels[Call.Function];
  if (Known.empty()) {
    SDC_TRY(Found, Work.Known.Asked.Where == Level::Sass
                       ? findInCubins(Watched, Call, Work)
                       : findInPtx(Call, Work));
    Known = std::move(Found);
  }
  return Known;
}

Expected<Worker::Guarded> Worker::guard(const Launch &Call, Target &Kernel,
                                        bool WithHostMemory) {
  Guarded Copy;
  for (const auto &[Address, A] : Watched.Allocations)
    if (A.IsOnHost ? WithHostMemory && !mailboxIn(A)
                   : A.Context == Call.Context)
      Copy.Memory.emplace_back(A).IsScratch =
          Call.Rehearsal &&
          Address == reinterpret_cast<uint64_t>(Call.Rehearsal->Scores);
  for (const auto &[Name, Where] : Kernel.Variables)
    Copy.Memory.push_back({Where});
  TrialRunner &Runner = runnerOf(Call.Context);
  PatchRequest Request{Runner.controlAddress()};
  for (const Allocation &A : Copy.Memory)
    Request.Allowed.Global.push_back(A.Memory);
  if (Call.Entry == SDCOPT_COMPARE_SYMBOL)
    Request.Allowed.Global.push_back(
        {Runner.boxAddress(), sizeof(RehearsalBox)});
  if (Work.Known.Asked.Model == FaultModel::Defect)
    Request.Defective = Work.Defective;
  for (const uint32_t Handle : Watched.Textures)
    Request.Allowed.Textures.push_back({Handle, 1});
  SDC_TRY(Code, Kernel.load(Call, Request,
                            Request.Defective ? Call.Stream : Runner.stream()));
  Copy.Code = Code;
  return Copy;
}

Error Worker::unguardable(const Launch &Call, const Target &Kernel) {
  const uint32_t Crashed = runnerOf(Call.Context).stoppedBy().Crashed;
  // In a rehearsal, the place may be its judge's.
  const std::string Where =
      Crashed && !Call.Rehearsal ? Kernel.textAt(Crashed - 1) : "";
  return fail(
      "with no fault, it makes an access outside all known allocations, "
      "calls outside its module, or traps" +
      (Where.empty() ? "" : ", at `" + Where + "`"));
}

uint32_t Worker::hangLimit(const Target &Kernel, const ThreadTally &Counts) {
  const uint64_t Longest = Counts.total().Longest;
  // A thread that waits for others runs as long as they make it.
  return std::min<uint64_t>(
      Kernel.HasAtomics ? 16 * Longest + 4096 : 4 * Longest, Fault().Limit);
}

std::optional<Outcome> symptomOf(const Events &Seen) {
  // A thread that is stopped can leave others waiting, so hangs come last.
  if (Seen.Crashed)
    return Outcome::Crash;
  if (Seen.Detected)
    return Outcome::Detected;
  if (Seen.Hung)
    return Outcome::Hang;
  return std::nullopt;
}

} // namespace sdc::agent
