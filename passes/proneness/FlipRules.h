// Rules of thumb for what one instruction does to a flipped bit of an operand.
#ifndef SDCOPT_PASSES_PRONENESS_FLIPRULES_H
#define SDCOPT_PASSES_PRONENESS_FLIPRULES_H

#include "passes/analysis/Memory.h"
#include "passes/proneness/BranchArms.h"
#include "passes/proneness/Rules.h"

#include <map>

namespace sdc::flips {

struct Chances {
  /// It reaches the output as data; ends in a crash or a hang; or changes the
  /// output by steering a branch.
  float Output = 0, Symptom = 0, Skip = 0;
  /// It makes a branch leave out code, whether or not that code mattered.
  float Diverts = 0;

  float silent() const { return Output + Skip; }
  Chances operator*(float Factor) const {
    return {Output * Factor, Symptom * Factor, Skip * Factor, Diverts * Factor};
  }
  Chances operator+(const Chances &More) const {
    return {Output + More.Output, Symptom + More.Symptom, Skip + More.Skip,
            Diverts + More.Diverts};
  }
  Chances mixed(const Chances &Other, float ItsShare) const {
    return *this * (1 - ItsShare) + Other * ItsShare;
  }
};

/// Places count nodes. The next round of a loop lies just after its last node.
struct Places {
  /// Where the likeliest symptom shows.
  float Symptom = 0;
  /// The spans that a diverted branch leaves out.
  llvm::SmallVector<std::pair<float, float>, 2> LeftOut;
};

/// The chances for each bit of a value. A predicate has two entries: for a flip
/// while it is false, and while it is true.
struct Bits {
  llvm::SmallVector<Chances, 2> Of;
  float Shrinking = 32;
  /// The share of lanes whose value is used, which Of already allows for.
  float Lanes = 1;
  Places Where;

  static Bits build(int Width, llvm::function_ref<Chances(int)> Each,
                    float Shrinking = 0);
  int width() const { return Of.size(); }
  Chances at(int Bit) const {
    return Bit >= 0 && Bit < width() ? Of[Bit] : Chances();
  }
  Chances mean(int From, int To) const;
  Chances mean() const { return mean(0, width()); }
  /// The same, were the value used in that share of the lanes.
  Bits forLanes(float Share) const;
};

/// How many entries N's Bits have.
int entriesOf(const Dataflow::Node &N);
inline constexpr int PredicateEntries = 2;

/// What the rules need to know of a function.
struct Facts {
  Facts(const Dataflow &Flow, llvm::ArrayRef<Access> Accesses,
        llvm::ArrayRef<float> Magnitudes, const llvm::PostDominatorTree &Joins,
        const Rules &Rule);

  Rules Rule;
  const Dataflow &Flow;
  llvm::ArrayRef<Access> Accesses;
  llvm::ArrayRef<float> Magnitudes;
  llvm::DenseMap<unsigned, std::array<BranchArm, 2>> Ways;
  std::vector<bool> IsFloat;
  /// How many candidates a value has beaten, as a minimum or a maximum. A
  /// constant or a parameter seldom wins, and counts for little.
  std::vector<float> Candidates;
  /// For a store to shared or local memory: the next one to the same address.
  llvm::DenseMap<unsigned, unsigned> Overwritten;
};

/// What has been worked out so far, from the function's end backwards.
struct Trace : Facts {
  Trace(const Facts &Known, bool OnlyLarge)
      : Facts(Known), OnlyLarge(OnlyLarge), Values(Flow.Nodes.size()) {}

  /// The fate of each bit of From, by way of one User.
  Bits through(unsigned From, const Dataflow::Edge &User) const;

  /// An output counts only if it is wrong by about a hundredth.
  bool OnlyLarge;
  std::vector<Bits> Values;
  /// By Access::Bases: the load from shared or local memory that passes on
  /// most.
  std::map<uint64_t, Bits> Reloaded;

private:
  Chances replaced(unsigned Index) const;
  const Bits *reloadOf(unsigned Store) const;
  float effectOf(const BranchArm &Way, bool IsBeyond) const;
  float placesMoved(unsigned From, unsigned User) const;
  float chanceToWin(unsigned From, unsigned User) const;
  Bits throughBranch(unsigned From, unsigned User) const;
  Bits throughAddress(unsigned User, int Width) const;
  Bits throughStore(unsigned From, unsigned User, int Width) const;
  Bits throughComparison(unsigned From, unsigned User, int Width) const;
  Bits throughLogic(unsigned From, unsigned User) const;
  Bits throughFloats(unsigned From, unsigned User, int Width) const;
  Bits throughIntegers(unsigned From, unsigned User, int Width) const;
  Bits throughUser(unsigned From, const Dataflow::Edge &User) const;
};

} // namespace sdc::flips

#endif
