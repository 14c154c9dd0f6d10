// Watches the driver load modules. It hardens PTX, reads the facts of a cubin
// that was hardened at run time, and names the kernels of one that was not.
#include "jit/Handles.h"
#include "jit/Hardener.h"
#include "jit/Images.h"
#include "jit/Kernels.h"
#include "jit/Telling.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <set>

namespace sdc::jit {

namespace {
/// A module or a library.
struct LoadedCode {
  std::vector<const Unit *> Units;
  /// Our cubin, which the driver may have been told that it need not copy.
  std::unique_ptr<std::string> Image;
};

/// The driver's CUjit_option, and their values.
struct JitOptions {
  unsigned Count = 0;
  const int *Which = nullptr;
  void *const *Values = nullptr;
};

/// One call that loads code.
struct Request {
  void **Handle;
  const void *Caller;
  /// A library serves every GPU.
  bool IsLibrary;
  JitOptions Options;
  std::string Source = "PTX";
};
} // namespace

constexpr int InvalidPtx = 218;

static void noteCubin(const Request &Call, std::string_view Cubin,
                      std::unique_ptr<std::string> Image = nullptr) {
  LoadedCode Note = {{}, std::move(Image)};
  std::vector<std::string> Plain = kernelsOf(Cubin);
  std::string Cause = "it was loaded as machine code that sdcopt has not seen";
  for (const ModuleFacts &Facts : findFacts(Cubin)) {
    Note.Units.push_back(addUnit(Facts));
    std::ranges::for_each(Facts.Warnings, warnOnce);
    if (!Facts.Declined.empty())
      Cause = Facts.Declined;
    for (const KernelFacts &K : Facts.Kernels)
      for (const std::string &Name :
           {K.Name, K.Plain, K.Uncapped, K.Rehearsal.Name})
        std::erase(Plain, Name);
  }
  std::erase(Plain, SDCOPT_COMPARE_SYMBOL);
  if (!Note.Units.empty() || Cubin.find(SDCOPT_MAILBOX_SYMBOL) == Cubin.npos)
    warnOfPlain(Plain, Cause);
  Handles<LoadedCode>::all().set(*Call.Handle, std::move(Note));
}

/// Empty unless all the GPUs that may run the code are of one kind.
static std::string architectureFor(const Request &Call) {
  enum { Major = 75, Minor = 76 };
  int Current = 0;
  const bool IsOne = !Call.IsLibrary;
  if (!hasDriver() || (IsOne && driver().GetDevice(&Current)))
    return "";
  int Count = Current + 1;
  if (void *Ask = realFunction(Provider::Driver, "cuDeviceGetCount"); !IsOne)
    reinterpret_cast<int (*)(int *)>(Ask)(&Count);
  std::set<std::string> Kinds;
  for (int Device = Current; Device < Count; ++Device) {
    int High = 0, Low = 0;
    driver().GetDeviceAttribute(&High, Major, Device);
    driver().GetDeviceAttribute(&Low, Minor, Device);
    Kinds.insert("sm_" + std::to_string(High) + std::to_string(Low));
  }
  return Kinds.size() == 1 ? *Kinds.begin() : "";
}

/// False if an option has no counterpart.
static bool addFlags(const JitOptions &Given, std::vector<std::string> &Flags) {
  enum { Registers = 0, Level = 7, Debugging = 11, Lines = 13 };
  // Those for logs, the time, the fallback, the context's target and the cache.
  constexpr int Harmless[] = {2, 3, 4, 5, 6, 8, 10, 12, 14};
  if (Given.Count && (!Given.Which || !Given.Values))
    return false;
  for (unsigned At = 0; At < Given.Count; ++At) {
    const int Which = Given.Which[At];
    const auto Value =
        static_cast<unsigned>(reinterpret_cast<uintptr_t>(Given.Values[At]));
    if (Which == Registers && Value)
      Flags.push_back("--maxrregcount=" + std::to_string(Value));
    else if (Which == Level)
      Flags.push_back("-O" + std::to_string(std::min(Value, 3U)));
    else if ((Which == Debugging || Which == Lines) && Value)
      Flags.emplace_back(Which == Lines ? "-lineinfo" : "-g");
    else if (Which != Registers && Which != Debugging && Which != Lines &&
             !std::ranges::count(Harmless, Which))
      return false;
  }
  return true;
}

static Hardening hardenForDriver(const Request &Call, std::string_view Ptx) {
  std::string Architecture = architectureFor(Call);
  if (Architecture.empty())
    return {"", "its PTX is loaded for GPUs of different kinds"};
  if (Ptx.find(".target " + Architecture + "a") != Ptx.npos)
    Architecture += "a";
  int Release = 0;
  if (void *Ask = realFunction(Provider::Driver, "cuDriverGetVersion"))
    reinterpret_cast<int (*)(int *)>(Ask)(&Release);
  Recipe How = {Provider::Driver,
                std::to_string(Release / 1000) + "." +
                    std::to_string(Release % 1000 / 10),
                Call.Source,
                {"-arch=" + Architecture}};
  if (!addFlags(Call.Options, How.Flags))
    return {"", "its PTX is loaded with an option that ptxas lacks"};
  return hardenPtx(Ptx, How);
}

static std::vector<std::string> entriesOf(std::string_view Ptx) {
  constexpr std::string_view Word = ".entry ";
  std::vector<std::string> Names;
  for (size_t At = 0; (At = Ptx.find(Word, At)) != Ptx.npos;) {
    At += Word.size();
    Names.emplace_back(Ptx.substr(At, Ptx.find_first_of("( \n", At) - At));
  }
  return Names;
}

/// Load loads the image that it is given, or with null the program's own.
static int loadImage(const Request &Call, const void *Image,
                     const std::function<int(const void *)> &Load) {
  const std::string_view Ptx =
      plainPtxIn(Image ? static_cast<const char *>(Image) : "");
  // CUDA's runtime loads fatbins under its lock, where we must not wait for the
  // loader's.
  if (!Call.Handle || (Ptx.empty() && cubinAt(Image).empty()) ||
      isVendorCode(Call.Caller))
    return Load(nullptr);
  rebindNewImages();
  Hardening Made;
  if (!Ptx.empty())
    Made = hardenForDriver(Call, Ptx);
  if (!Made.Cubin.empty()) {
    auto Kept = std::make_unique<std::string>(std::move(Made.Cubin));
    const std::string_view Cubin = *Kept;
    const int Status = Load(Cubin.data());
    if (!Status) {
      noteCubin(Call, Cubin, std::move(Kept));
      return 0;
    }
    Made.Cause = "the driver refuses its hardened code, with error " +
                 std::to_string(Status);
  }
  if (Made.MustStop && !goesOnWithout(Made, {}))
    return InvalidPtx;
  const int Status = Load(nullptr);
  if (!Status && !Ptx.empty())
    goesOnWithout(Made, entriesOf(Ptx));
  else if (!Status)
    noteCubin(Call, cubinAt(Image));
  return Status;
}

SDC_HOOK(Driver, cuModuleLoadData, (void **Module, const void *Image)) {
  return loadImage({Module, SDC_CALLER, false}, Image, [&](const void *Ours) {
    return Real(Module, Ours ? Ours : Image);
  });
}

SDC_HOOK(Driver, cuModuleLoadDataEx,
         (void **Module, const void *Image, unsigned Count, int *Options,
          void **Values)) {
  return loadImage({Module, SDC_CALLER, false, {Count, Options, Values}}, Image,
                   [&](const void *Ours) {
                     return Real(Module, Ours ? Ours : Image, Count, Options,
                                 Values);
                   });
}

SDC_HOOK(Driver, cuModuleLoad, (void **Module, const char *Path)) {
  const std::string Image = contentsOf(Path);
  return loadImage({Module, SDC_CALLER, false, {}, Path ? Path : ""},
                   Image.c_str(), [&](const void *Ours) {
                     return Ours ? HookOfcuModuleLoadData::Real(Module, Ours)
                                 : Real(Module, Path);
                   });
}

SDC_HOOK(Driver, cuLibraryLoadData,
         (void **Library, const void *Image, int *Options, void **Values,
          unsigned Count, int *Others, void **OtherValues,
          unsigned OtherCount)) {
  return loadImage({Library, SDC_CALLER, true, {Count, Options, Values}}, Image,
                   [&](const void *Ours) {
                     return Real(Library, Ours ? Ours : Image, Options, Values,
                                 Count, Others, OtherValues, OtherCount);
                   });
}

SDC_HOOK(Driver, cuLibraryLoadFromFile,
         (void **Library, const char *Path, int *Options, void **Values,
          unsigned Count, int *Others, void **OtherValues,
          unsigned OtherCount)) {
  const std::string Image = contentsOf(Path);
  return loadImage(
      {Library, SDC_CALLER, true, {Count, Options, Values}, Path ? Path : ""},
      Image.c_str(), [&](const void *Ours) {
        return Ours ? HookOfcuLibraryLoadData::Real(Library, Ours, Options,
                                                    Values, Count, Others,
                                                    OtherValues, OtherCount)
                    : Real(Library, Path, Options, Values, Count, Others,
                           OtherValues, OtherCount);
      });
}

SDC_HOOK(Driver, cuModuleUnload, (void *Module)) {
  const LoadedCode Note = Handles<LoadedCode>::all().take(Module);
  forgetKernels(Module, {});
  return Real(Module);
}

// A library's kernels do not tell which library they are from.
SDC_HOOK(Driver, cuLibraryUnload, (void *Library)) {
  const LoadedCode Note = Handles<LoadedCode>::all().take(Library);
  forgetKernels(nullptr, Note.Units);
  return Real(Library);
}

} // namespace sdc::jit
