// Tests before each access and indirect jump, which turn what would fault the
// real device into a recorded crash.
#ifndef SDCOPT_INJECTOR_SASS_SM90_GUARDS_H
#define SDCOPT_INJECTOR_SASS_SM90_GUARDS_H

#include "injector/PatchRequest.h"
#include "injector/sass/Effects.h"
#include "injector/sass/sm90/AppendedCode.h"

#include <map>

namespace sdc::sass::sm90 {

class Guards {
public:
  /// Appends the routines that all guards share.
  Guards(AppendedCode &Added, const ptx::Cubin &Binary,
         const ptx::Cubin::Symbol &Kernel, const Listing &Instructions,
         const Bounds &Allowed);

  // Each of these leaves Added.Flag non-zero in a lane that must not go on.
  /// With MarksPages, the page map learns of what it may write.
  void testAccess(const Access &A, bool MarksPages);
  void testReturn(Reg Address);
  void testIndexedBranch(const Instruction &I, Reg Target);
  /// Only printf may be called through a pointer, and it is skipped.
  void testAbsoluteCall(Reg Callee);
  /// A lane must be among those that it waits for, and they must wait for the
  /// same lanes. Else the device stalls or faults.
  void testLaneMask(Reg Mask);

  /// Only barrier 0, for the whole block, may be named through registers.
  void testBarrier(Reg Count, Reg Number);

private:
  uint32_t addRoutine(llvm::ArrayRef<Range> Ranges,
                      llvm::function_ref<void()> More = nullptr);
  void allow(Range Part);
  void allowWorkspace();
  void markPage();
  void call(uint32_t Routine);
  void computeAddress(const Access &A);
  void flagBits(Reg Value, uint32_t Mask);
  void flagUnlessBelow(Reg Value, uint32_t Limit);

  AppendedCode &Added;
  Code &Out;
  const Bounds &Allowed;
  /// The address under test is in the first two temporaries.
  const Reg Low, High, Work, Outside;
  std::map<unsigned, uint32_t> BankBytes;
  std::optional<unsigned> PrintfSlot;
  uint32_t InGlobal, InGlobalOrShared, InAnySpace, IsTexture, IsReturnSite;
};

} // namespace sdc::sass::sm90

#endif
