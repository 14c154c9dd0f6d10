#include "passes/schemes/twin/Eligibility.h"

#include "passes/analysis/Memory.h"
#include "passes/schemes/twin/PureCalls.h"

#include "llvm/ADT/StringSet.h"

using namespace llvm;
using sdc::ptx::OpClass;

namespace sdc {

static constexpr StringLiteral ForbiddenMetadata = "sdc.no_twin";

void forbidTwin(Instruction &I, StringRef Reason) {
  LLVMContext &Context = I.getContext();
  I.setMetadata(ForbiddenMetadata,
                MDNode::get(Context, MDString::get(Context, Reason)));
}

std::optional<unsigned> carrierOf(const Dataflow &Flow,
                                  const Dataflow::Node &N) {
  if (N.is(OpClass::Load))
    return std::nullopt;
  // The innermost input is the likeliest to lie on N's own chain.
  const auto Rank = [&](unsigned Index) {
    const Dataflow::Node &Input = Flow.Nodes[Index];
    return std::tuple(!Input.IsConstant, Input.LoopDepth, Index);
  };
  std::optional<unsigned> Best;
  for (const Dataflow::Edge &Input : N.Inputs)
    if (Input.Role != ptx::Role::Handle &&
        (!Best || Rank(Input.Node) > Rank(*Best)))
      Best = Input.Node;
  return Best;
}

/// `[base]` or `[base+offset]`, with a register or a variable as the base.
static bool hasPlainAddress(const ptx::Operation &Op) {
  const ptx::Tokens *Address = Op.address();
  if (!Address || !Address->front().is("["))
    return false;
  // `mov` gives a variable's address in its own space, not the generic one.
  const ptx::Token &Base = (*Address)[1];
  return Op.argumentOf(Base) ||
         (Base.isIdentifier() && Op.Memory != ptx::Space::Generic);
}

static StringRef obstacleOf(const Function &F, const Dataflow &Flow,
                            const Dataflow::Node &N, bool MayRace,
                            const TwinRules &Rules) {
  if (N.isPhi())
    return "";
  if (!N.Op || (!N.Op->Results && N.Op->Class != OpClass::Unknown))
    return "writes no register";
  const ptx::Operation &Op = *N.Op;
  if (!Op.NotRepeatable.empty())
    return Op.NotRepeatable;
  if (N.IsConstant)
    return "constant";
  if (const MDNode *Reason = N.I->getMetadata(ForbiddenMetadata))
    return cast<MDString>(Reason->getOperand(0))->getString();
  if (Op.Class == OpClass::Texture && MayRace)
    return "texture read that may race";
  if (Op.Class == OpClass::Load) {
    if (Op.Memory == ptx::Space::Param && !readsKernelParameter(F, Op))
      return "argument or result of a call";
    if (MayRace && N.has(ptx::Collective))
      return "warp-wide load that may race";
    return hasPlainAddress(Op) ? "" : "unusual address";
  }
  if (Op.Class == OpClass::SpecialRegister && Rules.CannotCall)
    return "a second read needs a call";
  if (Op.Class == OpClass::SpecialRegister)
    return N.I->getType()->isIntegerTy(32) && Op.Roles.empty()
               ? ""
               : "special register of unusual width";
  return carrierOf(Flow, N) ? "" : "no register operand";
}

std::vector<Eligibility> eligibilityOf(Function &F,
                                       FunctionAnalysisManager &Analyses,
                                       const TwinRules &Rules) {
  const Dataflow &Flow = Analyses.getResult<DataflowAnalysis>(F);
  std::vector<Eligibility> Result;
  for (const auto [N, Touched] :
       zip(Flow.Nodes, Analyses.getResult<MemoryAnalysis>(F))) {
    const bool MayRace = Rules.AnyLoadMayRace
                             ? Touched.IsShareable || N.is(OpClass::Texture)
                             : Touched.MayRace;
    Result.push_back({obstacleOf(F, Flow, N, MayRace, Rules), MayRace});
  }
  // Lanes may meet at different exchanges, so all must run equally many.
  StringSet<> Single;
  for (const auto [N, Verdict] : zip(Flow.Nodes, Result))
    if (N.is(OpClass::Exchange) && !Verdict.Obstacle.empty())
      Single.insert(N.Op->Syntax.mnemonic());
  for (const auto [N, Verdict] : zip(Flow.Nodes, Result))
    if (N.is(OpClass::Exchange) && Verdict.Obstacle.empty() &&
        Single.contains(N.Op->Syntax.mnemonic()))
      Verdict.Obstacle = "may meet an exchange that has no twin";
  for (unsigned Index = 0; Index < Result.size(); ++Index)
    if (const auto Call = repeatedCallAt(Flow, Index))
      for (const unsigned Fetch : Call->Results)
        Result[Fetch] = {};
  return Result;
}

} // namespace sdc
