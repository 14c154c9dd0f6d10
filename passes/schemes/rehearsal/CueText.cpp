#include "passes/schemes/rehearsal/CueText.h"

#include "runtime/Mailbox.h"
#include "runtime/Score.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;

namespace sdc {

namespace host = sdcopt_runtime_v2;

static_assert(sizeof(host::Score) == 16 && offsetof(host::Score, Seat) == 12);

std::string cueDeclaration() {
  return ".param .align 8 .b8 __sdcopt_cue[" + utostr(sizeof(host::Cue)) + "]";
}

#define SDC_AS(Name, Field)                                                    \
  {"cue." #Name, "__sdcopt_cue+" + utostr(offsetof(host::Cue, Field))}
#define SDC_FIELD(Name) SDC_AS(Name, Name)
#define SDC_CONSTANT(Name) {#Name, utostr(host::Name)}
#define SDC_IN_BOX(Name)                                                       \
  {"box." #Name, "%box+" + utostr(offsetof(sdcopt_runtime_v1::Mailbox, Name))}

std::string withCue(const Twine &Ptx) {
  // clang-format off
  static const StringMap<std::string> Meanings = {
      SDC_FIELD(Scores), SDC_FIELD(Name), SDC_FIELD(Box), SDC_FIELD(Doubt),
      SDC_FIELD(Blocks), SDC_FIELD(Flags), SDC_FIELD(Overlap), SDC_FIELD(Zero),
      SDC_FIELD(Own), SDC_FIELD(Which), SDC_FIELD(Enters), SDC_FIELD(Shift),
      SDC_FIELD(Acts), SDC_FIELD(IfActing), SDC_FIELD(IfDry),
      SDC_AS(GridX, Grid[0]), SDC_AS(GridY, Grid[1]), SDC_AS(GridZ, Grid[2]),
      SDC_AS(OriginX, Origin), SDC_AS(OriginY, First[1]), SDC_AS(OriginZ, First[2]),
      SDC_AS(FirstX, First[0]), SDC_AS(PartX, Part[0]), SDC_AS(PartY, Part[1]),
      SDC_CONSTANT(DryRun), SDC_CONSTANT(VoteRun), SDC_CONSTANT(RepairRun),
      SDC_CONSTANT(Always), SDC_CONSTANT(IfElsewhere),
      SDC_CONSTANT(Votes), SDC_CONSTANT(Repairs), SDC_CONSTANT(MayReadOwn),
      SDC_CONSTANT(FixedAddresses), SDC_CONSTANT(WasDisturbed),
      SDC_CONSTANT(NoThread), SDC_CONSTANT(WasRepaired), SDC_CONSTANT(NoEvidence),
      SDC_CONSTANT(ByVote), SDC_CONSTANT(ByOtherBlocks),
      SDC_IN_BOX(Repaired), SDC_IN_BOX(Culprit)};
  // clang-format on
  const auto IsInName = [](char C) {
    return isAlnum(C) || StringRef("._%$").contains(C);
  };
  const std::string Text = Ptx.str();
  std::string Spelt;
  for (StringRef Rest = Text; !Rest.empty();) {
    const StringRef Piece = IsInName(Rest.front()) ? Rest.take_while(IsInName)
                                                   : Rest.take_until(IsInName);
    const auto Found = Meanings.find(Piece);
    Spelt += Found == Meanings.end() ? Piece : StringRef(Found->second);
    Rest = Rest.drop_front(Piece.size());
  }
  return Spelt;
}

} // namespace sdc
