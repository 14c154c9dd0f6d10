// What the package in python/ calls, beside the C API. Python's own callbacks
// would need its lock on the runtime's thread, so detections are kept here
// until it asks.
#include "jit/Kernels.h"
#include "jit/Rebinding.h"

#include <atomic>
#include <mutex>
#include <set>
#include <utility>

namespace sdc::jit {

namespace {
struct Raising {
  std::atomic<bool> IsOn = false;
  /// The failed checks that the program has been told of.
  std::atomic<long long> Raised = 0;
  std::mutex Turn;
  /// The first since then.
  std::string Record;
};
} // namespace

static Raising &raising() {
  static auto &Only = *new Raising;
  return Only;
}

static void keepRecord(int, const char *, const char *Record, void *) {
  const std::scoped_lock Hold(raising().Turn);
  if (raising().Record.empty())
    raising().Record = Record;
}

static long long unraisedFailures() {
  long long Sum = 0;
  for (const Watched *At = mailboxes(); At; At = At->Next)
    Sum += SDCOPT_LOAD(At->Box.Failures);
  return raising().IsOn && Sum ? Sum - raising().Raised : 0;
}

/// It runs after Python has ended, and after the runtime's own handlers.
static void failIfUnraised() {
  if (unraisedFailures() <= 0)
    return;
  awaitReports();
  Message Text = {};
  Text.add("sdcopt: the program ended before a detection could be raised, so "
           "its status is %d\n",
           shared().Wanted.ExitCode);
  Text.writeTo(sys::StandardError);
  endNow();
}

/// The current context, and the primary one of each GPU that has launched.
static int synchronise() {
  const auto Wait = reinterpret_cast<int (*)()>(
      realFunction(Provider::Driver, "cuCtxSynchronize"));
  const auto Enter = reinterpret_cast<int (*)(void *)>(
      realFunction(Provider::Driver, "cuCtxSetCurrent"));
  std::set<int> Devices;
  for (const Watched *At = mailboxes(); At; At = At->Next)
    Devices.insert(At->Device->Ordinal);
  if (ledger().Owner == sys::processId())
    for (const Account *At = SDCOPT_LOAD(ledger().Accounts); At; At = At->Next)
      Devices.insert(At->Device);
  void *Current = nullptr;
  if (Devices.empty() || !Wait || !hasDriver() || driver().GetContext(&Current))
    return 0;
  int Status = Current ? Wait() : 0;
  for (const int Device : Devices) {
    void *Primary = retainLivePrimary(Device);
    if (!Primary)
      continue;
    if (Primary != Current && !Enter(Primary)) {
      const int Own = Wait();
      Status = Status ? Status : Own;
      Enter(Current);
    }
    driver().ReleasePrimary(Device);
  }
  return Status;
}

/// Valid until the thread's next call.
static const char *handOut(std::string Text) {
  thread_local std::string Last;
  return (Last = std::move(Text)).c_str();
}

} // namespace sdc::jit

using namespace sdc::jit;

// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

/// For a process that is already running. Unless Raises, a detection does what
/// SDC_ON_ERROR says. Gives false if the runtime has read its variables before.
bool sdcopt_jit_start(bool Raises) {
  static std::once_flag Once;
  std::call_once(Once, [] {
    rebindKeptAddresses();
    sys::callAtExit(failIfUnraised);
  });
  SDCOPT_STORE(ledger().KeepsTimes, true);
  if (Raises) {
    setCallback(keepRecord, nullptr);
    setContinue(true);
    raising().IsOn = true;
  }
  return !SDCOPT_LOAD(ledger().Owner);
}

/// Gives the driver's error.
int sdcopt_jit_synchronise() { return synchronise(); }

/// It waits for nothing.
bool sdcopt_jit_has_unraised() { return unraisedFailures() > 0; }

/// Counts the failures as raised, and gives their number and the first record.
long long sdcopt_jit_take_unraised(const char **Record) {
  Raising &State = raising();
  const long long Count = awaitReports();
  const std::scoped_lock Hold(State.Turn);
  const long long New = State.IsOn ? Count - State.Raised : 0;
  if (New <= 0)
    return 0;
  State.Raised = Count;
  *Record = handOut(std::exchange(State.Record, ""));
  return New;
}

/// The summary's records for kernels and graphs, as in the log.
const char *sdcopt_jit_summary() {
  std::string Lines;
  int Count = 0;
  Tally *All = ledger().Owner == sys::processId() && hasDriver()
                   ? takeTallies(Count)
                   : nullptr;
  for (int At = 0; At < Count; ++At) {
    Report Part = {};
    if (All[At].Launches > 0)
      describeOne(Part, All[At]);
    Lines.append(Part.Record.Text, Part.Record.Size);
  }
  std::free(All);
  return handOut(std::move(Lines));
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
