// Gives a hardened cubin to whoever asks nvJitLink for one. The program's link
// runs as it is, for its errors and logs, and a second one takes the same
// inputs: hardened if they are PTX, or to give PTX if they are LTO-IR.
#include "jit/Handles.h"
#include "jit/Hardener.h"
#include "jit/Images.h"

#include <algorithm>

namespace sdc::jit {

namespace {
struct LinkInput {
  int Kind;
  std::string Contents, Name;
};

struct Link {
  std::vector<std::string> Options;
  std::vector<LinkInput> Inputs;
  /// Empty if the program is to get what nvJitLink made.
  std::string Cubin;

  bool has(const char *Option) const {
    return std::ranges::count(Options, Option) > 0;
  }
};
} // namespace

// Values from nvJitLink.h.
constexpr int CubinInput = 1, PtxInput = 2, AnyInput = 10, PtxCompileError = 4;

SDC_HOOK(JitLink, nvJitLinkCreate,
         (void **Handle, unsigned Count, const char *const *Options)) {
  const int Status = Real(Handle, Count, Options);
  if (!Status && !isVendorCode(SDC_CALLER))
    Handles<Link>::all().set(*Handle, {{Options, Options + Count}});
  return Status;
}

SDC_HOOK(JitLink, nvJitLinkDestroy, (void **Handle)) {
  if (Handle)
    Handles<Link>::all().take(*Handle);
  return Real(Handle);
}

SDC_HOOK(JitLink, nvJitLinkAddData,
         (void *Handle, int Kind, const char *Data, size_t Bytes,
          const char *Name)) {
  const int Status = Real(Handle, Kind, Data, Bytes, Name);
  if (Link *Known = Status ? nullptr : Handles<Link>::all().find(Handle))
    Known->Inputs.push_back({Kind, {Data, Bytes}, Name ? Name : "input"});
  return Status;
}

SDC_HOOK(JitLink, nvJitLinkAddFile,
         (void *Handle, int Kind, const char *Path)) {
  const int Status = Real(Handle, Kind, Path);
  if (Link *Known = Status ? nullptr : Handles<Link>::all().find(Handle))
    Known->Inputs.push_back({Kind, contentsOf(Path), Path});
  return Status;
}

SDC_HOOK(JitLink, nvJitLinkGetLinkedCubinSize, (void *Handle, size_t *Bytes)) {
  const int Status = Real(Handle, Bytes);
  if (const Link *Known = Handles<Link>::all().find(Handle);
      !Status && Known && !Known->Cubin.empty())
    *Bytes = Known->Cubin.size();
  return Status;
}

SDC_HOOK(JitLink, nvJitLinkGetLinkedCubin, (void *Handle, char *Into)) {
  const Link *Known = Handles<Link>::all().find(Handle);
  if (!Into || !Known || Known->Cubin.empty())
    return Real(Handle, Into);
  Known->Cubin.copy(Into, Known->Cubin.size());
  return 0;
}

// These two are rows only so that Real is found, under whichever name.
SDC_HOOK(JitLink, nvJitLinkGetLinkedPtxSize, (void *Handle, size_t *Bytes)) {
  return Real(Handle, Bytes);
}
SDC_HOOK(JitLink, nvJitLinkGetLinkedPtx, (void *Handle, char *Into)) {
  return Real(Handle, Into);
}

static std::string linkedOutput(void *Handle, bool IsPtx) {
  const auto Measure = IsPtx ? HookOfnvJitLinkGetLinkedPtxSize::Real
                             : HookOfnvJitLinkGetLinkedCubinSize::Real;
  const auto Get = IsPtx ? HookOfnvJitLinkGetLinkedPtx::Real
                         : HookOfnvJitLinkGetLinkedCubin::Real;
  size_t Bytes = 0;
  std::string Text(Measure(Handle, &Bytes) ? 0 : Bytes, '\0');
  return Text.empty() || Get(Handle, Text.data()) ? "" : Text;
}

/// Empty if it fails.
static std::string linkAgain(const Link &What, int (*Complete)(void *)) {
  std::vector<const char *> Options(What.Options.size());
  std::ranges::transform(What.Options, Options.begin(), &std::string::c_str);
  void *Handle = nullptr;
  if (HookOfnvJitLinkCreate::Real(&Handle, Options.size(), Options.data()))
    return "";
  const bool IsAdded = std::ranges::none_of(What.Inputs, [&](const auto &In) {
    return HookOfnvJitLinkAddData::Real(Handle, In.Kind, In.Contents.data(),
                                        In.Contents.size(), In.Name.c_str());
  });
  std::string Output = IsAdded && !Complete(Handle)
                           ? linkedOutput(Handle, What.has("-ptx"))
                           : "";
  HookOfnvJitLinkDestroy::Real(&Handle);
  return Output;
}

static Recipe recipeFor(const Link &What, const LinkInput &Input) {
  return {Provider::JitLink, releaseOf(Provider::JitLink, "nvJitLinkVersion"),
          Input.Name, ptxasFlagsFor(What.Options)};
}

static Hardening hardenWhole(Link What, int (*Complete)(void *)) {
  What.Options.emplace_back("-ptx");
  const std::string Text = linkAgain(What, Complete);
  if (plainPtxIn(Text).empty())
    return {"", "nvJitLink gives no PTX for this link, as when it mixes LTO-IR "
                "with other code"};
  return hardenPtx(plainPtxIn(Text), recipeFor(What, What.Inputs.front()));
}

static bool isPlainPtx(const LinkInput &Input) {
  return (Input.Kind == PtxInput || Input.Kind == AnyInput) &&
         !plainPtxIn(Input.Contents).empty();
}

static Hardening hardenEach(Link What, int (*Complete)(void *)) {
  for (LinkInput &Input : What.Inputs) {
    if (!isPlainPtx(Input))
      continue;
    Recipe How = recipeFor(What, Input);
    How.Flags.emplace_back("--compile-only");
    Hardening Made = hardenPtx(plainPtxIn(Input.Contents), How);
    if (Made.Cubin.empty())
      return Made;
    Input = {CubinInput, std::move(Made.Cubin), Input.Name};
  }
  return {linkAgain(What, Complete), "nvJitLink refuses its hardened code"};
}

SDC_HOOK(JitLink, nvJitLinkComplete, (void *Handle)) {
  const int Status = Real(Handle);
  Link *Known = Status ? nullptr : Handles<Link>::all().find(Handle);
  if (!Known || Known->has("-ptx"))
    return Status;
  const std::vector<std::string> Kernels =
      kernelsOf(linkedOutput(Handle, false));
  // With -lto, nvJitLink still assembles each PTX input by itself.
  const bool HasPtx = std::ranges::any_of(Known->Inputs, isPlainPtx),
             IsWhole = Known->has("-lto") &&
                       !std::ranges::all_of(Known->Inputs, [](const auto &In) {
                         return isPlainPtx(In) || isCubin(In.Contents);
                       });
  if (Kernels.empty() || (!IsWhole && !HasPtx))
    return Status;
  Hardening Made = (IsWhole ? hardenWhole : hardenEach)(*Known, Real);
  const std::vector<std::string> Kept = kernelsOf(Made.Cubin);
  if (!Kept.empty() && std::ranges::any_of(Kernels, [&](const auto &Kernel) {
        return !std::ranges::count(Kept, Kernel);
      }))
    Made = {"", "the link mixes LTO-IR with other kernels"};
  Known->Cubin = std::move(Made.Cubin);
  return !Known->Cubin.empty() || goesOnWithout(Made, Kernels)
             ? 0
             : PtxCompileError;
}

} // namespace sdc::jit
