// The state that all copies of the runtime in a process share, and how they
// find it. No symbol can lead to it: a program seldom exports any, and a
// library that is loaded by dlopen keeps its own. So each copy has an ELF note
// that points to a slot, and the first copy to look fills every slot with its
// own state.
#ifndef SDCOPT_RUNTIME_SHARED_H
#define SDCOPT_RUNTIME_SHARED_H

#include "runtime/Mailbox.h"
#include "runtime/Settings.h"
#include "runtime/Table.h"

namespace sdcopt_runtime_v2 {

using namespace sdcopt_runtime_v1;

struct Gpu {
  int Ordinal;
  /// Each is empty if it is unknown.
  char Name[128], Uuid[48], Pci[32];
  int Detections;
  /// The count in its last report.
  long long Reported;
};

/// Mapped by us and never unmapped, so that it stays readable whatever becomes
/// of the context. Only the mailbox is shown to the device.
struct Watched {
  Mailbox Box;
  Watched *Next;
  /// The Own of the device's first mailbox.
  Gpu *Device;
  Gpu Own;
  /// The failures that have been dealt with.
  long long Settled;
};

typedef void (*Callback)(int, const char *, const char *, void *);

enum ExitStage { NotExiting, Exiting, ReadyToExit };

/// All zeros at first. Objects of every release share it, so its layout, and
/// that of all it holds, is fixed.
struct Shared {
  /// The armed modules, and under a null key the device address of each
  /// context's mailbox. A context has its own, since a reset undoes whatever
  /// that context mapped for the others.
  Table Armed;
  /// Held across driver calls, so the watcher must never wait for it.
  sys::Mutex ArmingTurn;
  Settings Wanted;
  /// The process that runs the watcher, or 0 before it has started.
  int Owner;
  unsigned long Watcher;
  int Stage;

  /// Guards changes to what follows.
  sys::Mutex Turn;
  Watched *Mailboxes;
  Callback Function;
  void *User;
  bool InCallback;
  /// The program has set Continue, and so overruled the environment.
  bool Chosen;
  bool Continue;
  /// A check has failed, and the process will end.
  bool Ending;
};

/// A note's type says what its slot holds, and in which layout.
enum NoteType { SharedNote = 1, LedgerNote = 2 };

struct Slot {
  unsigned long Magic;
  void *State;
};

/// The slot that the note at Address points to, if it is one of ours. Tools
/// like patchelf move notes, so its offset is not trusted.
SDCOPT_FUNCTION Slot *slotOf(const sys::LoadedImage &Image,
                             unsigned long Address, NoteType Type) {
  __asm__(".irp type, 1, 2\n"
          ".pushsection .data.sdcopt, \"aw\"\n"
          ".balign 8\n"
          "7: .quad 0x74706f636473, 0\n"
          ".popsection\n"
          ".pushsection .note.sdcopt, \"a\", %note\n"
          ".balign 4\n"
          ".long 7, 8, \\type\n"
          ".ascii \"sdcopt\"\n"
          ".byte 0, 0\n"
          ".quad 7b - .\n"
          ".popsection\n"
          ".endr");
  char Head[] = "\7\0\0\0\10\0\0\0?\0\0\0sdcopt\0";
  Head[8] = static_cast<char>(Type);
  const char *Note = reinterpret_cast<const char *>(Image.Base + Address);
  if (__builtin_memcmp(Note, Head, sizeof Head) != 0)
    return nullptr;
  unsigned long Offset = 0;
  __builtin_memcpy(&Offset, Note + sizeof Head, sizeof Offset);
  Address += sizeof Head + Offset;
  Slot *Found = reinterpret_cast<Slot *>(Image.Base + Address);
  for (int At = 0; At < Image.SegmentCount; ++At) {
    const sys::Segment &Part = Image.Segments[At];
    if (Part.Type == sys::LoadedSegment && Part.Flags & sys::Writable &&
        Address % 8 == 0 && Address - Part.Address < Part.Bytes)
      return Found->Magic == 0x74706f636473 ? Found : nullptr;
  }
  return nullptr;
}

struct Search {
  NoteType Type;
  void *Chosen;
};

/// Images come in the order of their loading, so the filled slots come first.
SDCOPT_FUNCTION int fillSlots(sys::LoadedImage *Image, unsigned long,
                              void *Progress) {
  enum { NoteBytes = 28 };
  Search &Sought = *static_cast<Search *>(Progress);
  for (int At = 0; At < Image->SegmentCount; ++At) {
    const sys::Segment &Part = Image->Segments[At];
    for (unsigned long Skip = 0;
         Part.Type == sys::NoteSegment && Skip + NoteBytes <= Part.Bytes;
         Skip += 4) {
      Slot *Found = slotOf(*Image, Part.Address + Skip, Sought.Type);
      void *Earlier = nullptr;
      if (Found && !__atomic_compare_exchange_n(
                       &Found->State, &Earlier, Sought.Chosen, false,
                       __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        Sought.Chosen = Earlier;
    }
  }
  return 0;
}

/// The process's state of that type, which is Own if this copy is the first.
SDCOPT_FUNCTION void *join(NoteType Type, void *Own) {
  // Keeps dlclose from unmapping our slots, the state and the watcher's code.
  sys::Image Self;
  if (sys::findImage(Own, &Self))
    sys::openLibrary(Self.File,
                     sys::BindLazily | sys::OnlyIfLoaded | sys::NeverUnload);
  Search Sought = {Type, Own};
  sys::visitImages(fillSlots, &Sought);
  return Sought.Chosen;
}

SDCOPT_FUNCTION Shared &shared() {
  static Shared Own, *Joined;
  Shared *Chosen = SDCOPT_LOAD(Joined);
  if (!Chosen) {
    Chosen = static_cast<Shared *>(join(SharedNote, &Own));
    SDCOPT_STORE(Joined, Chosen);
  }
  return *Chosen;
}

/// None in a forked child, which the driver keeps pinned pages out of.
SDCOPT_FUNCTION Watched *mailboxes() {
  return SDCOPT_LOAD(shared().Owner) == sys::processId()
             ? SDCOPT_LOAD(shared().Mailboxes)
             : nullptr;
}

/// The failed checks on a device in all its contexts.
SDCOPT_FUNCTION long long failuresOn(int Ordinal) {
  long long Sum = 0;
  for (const Watched *At = mailboxes(); At; At = At->Next)
    if (At->Device->Ordinal == Ordinal)
      Sum += SDCOPT_LOAD(At->Box.Failures);
  return Sum;
}

} // namespace sdcopt_runtime_v2

#endif
