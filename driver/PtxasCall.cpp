#include "driver/PtxasCall.h"

#include "driver/Words.h"

#include "llvm/Support/Path.h"

using namespace llvm;

namespace sdc::driver {

Expected<PtxasSettings> readPtxasSettings(ArrayRef<std::string> Arguments) {
  SDC_TRY(Given, withPresetFlags(Arguments));

  // Triton has whole warps load a value that one of them then overwrites, and
  // Inductor passes one tensor as both input and output.
  std::vector<std::string> Words = {"--sdc-races=any"};
  std::string Ptxas;
  for (StringRef Word : Given) {
    if (Word.consume_front("--sdc-ptxas="))
      Ptxas = Word.str();
    else
      Words.push_back(Word.str());
  }
  SDC_TRY(Line, parseCommandLine(Words));
  if (!Line.Nvcc.empty())
    return fail("no nvcc is run here; --sdc-ptxas names the real ptxas");
  return PtxasSettings{std::move(Line), Ptxas};
}

Expected<PtxasCall> parsePtxasCall(ArrayRef<std::string> Words) {
  PtxasCall Call;
  for (size_t At = 0; At < Words.size(); ++At) {
    const StringRef Word = Words[At], Name = optionName(Word);
    if (is_contained({"optf", "options-file", "ias", "input-as-string"}, Name))
      return fail(Word.split('=').first +
                  " is not supported: name the PTX file on the command line");
    std::string *Field = is_contained({"o", "output-file"}, Name) ? &Call.Output
                         : is_contained({"arch", "gpu-name"}, Name)
                             ? &Call.Architecture
                             : nullptr;
    // No other flag's value is a path, so a word like this is an input.
    const bool IsInput =
        Word == "-" || (Name.empty() && (Word.contains('/') ||
                                         sys::path::extension(Word) == ".ptx" ||
                                         sys::path::extension(Word) == ".s"));
    if (Field && Word.contains('='))
      *Field = Word.split('=').second.str();
    else if (Field && ++At < Words.size())
      *Field = Words[At];
    else if (Field)
      return fail(Word + " needs a value");
    else if (!IsInput)
      Call.Flags.push_back(Word.str());
    else if (Call.Input.empty())
      Call.Input = Word == "-" ? "/dev/stdin" : Word.str();
    else
      return fail("one PTX file at a time: " + Call.Input + " and " + Word);
  }
  if (Call.Input.empty())
    return fail("no input: its name must end in .ptx or .s, or hold a slash");
  return Call;
}

std::string sourceOf(StringRef Ptx, StringRef Input) {
  const StringRef Line = Ptx.split("\t.file\t1 ").second.split('\n').first;
  if (const StringRef Named = Line.split('"').second.split('"').first;
      !Named.empty())
    return Named.str();
  // clang calls it SOURCE-sm_90-RANDOM.s.
  return sys::path::filename(Input).rsplit("-sm_").first.str();
}

} // namespace sdc::driver
