#include "injector/ptx/Snippets.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using sdc::ptx::Space;

namespace sdc::planting {

/// Replaces each '#' in Text with the next of Values.
template <typename... Types>
static std::string expand(StringRef Text, const Types &...Values) {
  std::string Result;
  const auto Next = [&](const Twine &Value) {
    Result += (Text.split('#').first + Value).str();
    Text = Text.split('#').second;
  };
  (Next(Twine(Values)), ...);
  return Result + Text.str();
}

static std::string table(size_t Offset) {
  return expand("[#+#]", PtxTableSymbol, Offset);
}

std::string prologue(bool IsKernel, bool ClearsShared) {
  static_assert(offsetof(Fault, Thread) == 0 && offsetof(Fault, Pick) == 16);
  std::string Text = expand(
      R"(
.reg .b64 %fi_control, %fi_ranges, %fi_own, %fi_warp, %fi_number;
.reg .b32 %fi_range_count, %fi_shared, %fi_count, %fi_rounds, %fi_victim;
.reg .b32 %fi_limit, %fi_pick, %fi_keep, %fi_flip, %fi_predicate_flip;
.reg .pred %fi_never;
{
.reg .b32 %block, %thread, %threads, %a, %b; .reg .b64 %states; .reg .pred %p;
ld.global.u64 %fi_control, #; ld.global.u64 %states, #;
ld.global.u64 %fi_ranges, #; ld.global.u32 %fi_range_count, #;
ld.global.u32 %fi_shared, #; setp.eq.u32 %fi_never, %fi_range_count, 0;
mov.u32 %block, %ctaid.z; mov.u32 %a, %nctaid.y; mov.u32 %b, %ctaid.y;
mad.lo.u32 %block, %block, %a, %b; mov.u32 %a, %nctaid.x; mov.u32 %b, %ctaid.x;
mad.lo.u32 %block, %block, %a, %b;
mov.u32 %thread, %tid.z; mov.u32 %threads, %ntid.z;
mov.u32 %a, %ntid.y; mov.u32 %b, %tid.y;
mad.lo.u32 %thread, %thread, %a, %b; mul.lo.u32 %threads, %threads, %a;
mov.u32 %a, %ntid.x; mov.u32 %b, %tid.x;
mad.lo.u32 %thread, %thread, %a, %b; mul.lo.u32 %threads, %threads, %a;
mad.lo.u32 %block, %block, %threads, %thread;
mul.wide.u32 %fi_number, %block, #; add.u64 %fi_own, %states, %fi_number;
mov.u32 %a, %laneid; mad.wide.s32 %fi_warp, %a, -#, %fi_own;
ld.global.v4.u32 {%a, %fi_victim, %fi_limit, %b}, [%fi_control];
ld.global.v4.u32 {%fi_pick, %fi_keep, %fi_flip, %fi_predicate_flip}, [%fi_control+16];
setp.eq.u32 %p, %a, %block; selp.b32 %fi_victim, %fi_victim, 0, %p;
)",
      table(offsetof(PtxTable, Control)), table(offsetof(PtxTable, Threads)),
      table(offsetof(PtxTable, Ranges)), table(offsetof(PtxTable, RangeCount)),
      table(offsetof(PtxTable, SharedEnd)), sizeof(ThreadCounts),
      sizeof(ThreadCounts));
  if (!IsKernel)
    return Text + loadCounts() + "}\n";
  // grid.sync() counts in memory of the driver's, which the judge must reset.
  Text += expand(R"(mov.u32 %fi_count, 0; mov.u32 %fi_rounds, 0;
mov.u32 %a, %envreg2; mov.u32 %b, %envreg1; ld.global.u32 %block, #;
setp.ne.u32 %p, %block, 0; @%p st.global.v2.u32 [%fi_control+#], {%a, %b};
)",
                 table(offsetof(PtxTable, Cooperative)),
                 offsetof(Control, Workspace));
  // Else a store that goes astray would leave the last trial's right value.
  if (ClearsShared)
    Text += expand(R"(ld.global.u32 %a, #; add.u32 %a, %a, %thread;
CLEAR: setp.lt.u32 %p, %a, %fi_shared; @%p st.shared.u8 [%a], 0;
add.u32 %a, %a, %threads; @%p bra CLEAR;
barrier.sync 0;
)",
                   table(offsetof(PtxTable, SharedBegin)));
  return Text + "}\n";
}

std::string variableRegister(size_t Index) {
  return "%fi_variable_" + utostr(Index);
}

std::string loadVariable(size_t Index) {
  return expand(".reg .b64 #; ld.global.u64 #, #;\n", variableRegister(Index),
                variableRegister(Index), table(sizeof(PtxTable) + 8 * Index));
}

std::string saveCounts() {
  return "st.global.v2.u32 [%fi_own], {%fi_count, %fi_rounds};";
}

std::string loadCounts() {
  return "ld.global.v2.u32 {%fi_count, %fi_rounds}, [%fi_own];";
}

std::string reportCounts() {
  return expand(
      "{ .reg .b64 %to; .reg .pred %p; ld.global.u64 %to, [%fi_control+#]; "
      "setp.ne.u64 %p, %to, 0; add.u64 %to, %to, %fi_number; "
      "@%p st.global.v2.u32 [%to], {%fi_count, %fi_rounds}; }",
      offsetof(Control, Counts));
}

std::string open(const std::string &Guard) {
  return expand(
      "{ .reg .pred %runs, %bad, %hit, %fi_p, %fi_q; .reg .b16 %fi_h; "
      ".reg .b32 %fi_a, %fi_b; .reg .b64 %address, %length, %fi_x, "
      "%fi_y, %fi_z; "
      "# %runs, #; mov.pred %bad, 0; ",
      StringRef(Guard).starts_with("!") ? "not.pred" : "mov.pred",
      Guard.empty() ? "1" : StringRef(Guard).ltrim('!'));
}

static std::string record(uint32_t Events::*Event, unsigned Site,
                          StringRef When) {
  return expand("@# st.global.u32 [%fi_control+#], #; ", When,
                eventOffset(Event), Site + 1);
}

std::string stopIfBad(uint32_t Events::*Event, unsigned Site) {
  return "and.pred %bad, %bad, %runs; " + record(Event, Site, "%bad") +
         "@%bad exit; ";
}

std::string countRound() {
  return "add.u32 %fi_rounds, %fi_rounds, 1; add.u32 %fi_a, %fi_rounds, "
         "%fi_count; "
         "setp.gt.u32 %bad, %fi_a, %fi_limit; ";
}

/// Sets %fi_p unless the access lies in the %fi_y bytes at %fi_x.
static constexpr char Outside[] =
    "sub.u64 %fi_x, %address, %fi_x; setp.ge.u64 %fi_p, %fi_x, %fi_y; "
    "add.u64 %fi_x, %fi_x, %length; setp.gt.or.u64 %fi_p, %fi_x, %fi_y, "
    "%fi_p; ";

/// Sets %fi_q unless the access lies in one of the table's ranges.
static std::string searchRanges() {
  return expand(
      "{ mov.pred %fi_q, 1; mov.u32 %fi_a, 0; "
      "NEXT: .pragma \"nounroll\"; mad.wide.u32 %fi_z, %fi_a, 16, %fi_ranges; "
      "ld.global.v2.u64 {%fi_x, %fi_y}, [%fi_z]; #and.pred %fi_q, %fi_q, "
      "%fi_p; "
      "add.u32 %fi_a, %fi_a, 1; setp.lt.u32 %fi_p, %fi_a, %fi_range_count; "
      "@%fi_p bra NEXT; } ",
      Outside);
}

static std::string within(const Extent &Where, StringRef Conversion = "") {
  std::string Text =
      expand("mov.u64 %fi_x, #; mov.u64 %fi_y, #; ",
             Where.Symbol.empty() ? "0" : Where.Symbol, Where.Bytes);
  if (!Conversion.empty())
    Text += expand("cvta.#.u64 %fi_x, %fi_x; ", Conversion);
  return Text + Outside;
}

std::string testAccess(Space In, unsigned Alignment, const Extent &Local,
                       const Extent &Bank) {
  const std::string Shared =
      "mov.u64 %fi_x, 0; cvt.u64.u32 %fi_y, %fi_shared; ";
  std::string Text = expand(
      "and.b64 %fi_x, %address, #; setp.ne.or.u64 %bad, %fi_x, 0, %bad; ",
      Alignment - 1);
  if (In == Space::Shared)
    return Text + "and.b64 %address, %address, 0xffffffff; " + Shared +
           Outside + "or.pred %bad, %bad, %fi_p; ";
  if (In != Space::Global && In != Space::Generic)
    return Text + within(In == Space::Local ? Local : Bank) +
           "or.pred %bad, %bad, %fi_p; ";
  const std::string Allow = "and.pred %fi_q, %fi_q, %fi_p; ";
  Text += searchRanges();
  Text +=
      expand(
          "ld.global.u64 %fi_x, [%fi_control+#]; setp.ne.u64 %fi_p, %fi_x, 0; "
          "selp.b64 %fi_y, 4, 0, %fi_p; add.u64 %fi_x, %fi_x, 4; ",
          offsetof(Control, Workspace)) +
      Outside + Allow;
  if (In == Space::Generic)
    Text += Shared + "cvta.shared.u64 %fi_x, %fi_x; " + Outside + Allow +
            within(Local, "local") + Allow;
  return Text + "or.pred %bad, %bad, %fi_q; ";
}

std::string testTexture() {
  return expand("add.u64 %address, %address, #; mov.u64 %length, 1; ",
                TextureTag) +
         searchRanges() + "or.pred %bad, %bad, %fi_q; ";
}

std::string testLaneMask(const std::string &Mask) {
  return expand(
      "{ .reg .b32 %mask; mov.b32 %mask, #; activemask.b32 %fi_a; "
      "match.any.sync.b32 %fi_b, %mask, %fi_a; "
      "lop3.b32 %fi_a, %mask, %fi_a, %fi_b, 0x40; mov.u32 %fi_b, %lanemask_eq; "
      "lop3.b32 %fi_a, %fi_b, %mask, %fi_a, 0xba; setp.ne.u32 %bad, %fi_a, 0; "
      "setp.eq.u32 %fi_q, %mask, 0xffffffff; } ",
      Mask);
}

std::string enterWait(unsigned Place) {
  return expand(
      "mov.u32 %fi_a, 0; @%runs atom.global.cas.b32 %fi_a, [%fi_warp+#], 0, #; "
      "setp.ne.u32 %bad, %fi_a, 0; setp.ne.and.u32 %bad, %fi_a, #, %bad; ",
      offsetof(ThreadCounts, WaitingAt), Place, Place);
}

std::string leaveWait() {
  return expand("@%runs st.volatile.global.u32 [%fi_warp+#], 0; ",
                offsetof(ThreadCounts, WaitingAt));
}

std::string countTarget(unsigned Site, bool WholeWarp) {
  std::string Text = "@%runs add.u32 %fi_count, %fi_count, 1; "
                     "setp.eq.and.u32 %hit, %fi_count, %fi_victim, %runs; " +
                     record(&Events::Fired, Site, "%hit");
  if (WholeWarp)
    Text += "activemask.b32 %fi_a; vote.sync.any.pred %hit, %hit, %fi_a; "
            "and.pred %hit, %hit, %runs; ";
  return Text;
}

std::string corrupt(const std::string &Value, unsigned Bits, unsigned Index,
                    unsigned Count) {
  std::string Text = "mov.pred %fi_p, %hit; ";
  if (Count > 1)
    Text = expand(
        "and.b32 %fi_a, %fi_pick, #; mul.lo.u32 %fi_a, %fi_a, #; "
        "div.u32 %fi_a, %fi_a, #; setp.eq.and.u32 %fi_p, %fi_a, #, %hit; ",
        PickRange - 1, Count, PickRange, Index);
  if (Bits == 1)
    return Text + expand("selp.b32 %fi_a, 1, 0, #; "
                         "@%fi_p lop3.b32 %fi_a, %fi_a, %fi_keep, "
                         "%fi_predicate_flip, 0x6a; "
                         "setp.ne.u32 #, %fi_a, 0; ",
                         Value, Value);
  if (Bits == 32)
    return Text + expand("@%fi_p lop3.b32 #, #, %fi_keep, %fi_flip, 0x6a; ",
                         Value, Value);
  // Both halves of the mask land on a 16-bit value.
  return Text + expand("cvt.u32.u16 %fi_a, #; shr.u32 %fi_b, %fi_flip, 16; "
                       "xor.b32 %fi_b, %fi_b, %fi_flip; "
                       "@%fi_p lop3.b32 %fi_a, %fi_a, %fi_keep, %fi_b, 0x6a; "
                       "cvt.u16.u32 #, %fi_a; ",
                       Value, Value);
}

} // namespace sdc::planting
