// The PTX that the fault pass plants. Its state lives in registers named %fi_*,
// which each function declares for itself.
#ifndef SDCOPT_INJECTOR_PTX_SNIPPETS_H
#define SDCOPT_INJECTOR_PTX_SNIPPETS_H

#include "injector/Control.h"
#include "ptx/InstructionBuilder.h"

namespace sdc::planting {

/// Addresses in one state space, as PTX operands.
struct Extent {
  std::string Symbol;
  uint64_t Bytes = 0;
};

/// Declares and loads the state. A kernel starts its counts; a device function
/// takes over its caller's.
std::string prologue(bool IsKernel, bool ClearsShared);
/// Declares and loads a register with the address of the program's own
/// variable.
std::string loadVariable(size_t Index);
std::string variableRegister(size_t Index);
std::string saveCounts();
std::string loadCounts();
std::string reportCounts();

// The rest stand between open() and close(). They stop a thread by setting
// %bad, and take effect only where %runs holds.
std::string open(const std::string &Guard);
inline std::string close() { return "}"; }
std::string stopIfBad(uint32_t Events::*Event, unsigned Site);
std::string countRound();

/// Tests the %length bytes at %address.
std::string testAccess(ptx::Space Space, unsigned Alignment,
                       const Extent &Local, const Extent &Bank);
std::string testTexture();
/// Tests the 32-bit operand Mask, and sets %fi_q if it names the whole warp.
std::string testLaneMask(const std::string &Mask);
/// Notes that these lanes are about to wait at Place for the whole warp.
std::string enterWait(unsigned Place);
std::string leaveWait();

/// Counts an execution, and sets %hit in the lanes that the fault strikes.
std::string countTarget(unsigned Site, bool WholeWarp);
/// Corrupts Value, the Index-th of Count words and predicates.
std::string corrupt(const std::string &Value, unsigned Bits, unsigned Index,
                    unsigned Count);

} // namespace sdc::planting

#endif
