#include "passes/schemes/Versions.h"

#include "passes/analysis/Calls.h"
#include "ptx/InstructionBuilder.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace sdc {

/// The scope and the unqualified name; both empty unless Name is mangled.
static std::pair<std::string, std::string> partsOf(const std::string &Name) {
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Name.c_str()) || !Demangler.isFunction())
    return {};
  const auto Take = [](char *Text) {
    const std::unique_ptr<char, decltype(&std::free)> Owned(Text, std::free);
    return std::string(Text ? Text : "");
  };
  return {Take(Demangler.getFunctionDeclContextName(nullptr, nullptr)),
          Take(Demangler.getFunctionBaseName(nullptr, nullptr))};
}

std::string versionName(StringRef Name, StringRef Tag) {
  const auto Parts = partsOf(Name.str());
  const std::string Spelt = utostr(Parts.second.size()) + Parts.second;
  // A scope may have the same name.
  for (size_t At = 0;
       !Parts.second.empty() && (At = Name.find(Spelt, At)) != StringRef::npos;
       ++At) {
    const size_t End = At + Spelt.size();
    std::string Tagged = (Name.take_front(End) + "B" + Twine(Tag.size()) + Tag +
                          Name.drop_front(End))
                             .str();
    if (partsOf(Tagged) == Parts)
      return Tagged;
  }
  return (Name + "_" + Tag).str();
}

SmallVector<Function *> addVersions(ArrayRef<Function *> Functions,
                                    StringRef Tag) {
  DenseMap<const Function *, Function *> CopyOf;
  SmallVector<Function *> Copies;
  for (Function *F : Functions) {
    ValueToValueMapTy Values;
    Function *Copy = CopyOf[F] = Copies.emplace_back(CloneFunction(F, Values));
    Copy->setName(versionName(ptx::sourceNameOf(*F), Tag));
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

} // namespace sdc
