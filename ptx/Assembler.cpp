#include "ptx/Assembler.h"

#include "ptx/Cubin.h"
#include "support/Files.h"
#include "support/Process.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace sdc::ptx {

bool Assembler::has(std::initializer_list<StringRef> Names) const {
  return any_of(Flags, [&](StringRef Flag) {
    return Flag.starts_with("-") && is_contained(Names, Flag.ltrim('-'));
  });
}

bool Assembler::relocatable() const {
  return has({"c", "compile-only", "ewp", "extensible-whole-program"});
}

unsigned Assembler::registerLimit() const {
  unsigned Limit = 0;
  for (size_t I = 0; I < Flags.size(); ++I) {
    auto [Name, Value] = StringRef(Flags[I]).ltrim('-').split('=');
    if (Name != "maxrregcount")
      continue;
    if (Value.empty() && I + 1 < Flags.size())
      Value = Flags[I + 1];
    if (Value.getAsInteger(10, Limit))
      Limit = 0;
  }
  return Limit;
}

namespace {

/// The module with each instruction on a line of its own, since ptxas maps
/// machine code to lines and inline assembly puts many on one.
struct SpreadOut {
  std::string Text;
  /// For each of its lines, from 1: the line in the source.
  std::vector<unsigned> SourceLine{0, 1};
  DenseMap<unsigned, std::pair<StringRef, unsigned>> InstructionOnLine;

  explicit SpreadOut(const Module &Source) {
    const char *Copied = Source.Text.begin();
    const auto CopyUpTo = [&](const char *End) {
      for (; Copied != End; ++Copied) {
        Text += *Copied;
        if (*Copied == '\n')
          SourceLine.push_back(SourceLine.back() + 1);
      }
    };
    for (const Function &F : Source.Functions) {
      unsigned Index = 0;
      for (const Statement &S : F.Body) {
        if (S.Kind != Statement::Instruction)
          continue;
        CopyUpTo(S.Words.front().Text.begin());
        Text += '\n';
        SourceLine.push_back(SourceLine.back());
        InstructionOnLine[SourceLine.size() - 1] = {F.Name, Index++};
      }
    }
    CopyUpTo(Source.Text.rtrim('\0').end());
  }

  /// Rewrites "ptxas PATH, line 7; error : cause" as "FILE:3: cause".
  std::string translate(StringRef Messages, StringRef Path,
                        StringRef File) const {
    SmallVector<std::string> Lines;
    for (StringRef Line : split(Messages.trim(), '\n')) {
      unsigned Number = 0;
      StringRef Rest = Line.split(Path).second;
      if (Rest.consume_front(", line ") && !Rest.consumeInteger(10, Number) &&
          Number < SourceLine.size())
        Lines.push_back((File + ":" + Twine(SourceLine[Number]) + ": ptxas" +
                         Rest.ltrim(';'))
                            .str());
      else if (!Line.starts_with("ptxas info"))
        Lines.push_back((File + ": " + Line).str());
    }
    return join(Lines, "\n");
  }
};

} // namespace

static void readResources(const Cubin &Binary, Assembled &Result) {
  for (const Cubin::Symbol &S : Binary.Symbols)
    if (const unsigned Count =
            Binary.valueOf(Cubin::Attribute::RegisterCount, S)) {
      Result.Registers[S.Name] = Count;
      Result.StackBytes[S.Name] =
          Binary.valueOf(Cubin::Attribute::MinStackSize, S);
    }
  if (const Cubin::Section *Constants = Binary.section(".nv.constant3"))
    Result.ConstantBytes = Constants->Size;
  for (StringRef Rest = Result.Messages;
       !(Rest = Rest.split("Function properties for ").second).empty();) {
    const auto [Name, Next] = Rest.split('\n');
    if (unsigned Bytes = 0; !Next.ltrim().consumeInteger(10, Bytes))
      Result.FrameBytes[Name] = std::max(Result.FrameBytes[Name], Bytes);
  }
}

static void readCode(const Cubin &Binary, const SpreadOut &Input,
                     Assembled &Result) {
  for (const LineRange &Range : readLineTable(Binary, PtxLineTable)) {
    const auto Found = Input.InstructionOnLine.find(Range.Line);
    if (Found == Input.InstructionOnLine.end())
      continue;
    Translation &Seen = Result.Code[Found->second.first][Found->second.second];
    for (StringRef Code =
             Binary.Sections[Range.Section].Data.slice(Range.Begin, Range.End);
         Code.size() >= MachineInstructionBytes;
         Code = Code.drop_front(MachineInstructionBytes))
      Seen.add(Code);
  }
}

Expected<Trial> tryAssembling(StringRef Text, const Assembler &How) {
  SDC_TRY(Scratch, ScratchFolder::create());
  Trial Result;
  Result.Path = Scratch.file("module.ptx");
  const std::string Out = Scratch.file("module.cubin");
  SDC_CHECK(writeFile(Result.Path, Text));

  Command Run{{How.Ptxas, "-arch=" + How.Architecture}};
  append_range(Run.Arguments, How.Flags);
  append_values(Run.Arguments, Result.Path, "-o", Out);
  SDC_TRY(Ran, capture(Run));
  Result.Messages = Ran.Errors;
  if (Ran.Status) {
    if (Ran.Errors.empty())
      Result.Messages = "ptxas ended with status " + itostr(Ran.Status);
    return Result;
  }
  SDC_CHECK(readFile(Out).moveInto(Result.Image));
  SDC_TRY(Binary, Cubin::read(Result.Image));
  readResources(Binary, Result);
  return Result;
}

Expected<Assembled> assemble(const Module &Source, const Assembler &How) {
  const SpreadOut Input(Source);
  Assembler WithLines = How;
  // ptxas warns of a repeated flag, and the user may have made warnings fatal.
  if (!How.has({"lineinfo", "generate-line-info", "g", "device-debug"}))
    WithLines.Flags.emplace_back("-lineinfo");
  SDC_TRY(Built, tryAssembling(Input.Text, WithLines));
  if (Built.Image.empty())
    return fail(Input.translate(Built.Messages, Built.Path, Source.File));
  SDC_TRY(Binary, Cubin::read(Built.Image));
  readCode(Binary, Input, Built);
  return static_cast<Assembled &&>(Built);
}

} // namespace sdc::ptx
