// What a machine instruction writes, and which memory it touches.
#ifndef SDCOPT_INJECTOR_SASS_EFFECTS_H
#define SDCOPT_INJECTOR_SASS_EFFECTS_H

#include "injector/Defect.h"
#include "injector/sass/Listing.h"

namespace sdc::sass {

struct Destination {
  enum KindType : uint8_t { Register, Predicate, Uniform, UniformPredicate };
  KindType Kind;
  unsigned Number;
  /// The values of Fault::Pick that choose it.
  uint32_t FirstPick = 0, Picks = 0;

  bool isPredicate() const {
    return Kind == Predicate || Kind == UniformPredicate;
  }
  bool isUniform() const { return Kind >= Uniform; }
  std::string name() const;
};

enum class Space : uint8_t {
  Global,
  Shared,
  Local,
  Generic,
  Constant,
  Texture
};

/// The address is Base + Uniform + Offset. For a texture it is the handle.
struct Access {
  Space Where;
  Reg Base = RZ;
  bool BaseIsPair = false;
  UniformReg Uniform = URZ;
  int64_t Offset = 0;
  /// Also its alignment.
  unsigned Size = 1;
  unsigned Bank = 0;
  /// The cache descriptor that goes with a global access.
  UniformReg Descriptor = URZ;
  bool IsAtomic = false, Writes = false;
  /// Otherwise an asynchronous copy reads nothing, and gives zeros.
  Pred Only = PT;
};

struct Effects {
  std::vector<Destination> Destinations;
  std::vector<Access> Accesses;
  /// Its result arrives at no fixed time.
  bool IsSlow = false;
  /// It writes a register in which a fault could not be contained.
  bool IsUntargetable = false;
};

/// Fails for an instruction whose faults could not be contained.
llvm::Expected<Effects> effectsOf(const Instruction &I);

/// Those of a kernel, with none for the error handler. The results of `wgmma`
/// count where it is waited for. No guard knows its descriptors, so beside it
/// only floating-point results can be targeted.
llvm::Expected<std::vector<Effects>> effectsOf(const Listing &Instructions);

/// As `wgmma`, whose registers are in use long after it has issued.
bool isWarpgroupProduct(const Instruction &I);

/// How a kernel's blocks may meet in global memory: not by any atomic; only by
/// adding to it; or in ways that give one block a part in another's results.
enum class Meeting : uint8_t { None, Sums, Any };
Meeting meetingIn(const Listing &Instructions);

/// The unit that computes its result, if a defect can lie there.
std::optional<Unit> unitOf(const Instruction &I);
/// Leaves the one register that a defect of that unit corrupts, or none.
void keepTargetOf(Unit In, const Instruction &I, Effects &Does);

} // namespace sdc::sass

#endif
