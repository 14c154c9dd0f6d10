#include "ptx/Opcodes.h"

#include "llvm/ADT/StringMap.h"

using namespace llvm;

namespace sdc::ptx {

using enum OpClass;
static constexpr uint16_t Pure = Defines | Repeatable;

static constexpr OpcodeInfo Table[] = {
#define SDC_OPCODE(Id, ...) {Opcode::Id, __VA_ARGS__},
#define SDC_VARIANT SDC_OPCODE
#include "ptx/Opcodes.def"
};

static constexpr OpcodeInfo UnknownOpcode{Opcode::Unknown, "", Unknown,
                                          ReadsMemory | WritesMemory, 1};
static constexpr OpcodeInfo BarrierReduction{Opcode::Bar, "bar", Barrier,
                                             Defines, 1};

StringRef spellingOf(Opcode Id) {
  return find_if(Table, [&](const OpcodeInfo &Row) { return Row.Id == Id; })
      ->Name;
}

const OpcodeInfo &opcodeOf(const Instruction &I) {
  static const StringMap<const OpcodeInfo *> ByName = [] {
    StringMap<const OpcodeInfo *> Map;
    for (const OpcodeInfo &Row : Table)
      Map[Row.Name] = &Row;
    return Map;
  }();
  const OpcodeInfo *Row = nullptr;
  if (!I.Modifiers.empty())
    Row = ByName.lookup((I.Name + I.Modifiers.front().Text).str());
  if (!Row)
    Row = ByName.lookup(I.Name);
  if (!Row)
    return UnknownOpcode;
  return Row->Class == Barrier && I.has(".red") ? BarrierReduction : *Row;
}

bool onlyComputes(OpClass Class) {
  return is_contained({Move, Add, Multiply, MultiplyAdd, Divide, Transcendental,
                       Logic, Shift, MinMax, Compare, Select, Convert},
                      Class);
}

bool isSelfContained(OpClass Class) {
  return onlyComputes(Class) || Class == SpecialRegister;
}

const SpecialInfo &specialOf(StringRef Name) {
  using enum Special;
  using enum SpecialKind;
  // The first match wins. A star stands for any ending.
  static constexpr SpecialInfo Table[] = {
      {"%tid", ThreadIndex, PerThread},
      {"%laneid", Lane, PerThread},
      {"%lanemask_*", Lane, PerThread},
      {"%ntid", Unremarkable, Uniform},
      {"%ctaid", BlockIndex, Uniform},
      {"%nctaid", BlockCount, Uniform},
      {"%nwarpid", Unremarkable, Uniform},
      {"%nsmid", Unremarkable, Uniform},
      {"%gridid", OfLaunch, Uniform},
      {"%clusterid", ClusterIndex, Uniform},
      {"%nclusterid", ClusterCount, Uniform},
      {"%cluster*", Unremarkable, Uniform},
      {"%is_explicit_cluster", Unremarkable, Uniform},
      {"%envreg1", GridWorkspace, Uniform},
      {"%envreg2", GridWorkspace, Uniform},
      {"%envreg*", OfLaunch, Uniform},
      {"%total_smem_size", Unremarkable, Uniform},
      {"%aggr_smem_size", Unremarkable, Uniform},
      {"%dynamic_smem_size", Unremarkable, Uniform},
      {"%reserved_smem_offset*", Unremarkable, Uniform},
      {"%warpid", Unremarkable, Volatile},
      {"%smid", Unremarkable, Volatile},
      {"%clock*", Unremarkable, Volatile},
      {"%globaltimer*", Unremarkable, Volatile},
      {"%pm*", Unremarkable, Volatile},
      {"%current_graph_exec", Unremarkable, Volatile},
      {"*", Unremarkable, NotSpecial},
  };
  return *find_if(Table, [&](const SpecialInfo &Row) {
    StringRef Pattern = Row.Name;
    return Pattern.consume_back("*") ? Name.starts_with(Pattern)
                                     : Name == Pattern;
  });
}

} // namespace sdc::ptx
