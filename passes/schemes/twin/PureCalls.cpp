#include "passes/schemes/twin/PureCalls.h"

#include "passes/Session.h"
#include "passes/baseline/Approximations.h"

#include "llvm/IR/Module.h"

using namespace llvm;
using sdc::ptx::OpClass;
using sdc::ptx::Space;

namespace sdc {

static Function *calleeOf(const Dataflow::Node &N) {
  return N.is(OpClass::Call) ? calleeOf(*N.I->getModule(), *N.Op) : nullptr;
}

/// The accesses to a call's parameters that stand right next to it.
static CallSequence sequenceAround(const Dataflow &Flow, unsigned Index) {
  const Dataflow::Node &Call = Flow.Nodes[Index];
  const auto Passes = [&](size_t At, OpClass Class) {
    if (At >= Flow.Nodes.size())
      return false;
    const Dataflow::Node &N = Flow.Nodes[At];
    return N.is(Class) && N.Op->Memory == Space::Param && !N.Op->Syntax.Guard &&
           N.I->getParent() == Call.I->getParent() &&
           any_of(Call.Op->Storage, [&](const ptx::Token &Word) {
             return Word.is(N.Op->Symbol);
           });
  };
  CallSequence Sequence;
  for (size_t At = Index - size_t{1}; Passes(At, OpClass::Store); --At)
    Sequence.Arguments.insert(Sequence.Arguments.begin(), At);
  for (size_t At = Index + 1; Passes(At, OpClass::Load); ++At)
    Sequence.Results.push_back(At);
  return Sequence;
}

std::optional<CallSequence> repeatedCallAt(const Dataflow &Flow,
                                           unsigned Index) {
  const Function *Callee = calleeOf(Flow.Nodes[Index]);
  if (!Callee || !Callee->hasFnAttribute(note::CalledTwice))
    return std::nullopt;
  return sequenceAround(Flow, Index);
}

/// Whether the sequence is all of the call, passes a value that ptxas cannot
/// know, and fetches one result: a structure may have unwritten parts.
/// Mentions counts the accesses to each parameter.
static bool canBeRepeated(const Dataflow &Flow, unsigned Index,
                          const StringMap<unsigned> &Mentions) {
  const Dataflow::Node &Call = Flow.Nodes[Index];
  const auto [Arguments, Results] = sequenceAround(Flow, Index);
  size_t All = 0;
  for (const ptx::Token &Word : Call.Op->Storage)
    All += Mentions.lookup(Word.Text);
  return !Call.Op->Syntax.Guard && Call.Op->Roles.empty() &&
         !Call.Op->Results && Results.size() == 1 &&
         Flow.Nodes[Results.front()].Op->Results == 1 &&
         All == Arguments.size() + Results.size() &&
         all_of(concat<const unsigned>(Arguments, Results),
                [&](unsigned At) { return !Flow.Nodes[At].Op->Held; }) &&
         any_of(Arguments,
                [&](unsigned At) { return !Flow.Nodes[At].Inputs.empty(); });
}

static bool onlyComputes(const Dataflow::Node &N, bool AnyLoadMayRace) {
  // A register that was never written may differ from one call to the next.
  if (any_of(N.I->operands(), IsaPred<UndefValue>))
    return false;
  if (!N.Op || calleeOf(N))
    return true;
  if (N.has(ptx::ReadsMemory) || N.has(ptx::WritesMemory))
    return N.Op->Memory == Space::Param ||
           (N.is(OpClass::Load) &&
            (N.Op->Memory == Space::Constant ||
             (N.has(ptx::Modifier::Nc) && !AnyLoadMayRace)));
  return !(AnyLoadMayRace && N.is(OpClass::Texture)) &&
         N.Op->NotRepeatable.empty() && !N.has(ptx::Collective);
}

static bool alwaysReturnsValue(const Function &F, const Dataflow &Flow) {
  SmallPtrSet<const BasicBlock *, 4> Storing;
  for (const Dataflow::Node &N : Flow.Nodes)
    if (N.is(OpClass::Store))
      Storing.insert(N.I->getParent());
  return all_of(F, [&](const BasicBlock &Block) {
    return !isa<ReturnInst>(Block.back()) || Storing.contains(&Block);
  });
}

Error findPureFunctions(Module &Lifted, Session &S) {
  const HardenOptions &Options = S.Options;
  if (Options.Protect != Policy::Full || S.plain().relocatable() ||
      !Options.Include.empty() || !Options.Exclude.empty() ||
      all_of(Lifted, isKernel) || !all_of(Lifted, [](const Function &F) {
        return F.hasFnAttribute(note::Scheme);
      }))
    return Error::success();
  const ptx::Module &Source = S.source();

  // Its name may stand only in headers, and in calls that can be repeated.
  StringMap<int> Unexplained;
  for (const Function &F : Lifted)
    Unexplained[F.getName()] =
        isKernel(F) || F.hasFnAttribute(ptx::VisibleAttribute);
  for (const auto [Word, Next] :
       zip(Source.Storage, drop_begin(Source.Storage)))
    if (const auto Found = Unexplained.find(Word.Text);
        Found != Unexplained.end() && !Next.is("("))
      ++Found->second;
  SmallPtrSet<const Function *, 8> Computing;
  for (Function &F : Lifted) {
    const Dataflow &Flow = S.get<DataflowAnalysis>(F);
    StringMap<unsigned> Mentions;
    for (const Dataflow::Node &N : Flow.Nodes)
      if (N.Op && !N.is(OpClass::Call) && !N.Op->Symbol.empty())
        ++Mentions[N.Op->Symbol];
    for (const auto [Index, N] : enumerate(Flow.Nodes))
      if (const Function *Callee = calleeOf(N))
        Unexplained[Callee->getName()] -= canBeRepeated(Flow, Index, Mentions);
    if (all_of(Flow.Nodes,
               [&](const auto &N) {
                 return onlyComputes(N, Options.AnyLoadMayRace);
               }) &&
        alwaysReturnsValue(F, Flow) && !mayFoldApproximation(Flow))
      Computing.insert(&F);
  }
  const auto Qualifies = [&](const Function *F) {
    return Computing.contains(F) && !Unexplained.lookup(F->getName());
  };
  for (Function &F : Lifted)
    if (all_of(S.calls().at(&F).Functions, Qualifies))
      F.addFnAttr(note::CalledTwice);
  return Error::success();
}

} // namespace sdc
