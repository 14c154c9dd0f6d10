// Chooses what to duplicate: a pure function from scores and costs to a set.
#ifndef SDCOPT_PASSES_SELECTION_SELECTION_H
#define SDCOPT_PASSES_SELECTION_SELECTION_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <optional>
#include <vector>

namespace sdc {

struct Candidate {
  bool Eligible = false;
  /// The SDCs expected from it, which a twin removes.
  double Benefit = 0;
  double Cost = 0;
  /// Paid if it is chosen and one of Users is not.
  double CheckCost = 0;
  llvm::SmallVector<unsigned, 2> Users;
  /// Paid if it is not chosen and one of Carried is.
  double CopyCost = 0;
  llvm::SmallVector<unsigned, 2> Carried;
  /// The two are chosen together or not at all.
  std::optional<unsigned> TiedTo;
  bool Required = false;
  /// It is chosen only with all of Users, since a check would not protect it.
  bool NeedsUsers = false;
};

using Subset = std::vector<bool>;

/// The largest set that maximises its benefit less Price times its cost. It
/// never grows as Price rises or a benefit falls.
Subset selectAtPrice(llvm::ArrayRef<Candidate> Candidates, double Price);

/// A cheap set that holds Share of all benefit; or all that is eligible.
Subset selectForCoverage(llvm::ArrayRef<Candidate> Candidates, double Share);

/// An affordable set with much benefit.
Subset selectForCost(llvm::ArrayRef<Candidate> Candidates,
                     llvm::function_ref<bool(const Subset &)> IsAffordable);

/// A set with a low Loss. FairPrice gives the benefit that a unit of cost is
/// worth at a given coverage; it must not rise as the coverage falls.
Subset selectForLoss(llvm::ArrayRef<Candidate> Candidates,
                     llvm::function_ref<double(double)> FairPrice,
                     llvm::function_ref<double(const Subset &)> Loss);

double coverageOf(llvm::ArrayRef<Candidate> Candidates, const Subset &Set);
/// With the copies and checks at the ends of its chains.
double costOf(llvm::ArrayRef<Candidate> Candidates, const Subset &Set);

} // namespace sdc

#endif
