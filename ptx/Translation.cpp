// These opcodes are the same from sm_75 to sm_120. Reading them here spares
// each compile the half second that nvdisasm takes to start.
#include "ptx/Translation.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace sdc::ptx {

void Translation::add(StringRef Encoding) {
  const int Opcode = support::endian::read16le(Encoding.bytes_begin()) & 0x1ff;
  const auto Is = [&](std::initializer_list<int> Opcodes) {
    return is_contained(Opcodes, Opcode);
  };
  const auto Within = [&](int First, int Last) {
    return Opcode >= First && Opcode <= Last;
  };
  Multiplies |= Is({0x20, 0x28, 0x56}); // FMUL, DMUL, UFMUL
  Adds |= Is({0x21, 0x29, 0x54});       // FADD, DADD, UFADD
  Fuses |= Is({0x23, 0x2b, 0x55});      // FFMA, DFMA, UFFMA
  Arithmetic += Is({0x20, 0x21, 0x23, 0x28, 0x29, 0x2b});
  const bool IsReduction = Is({0x18e, 0x1a6});
  Reduces |= IsReduction;
  Fetches += Is({0x119, 0x182}); // S2R, LDC
  if (Opcode == 0x108) {         // MUFU
    ++Approximations;
    Reciprocals += (Encoding[9] >> 2 & 15) == 4;
  }
  if (Opcode == 0x118) // NOP
    return;
  // The uniform datapath, LDCU and S2UR; then control, stores and barriers.
  if (Within(0x80, 0xff) || Within(0x54, 0x56) || Is({0x1ac, 0x1c3}))
    ++PerWarp;
  else if (Within(0x140, 0x15f) || Within(0x185, 0x188) || IsReduction ||
           Is({0x11a, 0x11d, 0x18f, 0x192, 0x1ab}))
    ++Others;
  else
    ++PerLane;
}

} // namespace sdc::ptx
