#include "passes/schemes/Versions.h"

#include "passes/Session.h"
#include "passes/analysis/Dataflow.h"
#include "ptx/InstructionBuilder.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace sdc {

SmallVector<Function *> addVersions(ArrayRef<Function *> Functions,
                                    Version Kind) {
  DenseMap<const Function *, Function *> CopyOf;
  SmallVector<Function *> Copies;
  for (Function *F : Functions) {
    ValueToValueMapTy Values;
    Function *Copy = CopyOf[F] = Copies.emplace_back(CloneFunction(F, Values));
    Copy->setName(versionName(ptx::sourceNameOf(*F), Kind));
    Copy->addFnAttr(ptx::CopyOfAttribute, ptx::sourceNameOf(*F));
    Copy->removeFnAttr(ptx::AddressTakenAttribute);
    Copy->removeFnAttr(ptx::VisibleAttribute);
  }
  ptx::Decoder Decode;
  for (Function *Copy : Copies) {
    std::string Renames;
    for (Instruction &I : make_early_inc_range(instructions(*Copy))) {
      const ptx::Operation *Op = Decode(&I);
      const Function *Callee = Op && Op->Class == ptx::OpClass::Call
                                   ? calleeOf(*Copy->getParent(), *Op)
                                   : nullptr;
      const Function *New = CopyOf.lookup(Callee);
      if (!New)
        continue;
      Renames += (Callee->getName() + " " + New->getName() + " ").str();
      IRBuilder<> B(&I);
      auto &Call = cast<CallInst>(I);
      ptx::replaceInstruction(
          Call, *ptx::InstructionBuilder(Call, *Op)
                     .replaceSymbol(Op->Symbol,
                                    {nullptr, ptx::escapeAsm(New->getName())})
                     .create(B));
    }
    if (!Renames.empty())
      Copy->addFnAttr(ptx::RenamesAttribute, Renames);
  }
  return Copies;
}

bool isCopy(const Function &F) {
  return F.hasFnAttribute(ptx::CopyOfAttribute);
}

static bool declares(const ptx::Function &F, StringRef Space) {
  return any_of(F.Body, [&](const ptx::Statement &Line) {
    return Line.Kind == ptx::Statement::Declaration &&
           any_of(Line.Words,
                  [&](const ptx::Token &Word) { return Word.is(Space); });
  });
}

/// Those that hold a variable which must stay single, and what they call.
static DenseSet<const Function *> singleFunctions(Module &M, Session &S) {
  DenseSet<const Function *> Single;
  for (const Function &F : M) {
    const ptx::Function &Written = S.sourceOf(F);
    // A kernel could reach both the copy and, by a pointer or through another
    // unit, the original.
    const bool IsReachedTwice =
        !isKernel(F) &&
        (Written.AddressTaken ||
         (S.plain().relocatable() && declares(Written, ".shared")));
    if (IsReachedTwice || declares(Written, ".global") ||
        declares(Written, ".const"))
      Single.insert_range(S.calls().at(&F).Functions);
    else if (F.hasFnAttribute(note::OneVersion))
      Single.insert(&F);
  }
  return Single;
}

SmallVector<Function *> functionsToCopy(ArrayRef<Function *> Kernels, Module &M,
                                        Session &S) {
  // Debugging information describes each function once.
  if (!S.Build.HasRuntime || S.Options.OneVersion ||
      S.plain().Assemblers.front().has({"g", "device-debug"}))
    return {};
  const DenseSet<const Function *> Single = singleFunctions(M, S);
  SmallSetVector<Function *, 8> Wanted;
  // Callees that stay alike are copied too, since ptxas counts a function's
  // callers when it inlines.
  for (const Function *Kernel : Kernels)
    for (Function *Reached : S.calls().at(Kernel).Functions)
      if (!Single.contains(Kernel) && !Single.contains(Reached))
        Wanted.insert(Reached);
  return {Wanted.begin(), Wanted.end()};
}

Error addPlainVersions(Module &M, Session &S) {
  SmallVector<Function *> Kernels;
  for (Function &F : make_filter_range(M, isKernel))
    if (any_of(S.calls().at(&F).Functions, [](const Function *Reached) {
          return Reached->hasFnAttribute(note::Scheme);
        }))
      Kernels.push_back(&F);
  for (Function *Copy :
       addVersions(functionsToCopy(Kernels, M, S), Version::Plain)) {
    // All versions must give the same bits, even if they are not nvcc's.
    if (Copy->hasFnAttribute(note::Scheme) &&
        !Copy->hasFnAttribute(note::CalledTwice) &&
        any_of(warningsOf(*Copy),
               [](const Warning &W) { return W.Kind == Warning::Rounding; }))
      Copy->addFnAttr(note::Pinned);
    Copy->removeFnAttr(note::Scheme);
  }
  S.addedFunctions();
  return Error::success();
}

static bool reachesProtection(const Reach &Whole) {
  return any_of(Whole.Functions, [](const Function *F) {
    return F->hasFnAttribute(note::Protected);
  });
}

std::vector<KernelFacts> describeKernels(Module &M, const Session &S) {
  std::vector<KernelFacts> All;
  for (const Function &F : M) {
    if (!isKernel(F) || isCopy(F))
      continue;
    const Reach &Whole = S.calls().at(&F);
    KernelFacts &Facts =
        All.emplace_back(F.getName().str(), demangle(F.getName()));
    Facts.IsProtected = reachesProtection(Whole);
    Facts.WaitsForBlocks = F.hasFnAttribute(note::WaitsForBlocks);
    Facts.NeedsRehearsal = F.hasFnAttribute(note::NoCalls);
    Facts.CallsFixedCode = Whole.CallsOutside;
    if (const Function *Copy =
            M.getFunction(versionName(F.getName(), Version::Plain))) {
      Facts.Plain = Copy->getName();
      Facts.CallsFixedCode |= reachesProtection(S.calls().at(Copy));
    }
    if (const Function *Copy =
            M.getFunction(versionName(F.getName(), Version::Uncapped)))
      Facts.Uncapped = Copy->getName();
    if (const auto Found = S.Rehearsals.find(Facts.Name);
        Found != S.Rehearsals.end())
      Facts.Rehearsal = Found->second;
    for (const Function *Reached : Whole.Functions)
      if (const auto Report = S.Reports.find(Reached->getName().str());
          Report != S.Reports.end()) {
        const Prediction &Said = Report->second.Predicted;
        // The runtime knows what each version spills.
        Facts.Added = std::max(Facts.Added, Said.Time / Said.Strain - 1);
        Facts.Removed = std::max(Facts.Removed, Said.Removed);
      }
  }
  return All;
}

} // namespace sdc
