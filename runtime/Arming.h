// Arming: telling a module, before its first launch in a context, where that
// context's mailbox is.
#ifndef SDCOPT_RUNTIME_ARMING_H
#define SDCOPT_RUNTIME_ARMING_H

#include "runtime/Api.h"
#include "runtime/Driver.h"

#include <cuda_runtime_api.h>

namespace sdcopt_runtime_v1 {

struct Arming {
  /// The kernels that have been dealt with, well or badly.
  Table Seen;
  /// The host function behind whatever a launch has named, in every context.
  Table Symbols;
  /// For loading the driver.
  sys::Mutex Turn;
};

SDCOPT_FUNCTION Arming &arming() {
  static Arming Only;
  return Only;
}

/// Asked in advance: with a kernel waiting, a driver call may never return.
SDCOPT_FUNCTION Gpu describeDevice() {
  Gpu Device = {};
  if (driver().GetDevice(&Device.Ordinal)) {
    Device.Ordinal = -1;
    return Device;
  }
  if (driver().GetName(Device.Name, sizeof Device.Name - 1, Device.Ordinal))
    *Device.Name = 0;
  if (driver().GetPciAddress(Device.Pci, sizeof Device.Pci - 1, Device.Ordinal))
    *Device.Pci = 0;
  makePrintable(Device.Name);
  unsigned char Bytes[16];
  if (driver().GetUuid(Bytes, Device.Ordinal))
    return Device;
  // As nvidia-smi prints it.
  char *End = Device.Uuid;
  for (int At = 0; At < 16; ++At) {
    const bool Dash = At >= 4 && At <= 10 && At % 2 == 0;
    End += __builtin_snprintf(End, 8, "%s%02x",
                              Dash ? "-"
                              : At ? ""
                                   : "GPU-",
                              Bytes[At]);
  }
  return Device;
}

SDCOPT_FUNCTION const void *mailboxOf(ContextId Context) {
  const void *Address = shared().Armed.find(nullptr, Context);
  if (Address)
    return Address;
  Mailbox *Box = openMailbox(describeDevice());
  if (!Box ||
      armingFailed(
          "cuMemHostRegister",
          driver().RegisterMemory(Box, sizeof *Box, PortableAndMapped)) ||
      armingFailed("cuMemHostGetDevicePointer",
                   driver().GetDeviceAddress(&Address, Box, 0)))
    return nullptr;
  shared().Armed.add(nullptr, Context, Address);
  return Address;
}

/// Writes to a module's variable, on a stream that neither waits for the
/// program's work nor joins its capture.
SDCOPT_FUNCTION void writeToDevice(char *To, const void *From,
                                   unsigned long Bytes) {
  void *Stream = nullptr;
  if (armingFailed("cuStreamCreate",
                   driver().CreateStream(&Stream, NonBlockingStream)))
    return;
  armingFailed("cuMemcpyHtoDAsync",
               driver().CopyToDevice(To, From, Bytes, Stream));
  armingFailed("cuStreamSynchronize", driver().AwaitStream(Stream));
  driver().DestroyStream(Stream);
}

/// Null if the module lacks the variable, as one that is not hardened does.
SDCOPT_FUNCTION char *findVariable(void *Module, const char *Name) {
  char *Address = nullptr;
  unsigned long Bytes = 0;
  const int Status = driver().GetGlobal(&Address, &Bytes, Module, Name);
  return Status == SymbolNotFound || armingFailed("cuModuleGetGlobal", Status)
             ? nullptr
             : Address;
}

SDCOPT_FUNCTION void armModule(void *Module, ContextId Context) {
  char *Variable = findVariable(Module, SDCOPT_MAILBOX_SYMBOL);
  const void *Address = Variable ? mailboxOf(Context) : nullptr;
  if (!Address)
    return;
  writeToDevice(Variable, static_cast<void *>(&Address), sizeof Address);
  if (!shared().Wanted.SelfTest)
    return;
  const unsigned Wrong = 1;
  if (char *Words = findVariable(Module, SDCOPT_WORDS_SYMBOL))
    writeToDevice(Words + sizeof Wrong, &Wrong, sizeof Wrong);
}

SDCOPT_FUNCTION void armFunction(const void *Kernel, void *Function) {
  ContextId Context = 0;
  if (armingFailed("cuCtxGetId", driver().GetContextId(nullptr, &Context)))
    return;
  void *Module = nullptr;
  if (!armingFailed("cuFuncGetModule", driver().GetModule(&Module, Function))) {
    Shared &State = shared();
    sys::lock(&State.ArmingTurn);
    if (!State.Armed.find(Module, Context)) {
      armModule(Module, Context);
      State.Armed.add(Module, Context, Module);
    }
    sys::unlock(&State.ArmingTurn);
  }
  arming().Seen.add(Kernel, Context, Kernel);
}

/// The host function that a launch names, directly or by a handle. Null for a
/// handle of unknown origin: asking CUDA about it could set the last error.
SDCOPT_FUNCTION const void *hostFunctionOf(const void *Kernel) {
  const void *const Unknown = &arming();
  const void *Symbol = arming().Symbols.find(Kernel, 0);
  if (!Symbol) {
    sys::Image Holder;
    Symbol = sys::findImage(Kernel, &Holder) ? Kernel : Unknown;
    arming().Symbols.add(Kernel, 0, Symbol);
  }
  return Symbol == Unknown ? nullptr : Symbol;
}

SDCOPT_FUNCTION void armHostFunction(const void *Kernel, const void *Symbol) {
  sys::lock(&arming().Turn);
  const char *Missing = loadDriver();
  sys::unlock(&arming().Turn);
  // This fails only before CUDA has started, when nothing can be capturing.
  int Mode = RelaxedCapture;
  const bool Relaxed = !Missing && driver().SwapCaptureMode(&Mode) == 0;

  // This sets up the context and loads the kernel just as the launch would. If
  // it fails, the launch fails too, and leaves its own error.
  cudaFunction_t Function = nullptr;
  if (::cudaGetFuncBySymbol(&Function, Symbol) == cudaSuccess) {
    if (Missing)
      armingFailed(Missing, SymbolNotFound);
    else
      armFunction(Kernel, Function);
  }
  if (Relaxed)
    driver().SwapCaptureMode(&Mode);
}

SDCOPT_FUNCTION void armNewKernel(const void *Kernel) {
  exportApi();
  const int ErrorBefore = *sys::errorNumber();
  if (const void *Symbol = hostFunctionOf(Kernel))
    armHostFunction(Kernel, Symbol);
  *sys::errorNumber() = ErrorBefore;
}

/// Runs before every launch.
SDCOPT_FUNCTION void armKernel(const void *Kernel) {
  ContextId Context = 0;
  if (driverIsLoaded() && driver().GetContextId(nullptr, &Context) == 0 &&
      arming().Seen.find(Kernel, Context))
    return;
  armNewKernel(Kernel);
}

SDCOPT_FUNCTION void rememberHandle(const void *Handle, const void *Symbol) {
  if (arming().Symbols.find(Handle, 0) != Symbol)
    arming().Symbols.add(Handle, 0, Symbol);
}

} // namespace sdcopt_runtime_v1

#endif
