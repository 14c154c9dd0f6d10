// Gives a hardened cubin to whoever asks NVRTC for one. Its PTX and LTO-IR stay
// plain, and are hardened where they become machine code.
#include "jit/Handles.h"
#include "jit/Hardener.h"
#include "jit/Images.h"

#include <optional>

namespace sdc::jit {

namespace {
struct Program {
  std::string Name;
  std::vector<std::string> Options;
  /// Made when it is first asked for.
  std::optional<Hardening> Made;
};
} // namespace

constexpr int NvrtcCompilationError = 6;

/// What is "PTX" or "CUBIN". Empty if the program has none.
static std::string outputOf(void *Handle, const std::string &What) {
  const auto Call = [&](const char *Ending, void *Into) {
    void *Function =
        realFunction(Provider::Nvrtc, ("nvrtcGet" + What + Ending).c_str());
    return reinterpret_cast<int (*)(void *, void *)>(Function)(Handle, Into);
  };
  size_t Bytes = 0;
  std::string Text(Call("Size", &Bytes) ? 0 : Bytes, '\0');
  return Text.empty() || Call("", Text.data()) ? "" : Text;
}

/// Null if the program is to get what NVRTC made.
static const Hardening *hardeningOf(void *Handle) {
  Program *Known = Handles<Program>::all().find(Handle);
  if (!Known)
    return nullptr;
  if (!Known->Made) {
    const std::string Cubin = outputOf(Handle, "CUBIN"),
                      Text = outputOf(Handle, "PTX");
    if (Cubin.empty() || plainPtxIn(Text).empty())
      return nullptr;
    Known->Made =
        hardenPtx(plainPtxIn(Text),
                  {Provider::Nvrtc, releaseOf(Provider::Nvrtc, "nvrtcVersion"),
                   Known->Name, ptxasFlagsFor(Known->Options)});
    if (Known->Made->Cubin.empty())
      goesOnWithout(*Known->Made, kernelsOf(Cubin));
  }
  return Known->Made->Cubin.empty() && !Known->Made->MustStop ? nullptr
                                                              : &*Known->Made;
}

SDC_HOOK(Nvrtc, nvrtcCreateProgram,
         (void **Handle, const char *Source, const char *Name, int Count,
          const char *const *Headers, const char *const *HeaderNames)) {
  const int Status = Real(Handle, Source, Name, Count, Headers, HeaderNames);
  if (!Status && !isVendorCode(SDC_CALLER))
    Handles<Program>::all().set(*Handle,
                                {Name && *Name ? Name : "default_program"});
  return Status;
}

SDC_HOOK(Nvrtc, nvrtcCompileProgram,
         (void *Handle, int Count, const char *const *Options)) {
  const int Status = Real(Handle, Count, Options);
  if (Program *Known = Handles<Program>::all().find(Handle)) {
    Known->Made.reset();
    if (!Status && Count >= 0)
      Known->Options.assign(Options, Options + Count);
  }
  return Status;
}

SDC_HOOK(Nvrtc, nvrtcGetCUBINSize, (void *Handle, size_t *Bytes)) {
  const Hardening *Made = Bytes ? hardeningOf(Handle) : nullptr;
  if (!Made)
    return Real(Handle, Bytes);
  *Bytes = Made->Cubin.size();
  return Made->MustStop ? NvrtcCompilationError : 0;
}

SDC_HOOK(Nvrtc, nvrtcGetCUBIN, (void *Handle, char *Into)) {
  const Hardening *Made = Into ? hardeningOf(Handle) : nullptr;
  if (!Made)
    return Real(Handle, Into);
  Made->Cubin.copy(Into, Made->Cubin.size());
  return Made->MustStop ? NvrtcCompilationError : 0;
}

SDC_HOOK(Nvrtc, nvrtcDestroyProgram, (void **Handle)) {
  if (Handle)
    Handles<Program>::all().take(*Handle);
  return Real(Handle);
}

} // namespace sdc::jit
