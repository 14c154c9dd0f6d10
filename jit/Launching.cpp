// Puts the runtime in front of the driver's launches.
#include "jit/Kernels.h"
#include "jit/Rebinding.h"

namespace sdc::jit {

/// The further versions take their arguments one by one.
static void beginPacked(Dispatch &Call, Job &Work, const LaunchConfig &Config) {
  const Offer Only = {
      budgetNow(ledger()), threadsIn(Config.Grid, Config.Block), {true}, false};
  if (Only.Budget >= 0 && Work.Row.IsProtected)
    warnOfBudget(Work, "its arguments come packed in one buffer, so it is "
                       "always protected");
  Call.Work = &Work;
  Call.Stream = Config.Stream;
  choose(Call, Only);
  startTiming(Call.Timed, Call.Stream);
}

/// Named makes the program's own call.
template <typename Launcher>
static int launchHandle(void *Handle, LaunchConfig Config, long DefaultStream,
                        void **Values, void **Packed, Launcher Named) {
  if (!Config.Stream)
    Config.Stream = reinterpret_cast<void *>(DefaultStream);
  Job *Work = armHandle(Handle, Config.Stream);
  Dispatch Call = {};
  if (Work && Packed && runsWork(Config.Stream))
    beginPacked(Call, *Work, Config);
  const int Status =
      Work && !Packed && beginJob(Call, *Work, Config, Values) ? 0 : Named();
  finish(Call, !Status);
  return Status;
}

static const cudaLaunchAttribute *cooperation() {
  static const cudaLaunchAttribute Only = [] {
    cudaLaunchAttribute Made = {};
    Made.id = cudaLaunchAttributeCooperative;
    Made.val.cooperative = 1;
    return Made;
  }();
  return &Only;
}

#define SDC_HOOK_LAUNCHES(Ending, Default)                                     \
  SDC_HOOK(Driver, cuLaunchKernel##Ending,                                     \
           (void *Handle, unsigned X, unsigned Y, unsigned Z, unsigned Width,  \
            unsigned Height, unsigned Depth, unsigned Bytes, void *Stream,     \
            void **Values, void **Packed)) {                                   \
    return launchHandle(Handle,                                                \
                        {{X, Y, Z}, {Width, Height, Depth}, Bytes, Stream},    \
                        Default, Values, Packed, [&] {                         \
                          return Real(Handle, X, Y, Z, Width, Height, Depth,   \
                                      Bytes, Stream, Values, Packed);          \
                        });                                                    \
  }                                                                            \
  SDC_HOOK(Driver, cuLaunchCooperativeKernel##Ending,                          \
           (void *Handle, unsigned X, unsigned Y, unsigned Z, unsigned Width,  \
            unsigned Height, unsigned Depth, unsigned Bytes, void *Stream,     \
            void **Values)) {                                                  \
    return launchHandle(                                                       \
        Handle,                                                                \
        {{X, Y, Z}, {Width, Height, Depth}, Bytes, Stream, cooperation(), 1},  \
        Default, Values, nullptr, [&] {                                        \
          return Real(Handle, X, Y, Z, Width, Height, Depth, Bytes, Stream,    \
                      Values);                                                 \
        });                                                                    \
  }                                                                            \
  SDC_HOOK(Driver, cuLaunchKernelEx##Ending,                                   \
           (const LaunchConfig *Config, void *Handle, void **Values,           \
            void **Packed)) {                                                  \
    const auto Named = [&] { return Real(Config, Handle, Values, Packed); };   \
    return Config                                                              \
               ? launchHandle(Handle, *Config, Default, Values, Packed, Named) \
               : Named();                                                      \
  }

SDC_HOOK_LAUNCHES(, LegacyStream)
SDC_HOOK_LAUNCHES(_ptsz, PerThreadStream)

} // namespace sdc::jit
