// Arming: telling a module, before its first launch in a context, where that
// context's mailbox is. The host never waits for that write, since the device
// may be waiting for the host. Until it is known to have landed, each stream
// that launches from the module writes it anew.
#ifndef SDCOPT_RUNTIME_ARMING_H
#define SDCOPT_RUNTIME_ARMING_H

#include "runtime/Api.h"
#include "runtime/Versions.h"

namespace sdcopt_runtime_v2 {

/// A module that has been sent the mailbox's address.
struct Sent {
  void *Module;
  ContextId Context;
  char *Variable;
  const void *Address;
  /// For the self-test; each is null if the module lacks it.
  char *Words[2];
  /// Recorded after the first write.
  void *Event;
  /// Of the last write, plus 1; or 0 before the first.
  unsigned long long StreamId;
  Sent *Next;
};

struct Arming {
  /// The kernels that have been dealt with, well or badly: the job of each, or
  /// else this table's own address.
  Table Seen;
  /// The host function behind whatever a launch has named, in every context.
  Table Symbols;
  /// The writes that may not have landed. ArmingTurn guards them.
  Sent *Pending;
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

SDCOPT_FUNCTION void writeOn(void *Stream, Sent &What) {
  static const unsigned Wrong = 1;
  unsigned long long Id = 0;
  if (armingFailed("cuStreamGetId", driver().GetStreamId(Stream, &Id)) ||
      What.StreamId == Id + 1)
    return;
  // A copy may queue behind those of other streams, so it is the second choice.
  if (driver().WriteValue(Stream, What.Variable, What.Address, 0))
    armingFailed("cuMemcpyHtoDAsync",
                 driver().CopyToDevice(What.Variable,
                                       static_cast<void *>(&What.Address),
                                       sizeof What.Address, Stream));
  for (int At = 0; At < 2; ++At)
    if (What.Words[At])
      armingFailed("cuMemcpyHtoDAsync",
                   driver().CopyToDevice(What.Words[At] + sizeof Wrong, &Wrong,
                                         sizeof Wrong, Stream));
  void *Event = nullptr;
  if (!What.Event && !driver().CreateEvent(&Event, EventWithoutTiming) &&
      !driver().RecordEvent(Event, Stream))
    What.Event = Event;
  What.StreamId = Id + 1;
}

/// For a kernel that is only being put into a graph.
SDCOPT_FUNCTION void writeOnOwnStream(Sent &What) {
  void *Stream = nullptr;
  if (armingFailed("cuStreamCreate",
                   driver().CreateStream(&Stream, NonBlockingStream)))
    return;
  writeOn(Stream, What);
  driver().DestroyStream(Stream);
}

/// Sends to Stream what Module still awaits; with no Module, what any does.
SDCOPT_FUNCTION void attendToPending(void *Module, ContextId Context,
                                     void *Stream) {
  for (Sent **Link = &arming().Pending; *Link;) {
    Sent &What = **Link;
    const bool IsWanted =
        What.Context == Context && (!Module || What.Module == Module);
    if (IsWanted && What.Event && !driver().QueryEvent(What.Event)) {
      shared().Armed.add(What.Module, Context, What.Module);
      SDCOPT_STORE(*Link, What.Next);
      continue;
    }
    if (IsWanted && runsWork(Stream))
      writeOn(Stream, What);
    else if (IsWanted && !What.StreamId)
      writeOnOwnStream(What);
    Link = &What.Next;
  }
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

/// Makes the module pending, or else counts it as armed.
SDCOPT_FUNCTION void beginArming(void *Module, ContextId Context) {
  for (const Sent *At = arming().Pending; At; At = At->Next)
    if (At->Module == Module && At->Context == Context)
      return;
  char *Variable = findVariable(Module, SDCOPT_MAILBOX_SYMBOL);
  const void *Address = Variable ? mailboxOf(Context) : nullptr;
  Sent *Added =
      Address ? static_cast<Sent *>(__builtin_malloc(sizeof(Sent))) : nullptr;
  if (!Added)
    return shared().Armed.add(Module, Context, Module);
  const Sent Contents = {Module, Context, Variable, Address,
                         {},     nullptr, 0,        arming().Pending};
  *Added = Contents;
  if (shared().Wanted.SelfTest) {
    Added->Words[0] = findVariable(Module, SDCOPT_WORDS_SYMBOL);
    Added->Words[1] = findVariable(Module, SDCOPT_GLOBAL_WORDS_SYMBOL);
  }
  SDCOPT_STORE(arming().Pending, Added);
}

/// Gives true unless it is to be tried again.
SDCOPT_FUNCTION bool armFunction(void *Function, ContextId Context,
                                 void *Stream) {
  void *Module = nullptr;
  if (armingFailed("cuFuncGetModule", driver().GetModule(&Module, Function)))
    return true;
  Shared &State = shared();
  sys::lock(&State.ArmingTurn);
  if (!State.Armed.find(Module, Context))
    beginArming(Module, Context);
  attendToPending(Module, Context, Stream);
  sys::unlock(&State.ArmingTurn);
  return State.Armed.find(Module, Context) != nullptr;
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

SDCOPT_FUNCTION Job *findNewKernel(const void *Kernel, bool Arms,
                                   void *Stream) {
  exportApi();
  const void *Symbol = hostFunctionOf(Kernel);
  if (!Symbol)
    return nullptr;
  sys::lock(&arming().Turn);
  const char *Missing = loadDriver();
  sys::unlock(&arming().Turn);
  const RelaxedCalls Relaxed;
  // This sets up the context and loads the kernel just as the launch would. If
  // it fails, the launch fails too, and leaves its own error.
  cudaFunction_t Function = nullptr;
  ContextId Context = 0;
  if (::cudaGetFuncBySymbol(&Function, Symbol) != cudaSuccess ||
      (Missing && armingFailed(Missing, SymbolNotFound)) ||
      armingFailed("cuCtxGetId", driver().GetContextId(nullptr, &Context)))
    return nullptr;
  const KernelRow *Row =
      static_cast<const KernelRow *>(registry().Rows.find(Symbol, 0));
  Job *Work = Row ? jobOf(*Row, Function, Context) : nullptr;
  if (Arms && armFunction(Function, Context, Stream))
    arming().Seen.add(Kernel, Context,
                      Work ? static_cast<void *>(Work) : &arming().Seen);
  return Work;
}

/// Null unless sdcopt has compiled the kernel.
SDCOPT_FUNCTION Job *findKernel(const void *Kernel, bool Arms, void *Stream) {
  ContextId Context = 0;
  if (driverIsLoaded() && driver().GetContextId(nullptr, &Context) == 0)
    if (Job *Known = findJob(arming().Seen, Kernel, Context))
      return static_cast<void *>(Known) == &arming().Seen ? nullptr : Known;
  const int ErrorBefore = *sys::errorNumber();
  Job *Work = findNewKernel(Kernel, Arms, Stream);
  *sys::errorNumber() = ErrorBefore;
  return Work;
}

/// Runs before every launch. Stream is null for a node of a graph.
SDCOPT_FUNCTION Job *armKernel(const void *Kernel, void *Stream) {
  return findKernel(Kernel, true, Stream);
}

/// Runs before every launch of a graph.
SDCOPT_FUNCTION void armGraph(void *Stream) {
  ContextId Context = 0;
  if (!SDCOPT_LOAD(arming().Pending) ||
      driver().GetContextId(nullptr, &Context))
    return;
  const RelaxedCalls Relaxed;
  sys::lock(&shared().ArmingTurn);
  attendToPending(nullptr, Context, Stream);
  sys::unlock(&shared().ArmingTurn);
}

SDCOPT_FUNCTION void rememberHandle(const void *Handle, const void *Symbol) {
  if (arming().Symbols.find(Handle, 0) != Symbol)
    arming().Symbols.add(Handle, 0, Symbol);
}

} // namespace sdcopt_runtime_v2

#endif
