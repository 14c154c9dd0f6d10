#include "ptx/Opcodes.h"

#include "llvm/ADT/StringMap.h"

using namespace llvm;

namespace sdc::ptx {

using enum OpClass;
static constexpr uint16_t Pure = Defines | Repeatable;

static constexpr Opcode Table[] = {
    {"mov", Move, Pure, 0.1F},
    {"cvta", Move, Pure, 0.1F},
    {"mapa", Move, Pure, 2},
    {"getctarank", Other, Pure, 2},
    {"isspacep", Compare, Pure | Masks, 1},
    {"istypep", Compare, Pure | Masks, 1},
    {"add", Add, Pure, 1},
    {"sub", Add, Pure, 1},
    {"neg", Add, Pure, 0.3F},
    {"abs", Add, Pure, 0.5F},
    {"sad", Add, Pure, 1},
    {"copysign", Logic, Pure | Masks, 1},
    {"addc", Add, Defines, 1},
    {"subc", Add, Defines, 1},
    {"madc", MultiplyAdd, Defines, 1},
    {"mul", Multiply, Pure, 1},
    {"mul24", Multiply, Pure, 3},
    {"mad", MultiplyAdd, Pure, 1},
    {"mad24", MultiplyAdd, Pure, 3},
    {"fma", MultiplyAdd, Pure, 1},
    {"dp2a", MultiplyAdd, Pure, 1},
    {"dp4a", MultiplyAdd, Pure, 1},
    {"div", Divide, Pure, 10},
    {"rem", Divide, Pure | Masks, 16},
    {"rcp", Divide, Pure, 6},
    {"sqrt", Transcendental, Pure, 7},
    {"rsqrt", Transcendental, Pure, 3},
    {"sin", Transcendental, Pure, 2},
    {"cos", Transcendental, Pure, 2},
    {"lg2", Transcendental, Pure, 3},
    {"ex2", Transcendental, Pure, 2},
    {"tanh", Transcendental, Pure, 1},
    {"and", Logic, Pure | Masks, 0.8F},
    {"or", Logic, Pure | Masks, 0.6F},
    {"xor", Logic, Pure, 0.8F},
    {"not", Logic, Pure, 0.3F},
    {"cnot", Logic, Pure | Masks, 2},
    {"lop3", Logic, Pure, 1},
    {"popc", Logic, Pure | Masks, 1},
    {"clz", Logic, Pure | Masks, 2},
    {"bfind", Logic, Pure | Masks, 1},
    {"fns", Logic, Pure | Masks, 20},
    {"brev", Logic, Pure, 1},
    {"bfe", Shift, Pure | Masks, 2},
    {"bfi", Shift, Pure | Masks, 2},
    {"bmsk", Logic, Pure, 1},
    {"szext", Shift, Pure | Masks, 1},
    {"prmt", Shift, Pure | Masks, 1},
    {"shl", Shift, Pure, 0.7F},
    {"shr", Shift, Pure | Masks, 1},
    {"shf", Shift, Pure | Masks, 1},
    {"min", MinMax, Pure | Masks, 1},
    {"max", MinMax, Pure | Masks, 1},
    {"set", Compare, Pure | Masks, 2},
    {"setp", Compare, Pure | Masks, 1},
    {"testp", Compare, Pure | Masks, 1},
    {"selp", Select, Pure | Masks, 1},
    {"slct", Select, Pure | Masks, 2},
    {"cvt", Convert, Pure, 1},
    {"vadd", Add, Pure, 3},
    {"vsub", Add, Pure, 3},
    {"vabsdiff", Add, Pure, 3},
    {"vmin", MinMax, Pure | Masks, 3},
    {"vmax", MinMax, Pure | Masks, 3},
    {"vshl", Shift, Pure, 3},
    {"vshr", Shift, Pure | Masks, 3},
    {"vmad", MultiplyAdd, Pure, 3},
    {"vset", Compare, Pure | Masks, 3},
    {"vadd2", Add, Pure, 6},
    {"vsub2", Add, Pure, 6},
    {"vavrg2", Add, Pure, 6},
    {"vabsdiff2", Add, Pure, 6},
    {"vmin2", MinMax, Pure | Masks, 6},
    {"vmax2", MinMax, Pure | Masks, 6},
    {"vset2", Compare, Pure | Masks, 6},
    {"vadd4", Add, Pure, 10},
    {"vsub4", Add, Pure, 10},
    {"vavrg4", Add, Pure, 10},
    {"vabsdiff4", Add, Pure, 1},
    {"vmin4", MinMax, Pure | Masks, 10},
    {"vmax4", MinMax, Pure | Masks, 10},
    {"vset4", Compare, Pure | Masks, 10},
    {"ld", Load, Pure | ReadsMemory, 1},
    {"ldu", Load, Pure | ReadsMemory, 1},
    {"ldmatrix", Load, Pure | ReadsMemory | Collective, 1},
    {"wmma.load", Load, Pure | ReadsMemory | Collective, 4},
    {"tex", Texture, Pure, 1},
    {"tld4", Texture, Pure, 1},
    {"txq", Texture, Pure, 1},
    {"suq", Other, Defines, 1},
    {"suld", Load, Defines | ReadsMemory, 1},
    {"shfl", Exchange, Pure | Collective, 1},
    {"vote", Exchange, Pure | Collective | Masks, 1},
    {"match", Exchange, Pure | Collective | Masks, 1},
    {"redux", Exchange, Pure | Collective, 1},
    {"movmatrix", Exchange, Pure | Collective, 1},
    {"activemask", Exchange, Defines, 1},
    {"elect", Exchange, Defines, 1},
    {"mma", Tensor, Pure | Collective, 1},
    {"wmma.mma", Tensor, Pure | Collective, 2},
    {"wgmma", Tensor, Asynchronous, 1},
    {"tcgen05", Tensor, Asynchronous | WritesMemory, 1},
    {"atom", Atomic, Defines | ReadsMemory | WritesMemory, 1},
    {"red", Atomic, WritesMemory, 1},
    {"sured", Atomic, WritesMemory, 1},
    {"multimem", Atomic, Defines | ReadsMemory | WritesMemory, 1},
    {"st", Store, WritesMemory, 1},
    {"stmatrix", Store, WritesMemory, 1},
    {"wmma.store", Store, WritesMemory, 4},
    {"sust", Store, WritesMemory, 1},
    {"cp", Store, WritesMemory, 1},
    {"tensormap", Store, WritesMemory, 1},
    {"discard", Store, WritesMemory, 1},
    {"bar", Barrier, 0, 1},
    {"barrier", Barrier, 0, 1},
    {"mbarrier", Barrier, Defines, 1},
    {"membar", Other, 0, 1},
    {"fence", Other, 0, 1},
    {"griddepcontrol", Other, 0, 1},
    {"clusterlaunchcontrol", Other, Defines | WritesMemory, 1},
    {"prefetch", Other, 0, 1},
    {"prefetchu", Other, 0, 1},
    {"applypriority", Other, 0, 1},
    {"createpolicy", Other, Defines, 1},
    {"alloca", Other, Defines, 1},
    {"stacksave", Other, Defines, 1},
    {"stackrestore", Other, 0, 1},
    {"nanosleep", Other, 0, 1},
    {"pmevent", Other, 0, 1},
    {"setmaxnreg", Other, 0, 1},
    {"brkpt", Other, 0, 1},
    {"call", Call, Defines, 1},
    {"bra", Control, 0, 1},
    {"brx", Control, 0, 1},
    {"ret", Control, 0, 1},
    {"exit", Control, 0, 1},
    {"trap", Control, 0, 1},
};

static constexpr Opcode UnknownOpcode{"", Unknown, ReadsMemory | WritesMemory,
                                      1};
static constexpr Opcode BarrierReduction{"bar", Barrier, Defines, 1};

const Opcode &opcodeOf(const Instruction &I) {
  static const StringMap<const Opcode *> ByName = [] {
    StringMap<const Opcode *> Map;
    for (const Opcode &Row : Table)
      Map[Row.Name] = &Row;
    return Map;
  }();
  const Opcode *Row = nullptr;
  if (!I.Modifiers.empty())
    Row = ByName.lookup((I.Name + I.Modifiers.front().Text).str());
  if (!Row)
    Row = ByName.lookup(I.Name);
  if (!Row)
    return UnknownOpcode;
  return Row->Class == Barrier && I.has(".red") ? BarrierReduction : *Row;
}

SpecialKind specialKindOf(StringRef Name) {
  static constexpr std::pair<StringRef, SpecialKind> Prefixes[] = {
      {"%tid", SpecialKind::PerThread},
      {"%laneid", SpecialKind::PerThread},
      {"%lanemask_", SpecialKind::PerThread},
      {"%ntid", SpecialKind::Uniform},
      {"%ctaid", SpecialKind::Uniform},
      {"%nctaid", SpecialKind::Uniform},
      {"%nwarpid", SpecialKind::Uniform},
      {"%nsmid", SpecialKind::Uniform},
      {"%gridid", SpecialKind::Uniform},
      {"%cluster", SpecialKind::Uniform},
      {"%nclusterid", SpecialKind::Uniform},
      {"%is_explicit_cluster", SpecialKind::Uniform},
      {"%envreg", SpecialKind::Uniform},
      {"%total_smem_size", SpecialKind::Uniform},
      {"%aggr_smem_size", SpecialKind::Uniform},
      {"%dynamic_smem_size", SpecialKind::Uniform},
      {"%reserved_smem_offset", SpecialKind::Uniform},
      {"%warpid", SpecialKind::Volatile},
      {"%smid", SpecialKind::Volatile},
      {"%clock", SpecialKind::Volatile},
      {"%globaltimer", SpecialKind::Volatile},
      {"%pm", SpecialKind::Volatile},
      {"%current_graph_exec", SpecialKind::Volatile},
  };
  for (const auto &[Prefix, Kind] : Prefixes)
    if (Name.starts_with(Prefix))
      return Kind;
  return SpecialKind::NotSpecial;
}

} // namespace sdc::ptx
