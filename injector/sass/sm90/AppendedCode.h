// The code that is appended to a kernel, and the registers that it may use.
#ifndef SDCOPT_INJECTOR_SASS_SM90_APPENDEDCODE_H
#define SDCOPT_INJECTOR_SASS_SM90_APPENDEDCODE_H

#include "injector/Control.h"
#include "injector/sass/sm90/Encoding.h"

namespace sdc::sass::sm90 {

/// Where the driver puts things in constant bank 0, on sm_90.
inline constexpr unsigned BlockSizeAt = 0x0, GridSizeAt = 0xc,
                          LocalWindowAt = 0x20, StackTopAt = 0x28,
                          LaunchNumberAt = 0x30, WorkspaceHighAt = 0x44,
                          WorkspaceLowAt = 0x48, DescriptorAt = 0x208;

/// A shared address holds its block's rank in the cluster, times this.
inline constexpr uint32_t SharedPerRank = 1 << 24;

struct AppendedCode {
  /// Registers that we use; and those at the top that the hardware reserves.
  static constexpr unsigned OwnRegisters = 13, ReservedRegisters = 2;

  AppendedCode(uint32_t Origin, uint64_t ControlAddress)
      : Out(Origin), ControlAddress(ControlAddress) {}

  /// From here on, our registers begin at Base, which is a multiple of 4.
  void useRegistersFrom(unsigned Base) {
    Temp = {Base};
    Pair = Temp + 4;
    unsigned Next = Base + 6;
    for (Reg *Own :
         {&Count, &Victim, &Rounds, &LowerLanes, &Saved, &Flag, &Untargeted})
      *Own = {Next++};
  }

  void pointAtControl(Reg To, Pred When = PT) {
    Out.when(When).move(To, static_cast<uint32_t>(ControlAddress));
    Out.when(When).move(To + 1, static_cast<uint32_t>(ControlAddress >> 32));
  }

  /// Notes an event at the kernel's instruction Offset. Uses Temp to Temp + 2.
  void record(uint32_t Events::*Event, uint32_t Offset, Pred When = PT) {
    pointAtControl(Temp, When);
    Out.when(When).move(Temp + 2, Offset + 1);
    Out.when(When).store(Descriptor, Temp, eventOffset(Event), Temp + 2);
  }

  /// Without a branch: the lanes that go on must stay together.
  void stop(uint32_t Events::*Event, uint32_t Offset, Pred When = PT) {
    record(Event, Offset, When);
    // A store that no lane makes must not leave a scoreboard to wait for.
    Out.at(Out.here() - Bytes).setReadBarrier(7);
    Out.when(When).exit();
  }

  Code Out;
  /// Four temporaries; then a pair, which also holds return addresses.
  Reg Temp{}, Pair{};
  /// Targets executed so far, and the count at which this thread is hit.
  Reg Count{}, Victim{};
  /// Backward branches taken, counted up from minus the limit.
  Reg Rounds{};
  Reg LowerLanes{}, Saved{}, Flag{}, Untargeted{};
  /// Where part of the warp is waiting, or 0. All lanes share uniform
  /// registers.
  UniformReg WaitingAt{};
  UniformReg Descriptor{}, UniformTemp{};
  /// Ours for the length of one trampoline.
  Pred Scratch;
  const uint64_t ControlAddress;
};

} // namespace sdc::sass::sm90

#endif
