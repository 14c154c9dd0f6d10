#include "ptx/SourceLines.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace sdc::ptx {

SourceLines::SourceLines(const Module &Source) {
  for (Tokens Rest = Source.Storage; Rest.size() > 2; Rest = Rest.drop_front())
    if (Rest[0].is(".file"))
      Files[Rest[1].Text] = valueOfString(Rest[2].Text);
}

std::vector<Origin> SourceLines::of(const Function &F) const {
  std::vector<Origin> Origins;
  Origin Current;
  for (const Statement &S : F.Body) {
    if (S.Words.size() > 2 && S.Words.front().is(".loc")) {
      const auto File = Files.find(S.Words[1].Text);
      if (File == Files.end() ||
          S.Words[2].Text.getAsInteger(0, Current.Inner.Line))
        Current.Inner = {};
      else
        Current.Inner.File = File->second;
      if (none_of(S.Words, [](const Token &T) { return T.is("inlined_at"); }))
        Current.Outer = Current.Inner;
    }
    Current.Instruction = &S;
    if (S.Kind == Statement::Instruction)
      Origins.push_back(Current);
  }
  return Origins;
}

} // namespace sdc::ptx
