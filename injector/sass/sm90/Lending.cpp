#include "injector/sass/sm90/Lending.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace sdc::sass::sm90 {

static constexpr unsigned Own = AppendedCode::OwnRegisters,
                          Reserved = AppendedCode::ReservedRegisters;
static constexpr int WindowBytes = 64;

/// Each quarter of a multiprocessor has 512 registers for a lane of its warps.
static unsigned mostRegistersFor(unsigned ThreadsPerBlock) {
  return std::min<unsigned>(
      alignDown(512 / divideCeil(ThreadsPerBlock, 4 * 32), 8), 255);
}

Lending::Lending(AppendedCode &Added, unsigned Registers, uint32_t StackBytes,
                 unsigned ThreadsPerBlock)
    : Added(Added), Registers(Registers), Below(alignTo(StackBytes, 16)),
      IsNeeded(alignTo(Registers, 4) + Own + Reserved >
               mostRegistersFor(ThreadsPerBlock)) {}

unsigned Lending::registers() const {
  return IsNeeded ? Registers : alignTo(Registers, 4) + Own + Reserved;
}

std::optional<uint32_t> Lending::stackBytes() const {
  return IsNeeded ? std::optional<uint32_t>(Below + 2 * WindowBytes)
                  : std::nullopt;
}

std::optional<unsigned> Lending::windowBeside(ArrayRef<Reg> Needed) const {
  if (!IsNeeded)
    return alignTo(Registers, 4);
  // Each window has its own guards, so a few are tried before the rest.
  for (const unsigned Step : {16, 4})
    for (unsigned Base = 0; Base + Own + Reserved <= Registers; Base += Step)
      if (none_of(Needed, [&](Reg R) { return R.Number - Base < Own; }))
        return Base;
  return std::nullopt;
}

/// ptxas lets one instruction lean on the scoreboard of a later one.
Word Lending::awaitable(Word Bits, const Effects &Does) const {
  if (!IsNeeded || !Does.IsSlow || Bits.hasWriteBarrier())
    return Bits;
  if (!Does.Destinations.empty())
    return Bits.setWriteBarrier(0).allowWait();
  return Bits.hasReadBarrier() ? Bits : Bits.setReadBarrier(0).allowWait();
}

void Lending::open() {
  if (IsNeeded)
    Added.Out.loadUniform(StackTop, 1, 0, StackTopAt);
}

void Lending::take() {
  // A tensor instruction has no scoreboard, and takes over 30 cycles.
  for (int Wait = 0; IsNeeded && Wait < 2; ++Wait)
    Added.Out.drain();
  exchange(-Below - WindowBytes, -Below - 2 * WindowBytes);
}

void Lending::giveBack() {
  exchange(-Below - 2 * WindowBytes, -Below - WindowBytes);
}

void Lending::exchange(int StoreAt, int LoadFrom) {
  if (!IsNeeded)
    return;
  Code &Out = Added.Out;
  Out.drain();
  for (unsigned At = 0; At < Own; At += 4)
    Out.storeLocal(StackTop, StoreAt + 4 * At, Added.Temp + At,
                   std::min(Own - At, 4U));
  Out.drain();
  for (unsigned At = 0; At < Own; At += 4)
    Out.loadLocal(Added.Temp + At, std::min(Own - At, 4U), StackTop,
                  LoadFrom + 4 * At);
  Out.drain();
}

} // namespace sdc::sass::sm90
