// A kernel whose faults are patched into its machine code.
#include "injector/Fingerprint.h"
#include "injector/agent/Target.h"
#include "injector/sass/CubinEditor.h"

using namespace llvm;

namespace sdc::agent {
namespace {

class SassTarget : public Target {
public:
  explicit SassTarget(ptx::Cubin Binary) : Binary(std::move(Binary)) {}

  Error open(const Launch &Call, const Job &Work) {
    Kernel = Binary.function(Call.Entry);
    SDC_TRY(Found, sass::instructionSetOf(Binary));
    Encoding = std::move(Found);
    SDC_TRY(Code,
            sass::disassemble(Binary, *Kernel, Work.Nvdisasm, Work.Scratch));
    Instructions = std::move(Code);
    HasAtomics = sass::hasAtomics(Instructions);
    BlocksMeet = sass::meetingIn(Instructions);
    MakesCalls = any_of(Instructions, [](const sass::Instruction &I) {
      return I.Name == "CALL";
    });
    for (const sass::Instruction &I : Instructions)
      if (const std::optional<Unit> In = sass::unitOf(I))
        ++UnitUses[static_cast<size_t>(*In)];
    Fingerprint = fingerprint(Binary.Image);
    Ptx = ptx::embeddedPtx(Binary);
    StringRef(Ptx).split(PtxText, '\n');
    PtxLines = linesOf(ptx::PtxLineTable);
    SourceLines = linesOf(ptx::SourceLineTable);
    // All the machine code of one PTX instruction is in the share, or none.
    const Settings &Asked = Work.Known.Asked;
    for (const sass::Instruction &I : Instructions)
      if (const auto *Line = lineAt(PtxLines, I.Offset);
          !isSampled(Asked.Seed, Line ? Line->Line : I.Offset, Asked.Share))
        Spared.push_back(I.Offset);

    std::vector<std::string> Globals;
    for (const ptx::Cubin::Symbol &S : Binary.Symbols) {
      const StringRef Section = Binary.Sections[S.Section].Name;
      if (S.IsVariable && Section.starts_with(".nv.global"))
        Globals.push_back(S.Name.str());
      if (S.IsVariable && Section == ".nv.constant3")
        Constants.push_back(S.Name.str());
    }
    return findVariables(Call, Globals);
  }

  void describe(uint32_t Offset, const Fault &Planted,
                Trial &Row) const override {
    const sass::Instruction &I = Instructions[Offset / sass::Bytes];
    Row.Offset = Offset;
    Row.Sass = I.Text;
    for (const sass::Destination &D : cantFail(sass::effectsOf(I)).Destinations)
      if (Planted.Pick % PickRange - D.FirstPick < D.Picks) {
        Row.Destination = D.name();
        if (D.isPredicate())
          Row.Flip = Planted.PredicateFlip;
      }
    if (const auto *Line = lineAt(PtxLines, Offset);
        Line && Line->Line <= PtxText.size())
      setPtx(Row, Line->Line, PtxText[Line->Line - 1]);
    if (const auto *Line = lineAt(SourceLines, Offset))
      setSource(Row, Line->File, Line->Line);
  }

  std::string textAt(uint32_t Offset) const override {
    return Instructions[Offset / sass::Bytes].Text;
  }

private:
  Error prepare(const Launch &, const PatchRequest &Request,
                CUstream) override {
    if (Loaded && Request == LoadedFor)
      return Error::success();
    PatchRequest Sampled = Request;
    Sampled.Spared = Spared;
    SDC_TRY(Code,
            Encoding->addTrampolines(Binary, *Kernel, Instructions, Sampled));
    SDC_CHECK(loadImage(sass::rebuildCubin(Binary, *Kernel, Code, Variables)));
    LoadedFor = Request;
    return Error::success();
  }

  std::vector<ptx::LineRange> linesOf(StringRef Table) const {
    std::vector<ptx::LineRange> Lines = ptx::readLineTable(Binary, Table);
    erase_if(Lines,
             [&](const auto &Line) { return Line.Section != Kernel->Section; });
    sort(Lines, [](const auto &A, const auto &B) { return A.Begin < B.Begin; });
    return Lines;
  }

  static const ptx::LineRange *lineAt(ArrayRef<ptx::LineRange> Lines,
                                      uint32_t Offset) {
    const auto *Found =
        partition_point(Lines, [&](const auto &L) { return L.End <= Offset; });
    return Found != Lines.end() && Found->Begin <= Offset && Found->Line
               ? Found
               : nullptr;
  }

  const ptx::Cubin Binary;
  const ptx::Cubin::Symbol *Kernel = nullptr;
  std::unique_ptr<sass::InstructionSet> Encoding;
  sass::Listing Instructions;
  SmallVector<StringRef, 0> PtxText;
  std::vector<ptx::LineRange> PtxLines, SourceLines;
  std::vector<uint32_t> Spared;
  PatchRequest LoadedFor;
};

} // namespace

Expected<Targets> findInCubins(const Program &Watched, const Launch &Call,
                               const Job &Work) {
  Targets Found;
  for (const StringRef Image : Watched.Cubins) {
    if (!Image.contains(Call.Entry))
      continue;
    SDC_TRY(Binary, ptx::Cubin::read(Image));
    if (const auto *Kernel = Binary.function(Call.Entry);
        !Kernel || !Kernel->IsKernel)
      continue;
    auto New = std::make_unique<SassTarget>(std::move(Binary));
    SDC_CHECK(New->open(Call, Work));
    Found.push_back(std::move(New));
    // Every module has the same judge.
    if (Call.Entry == SDCOPT_COMPARE_SYMBOL)
      break;
  }
  if (Found.empty())
    return fail("its machine code was not seen");
  // Several modules may hold a template's instance, and load in any order.
  sort(Found, [](const auto &A, const auto &B) {
    return A->Fingerprint < B->Fingerprint;
  });
  return Found;
}

} // namespace sdc::agent
