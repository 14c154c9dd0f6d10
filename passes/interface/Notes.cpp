#include "passes/interface/Notes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Metadata.h"

using namespace llvm;

namespace sdc {

static constexpr StringLiteral WarningMetadata[] = {
    "sdc.rounding", "sdc.shortfall", "sdc.warning"};

StringRef textOf(const Function &F, StringRef Note) {
  return F.getFnAttribute(Note).getValueAsString();
}

unsigned numberOf(const Function &F, StringRef Note) {
  return F.getFnAttributeAsParsedInteger(Note);
}

void setNumber(Function &F, StringRef Note, unsigned Number) {
  F.addFnAttr(Note, utostr(Number));
}

void warn(Function &F, Warning::KindType Kind, const Twine &Text) {
  LLVMContext &Context = F.getContext();
  F.addMetadata(WarningMetadata[Kind],
                *MDNode::get(Context, MDString::get(Context, Text.str())));
}

std::vector<Warning> warningsOf(const Function &F) {
  std::vector<Warning> All;
  for (const auto Kind :
       {Warning::Rounding, Warning::Shortfall, Warning::Other}) {
    SmallVector<MDNode *> Nodes;
    F.getMetadata(WarningMetadata[Kind], Nodes);
    for (const MDNode *Node : Nodes)
      All.push_back(
          {Kind, cast<MDString>(Node->getOperand(0))->getString().str()});
  }
  return All;
}

} // namespace sdc
