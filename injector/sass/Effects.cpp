#include "injector/sass/Effects.h"

#include "injector/Control.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

#include <bit>

using namespace llvm;

namespace sdc::sass {
namespace {

/// Where an instruction's results stand among its operands.
enum class Shape : uint8_t {
  None,
  /// A register, with any predicates just before and after it.
  Usual,
  TwoPredicates,
  Vote,
  Texture,
  PredicateMask
};

struct Family {
  StringRef Names;
  Shape Results;
  bool IsSlow = false;
  std::optional<Space> Memory = std::nullopt;
};

} // namespace

/// An opcode that is not here makes the injector decline its kernel.
static constexpr Family Families[] = {
    {"MOV SEL PRMT IADD3 IMAD IABS IDP IMNMX LEA LOP3 SHF SGXT BMSK VIADD "
     "VIADDMNMX VIMNMX VIMNMX3 VABSDIFF VABSDIFF4 FADD FMUL FFMA FSEL FSET "
     "FMNMX "
     "FSWZADD HADD2 HMUL2 HFMA2 HSET2 HMNMX2 VHMNMX F2FP F2IP I2FP I2I I2IP "
     "DADD "
     "DMUL DFMA HMMA IMMA CS2R P2R LEPC R2UR UMOV USEL UPRMT UIADD3 UIMAD ULEA "
     "ULOP3 USHF USGXT UBMSK UBREV UFLO UPOPC UP2UR UF2FP",
     Shape::Usual},
    {"MUFU F2F F2I I2F FRND FCHK POPC FLO BREV S2R S2UR SHFL MATCH REDUX MOVM "
     "DMMA BMMA B2R BMOV QSPC",
     Shape::Usual, true},
    {"ISETP FSETP DSETP HSETP2 PLOP3 UISETP UPLOP3", Shape::TwoPredicates},
    {"VOTE VOTEU", Shape::Vote},
    {"R2P", Shape::PredicateMask},
    {"LDG ATOMG", Shape::Usual, true, Space::Global},
    {"LDS LDSM ATOMS", Shape::Usual, true, Space::Shared},
    {"LDL", Shape::Usual, true, Space::Local},
    {"LD ATOM", Shape::Usual, true, Space::Generic},
    {"LDC", Shape::Usual, true, Space::Constant},
    {"ULDC", Shape::Usual, false, Space::Constant},
    {"TEX TLD TLD4", Shape::Texture, true, Space::Texture},
    {"STG REDG RED LDGSTS", Shape::None, true, Space::Global},
    {"STS STSM", Shape::None, true, Space::Shared},
    {"STL", Shape::None, true, Space::Local},
    {"ST", Shape::None, true, Space::Generic},
    {"BRA BRX BSSY BSYNC BREAK CALL RET EXIT BPT NOP YIELD NANOSLEEP WARPSYNC "
     "ENDCOLLECTIVE BAR DEPBAR LDGDEPBAR MEMBAR FENCE ERRBAR CGAERRBAR CCTL "
     "PMTRIG PREEXIT ACQBULK WARPGROUP UCGABAR_ARV UCGABAR_WAIT",
     Shape::None},
};

static const Family *familyOf(StringRef Name) {
  static const StringMap<const Family *> ByName = [] {
    StringMap<const Family *> Map;
    for (const Family &F : Families)
      for (const StringRef Member : split(F.Names, ' '))
        Map[Member] = &F;
    return Map;
  }();
  return ByName.lookup(Name);
}

/// In the order of Destination::KindType.
static constexpr StringRef Prefixes[] = {"R", "P", "UR", "UP"};
static constexpr unsigned Sinks[] = {RZ.Number, PT.Number, URZ.Number,
                                     PT.Number};

std::string Destination::name() const {
  return Prefixes[Kind].str() + utostr(Number);
}

static std::optional<Destination> parseRegister(StringRef Operand) {
  for (const auto [Kind, Prefix] : enumerate(Prefixes))
    if (const auto Number = registerNumber(Operand, Prefix))
      return Destination{static_cast<Destination::KindType>(Kind), *Number};
  return std::nullopt;
}

static unsigned accessBytes(const Instruction &I) {
  if (I.Name == "LDSM" || I.Name == "STSM" || I.has("128") || I.has("F32x4") ||
      I.has("F16x8"))
    return 16;
  if (I.has("64") || I.has("S64") || I.has("U64") || I.has("F64") ||
      I.has("F32x2") || I.has("F16x4"))
    return 8;
  if (I.has("U16") || I.has("S16"))
    return 2;
  return I.has("U8") || I.has("S8") ? 1 : 4;
}

/// How many consecutive registers the result takes.
static unsigned resultWords(const Instruction &I, const Family &F) {
  const StringRef Name = I.Name;
  if (Name == "LDSM")
    return I.has("4") ? 4 : I.has("2") ? 2 : 1;
  if (F.Memory)
    return I.has("SPIN") ? 1 : std::max(accessBytes(I) / 4, 1U);
  if (Name == "HMMA")
    return I.has("F32") ? 4 : 2;
  if (Name == "IMMA" || Name == "BMMA")
    return StringRef(I.Modifiers.front()).starts_with("88") ? 2 : 4;
  if (Name == "DMMA")
    return StringRef(I.Modifiers.front()).starts_with("16") ? 8 : 4;
  const bool IsPair = is_contained({"DADD", "DMUL", "DFMA", "LEPC"}, Name) ||
                      I.has("WIDE") || (Name == "CS2R" && !I.has("32")) ||
                      ((Name == "I2F" || Name == "FRND") && I.has("F64")) ||
                      (Name == "F2I" && (I.has("S64") || I.has("U64"))) ||
                      (Name == "F2F" && StringRef(I.Text).contains(".F64.F"));
  return IsPair ? 2 : 1;
}

static uint64_t lastNumber(const Instruction &I, uint64_t Default) {
  StringRef Last = I.Operands.back();
  uint64_t Value = 0;
  return Last.consume_front("0x") && !Last.getAsInteger(16, Value) ? Value
                                                                   : Default;
}

static std::vector<Destination> destinationsOf(const Instruction &I,
                                               const Family &F) {
  std::vector<Destination> Found;
  const auto Add = [&](Destination D, unsigned Words) {
    for (unsigned Step = 0; Step < Words && D.Number != Sinks[D.Kind]; ++Step)
      Found.push_back({D.Kind, D.Number + Step});
  };
  if (F.Results == Shape::PredicateMask) {
    for (unsigned Bit = 0; Bit < PT.Number; ++Bit)
      Add({Destination::Predicate, Bit}, lastNumber(I, 0x7f) >> Bit & 1);
    return Found;
  }
  size_t Considered = F.Results == Shape::None ? 0 : I.Operands.size();
  if (F.Results == Shape::Vote || I.Name == "FCHK")
    Considered = I.Name == "FCHK" ? 1 : Considered - 1;
  if (F.Results == Shape::TwoPredicates)
    Considered = 2;
  unsigned Registers = 0;
  for (const std::string &Operand :
       ArrayRef(I.Operands).take_front(Considered)) {
    const std::optional<Destination> D = parseRegister(Operand);
    if (!D)
      break;
    if (D->isPredicate()) {
      Add(*D, 1);
    } else if (F.Results == Shape::Texture && Registers < 2) {
      // The second operand takes the first two channels, and the first the
      // rest.
      const int Channels = std::popcount(lastNumber(I, 0xf));
      const int Words = I.has("F16") ? (Channels + 1) / 2 : Channels;
      const int Front = I.has("F16") ? 1 : 2;
      Add(*D,
          Registers++ ? std::min(Words, Front) : std::max(Words - Front, 0));
    } else if (Registers++ == 0) {
      Add(*D, resultWords(I, F));
    } else {
      break;
    }
  }
  return Found;
}

static void sharePicks(std::vector<Destination> &Destinations) {
  const auto BitsOf = [](const Destination &D) {
    return D.isPredicate() ? 1 : 32;
  };
  uint32_t Total = 0, Before = 0;
  for (const Destination &D : Destinations)
    Total += BitsOf(D);
  for (Destination &D : Destinations) {
    D.FirstPick = Before * PickRange / Total;
    Before += BitsOf(D);
    D.Picks = Before * PickRange / Total - D.FirstPick;
  }
}

/// `desc[UR4][R2.64+0x10]`, `[R2+UR4+-0x8]` or `c[0x3][R0+0x4]`.
static std::optional<Access> parseAddress(StringRef Text, Space Where,
                                          unsigned Size) {
  Access A{.Where = Where, .Size = Size};
  const auto [Prefix, Sum] = Text.rtrim(']').rsplit('[');
  if (StringRef Inner = Prefix.rtrim(']'); Inner.consume_front("desc[")) {
    A.Descriptor = {registerNumber(Inner, "UR").value_or(URZ.Number)};
  } else if (!Inner.empty() &&
             (!Inner.consume_front("c[") || Inner.getAsInteger(0, A.Bank))) {
    return std::nullopt;
  }
  for (const StringRef Term : split(Sum, '+')) {
    const StringRef Suffix = Term.split('.').second;
    if (const auto Number = registerNumber(Term, "R");
        Number && is_contained({"", "64", "U32"}, Suffix)) {
      A.Base = {*Number};
      A.BaseIsPair = (Where == Space::Global || Where == Space::Generic) &&
                     Suffix != "U32" && *Number != RZ.Number;
    } else if (const auto Uniform = registerNumber(Term, "UR")) {
      A.Uniform = {*Uniform};
    } else if (Term.getAsInteger(0, A.Offset)) {
      return std::nullopt;
    }
  }
  return A;
}

static std::optional<std::vector<Access>> accessesOf(const Instruction &I,
                                                     const Family &F) {
  std::vector<Access> Found;
  for (const StringRef Operand : I.Operands) {
    if (F.Memory == Space::Texture)
      if (const auto Handle = registerNumber(Operand, "UR"))
        return {{{.Where = Space::Texture, .Uniform = {*Handle}}}};
    // That one only asks which memory an address lies in.
    if (!Operand.contains('[') || I.Name == "QSPC")
      continue;
    if (!F.Memory)
      return std::nullopt;
    // An asynchronous copy names its shared destination first.
    const bool IsCopyTarget = I.Name == "LDGSTS" && Found.empty();
    auto A = parseAddress(Operand, IsCopyTarget ? Space::Shared : *F.Memory,
                          accessBytes(I));
    if (!A || I.has("ZFILL"))
      return std::nullopt;
    A->IsAtomic = StringRef(I.Name).starts_with("ATOM") ||
                  StringRef(I.Name).starts_with("RED");
    A->Writes = A->IsAtomic || StringRef(I.Name).starts_with("ST");
    if (I.Name == "LDGSTS" && !IsCopyTarget) {
      StringRef Last = I.Operands.back();
      const bool Negated = Last.consume_front("!");
      if (const auto Number = registerNumber(Last, "P"))
        A->Only = {*Number, Negated};
    }
    if (A->Where != Space::Constant || A->Base.Number != RZ.Number ||
        A->Uniform.Number != URZ.Number)
      Found.push_back(*A);
  }
  if (F.Memory == Space::Texture)
    return std::nullopt;
  return Found;
}

bool isWarpgroupProduct(const Instruction &I) {
  return StringRef(I.Name).ends_with("GMMA");
}

Meeting meetingIn(const Listing &Instructions) {
  Meeting Found = Meeting::None;
  for (const Instruction &I : Instructions) {
    const bool Reduces = I.Name == "RED" || I.Name == "REDG";
    if (!I.InHandler && (Reduces || I.Name == "ATOM" || I.Name == "ATOMG"))
      Found = std::max(Found,
                       Reduces && I.has("ADD") ? Meeting::Sums : Meeting::Any);
  }
  return Found;
}

static bool awaitsWarpgroup(const Instruction &I) {
  return I.Name == "WARPGROUP" && I.has("DEPBAR") && !lastNumber(I, 1);
}

/// As of `HGMMA.64x128x16.F32 R24, ...`, which its 128 threads share.
static std::vector<Destination> accumulatorsOf(const Instruction &I) {
  unsigned Columns = 0;
  StringRef(I.Modifiers.front()).split('x').second.consumeInteger(10, Columns);
  std::vector<Destination> Found;
  if (const auto First = parseRegister(I.Operands.front()))
    for (unsigned Step = 0; Step < Columns / (I.has("F16") ? 4 : 2); ++Step)
      Found.push_back({First->Kind, First->Number + Step});
  sharePicks(Found);
  return Found;
}

std::optional<Unit> unitOf(const Instruction &I) {
  const auto IsAmong = [&](StringRef Names) {
    return is_contained(split(Names, ' '), I.Name);
  };
  if (IsAmong("FADD FMUL FFMA"))
    return Unit::Single;
  if (IsAmong("DADD DMUL DFMA"))
    return Unit::Double;
  if (IsAmong("HMMA IMMA DMMA BMMA") || awaitsWarpgroup(I))
    return Unit::Tensor;
  if (IsAmong("IADD3 IMAD VIADD LEA LOP3 SHF IABS IDP") && !I.has("MOV"))
    return Unit::Integer;
  return std::nullopt;
}

void keepTargetOf(Unit In, const Instruction &I, Effects &Does) {
  Does.IsUntargetable = false;
  erase_if(Does.Destinations, [&](const Destination &D) {
    return D.Kind != Destination::Register || unitOf(I) != In;
  });
  if (!Does.Destinations.empty())
    Does.Destinations = {Does.Destinations.back()};
  sharePicks(Does.Destinations);
}

Expected<std::vector<Effects>> effectsOf(const Listing &Instructions) {
  const bool HasProducts = any_of(Instructions, isWarpgroupProduct);
  std::vector<Effects> All;
  std::vector<Destination> Accumulators;
  for (const Instruction &I : Instructions) {
    Effects &Does = All.emplace_back();
    if (isWarpgroupProduct(I))
      Accumulators = accumulatorsOf(I);
    else if (!I.InHandler)
      SDC_CHECK(effectsOf(I).moveInto(Does));
    if (awaitsWarpgroup(I))
      Does.Destinations = std::exchange(Accumulators, {});
    if (HasProducts && !Does.Destinations.empty() &&
        unitOf(I).value_or(Unit::Integer) == Unit::Integer) {
      Does.Destinations.clear();
      Does.IsUntargetable = true;
    }
  }
  return All;
}

Expected<Effects> effectsOf(const Instruction &I) {
  const Family *F = familyOf(I.Name);
  auto Accesses = F ? accessesOf(I, *F) : std::nullopt;
  if (!Accesses || (F->Results != Shape::None && I.Operands.empty()))
    return fail("cannot guard `" + I.Text + "`");
  Effects Result{destinationsOf(I, *F), std::move(*Accesses), F->IsSlow};
  // A corrupt convergence barrier stalls its warp where no count can see it.
  if (I.Name == "BMOV" && !Result.Destinations.empty()) {
    Result.Destinations.clear();
    Result.IsUntargetable = true;
  }
  sharePicks(Result.Destinations);
  return Result;
}

} // namespace sdc::sass
