#include "passes/Harden.h"
#include "passes/schemes/Versions.h"
#include "ptx/Assembler.h"
#include "ptx/Emitter.h"
#include "ptx/Lifter.h"
#include "ptx/Operation.h"
#include "support/Toolkit.h"

#include "llvm/Demangle/Demangle.h"

#include <future>
#include <gmock/gmock.h>

using namespace sdc;
using testing::ContainsRegex;

namespace {

const std::string Calling = R"(.version 8.0
.target sm_90
.address_size 64
.global .u32 total;
.func count() { red.global.add.u32 [total], 1; ret; }
.visible .entry _Z1kPf(.param .u64 p) {
  .reg .b64 %a; .reg .f32 %x;
  ld.param.u64 %a, [p]; ld.global.f32 %x, [%a]; mul.f32 %x, %x, %x; st.global.f32 [%a], %x;
  call count;
  ret;
})";

/// So many edges meet in it that the back end treats it otherwise.
std::string withWideJoin() {
  std::string Text = Calling + ".entry wide(.param .u32 n) { .reg .pred %p; "
                               ".reg .b32 %r; ld.param.u32 %r, [n];";
  for (int Case = 0; Case < 300; ++Case)
    Text += "mad.lo.u32 %r, %r, %r, 3; setp.eq.u32 %p, %r, 7; @%p bra DONE;";
  return Text + "DONE: st.global.u32 [total], %r; ret; }";
}

TEST(Pipeline, GivesOnTwoThreadsWhatItGivesOnOne) {
  const auto Harden = [](const std::string &Ptx) {
    return cantFail(harden(Ptx, {}, {"a.ptx"})).Ptx;
  };
  auto Wide = std::async(std::launch::async, Harden, withWideJoin());
  std::set<std::string> Narrow;
  do
    Narrow.insert(Harden(Calling));
  while (Wide.wait_for(std::chrono::seconds(0)) != std::future_status::ready);
  EXPECT_THAT(Narrow, testing::ElementsAre(Harden(Calling)));
  EXPECT_EQ(Wide.get(), Harden(withWideJoin()));
}

TEST(Versions, KeepANameThatTheUserKnows) {
  const auto Shown = [](const char *Name) {
    const std::string Made = versionName(Name, Version::Plain);
    EXPECT_EQ(splitVersion(Made), std::pair(std::string(Name), Version::Plain));
    return llvm::demangle(Made);
  };
  EXPECT_EQ(Shown("_Z5scalePf"), "scale[abi:sdc_plain](float*)");
  EXPECT_EQ(Shown("_ZN5scale5scaleIfEEvPT_"),
            "void scale::scale[abi:sdc_plain]<float>(float*)");
  EXPECT_EQ(Shown("scale"), "scale_sdc_plain");
  EXPECT_EQ(Shown("__nv_static_7__a_cu_f__Z1kPi"),
            "__nv_static_7__a_cu_f__Z1kB9sdc_plainPi");
}

TEST(Versions, CallTheirOwnCopiesAndShareVariables) {
  for (const bool KeepText : {false, true}) {
    llvm::LLVMContext Context;
    const ptx::Module Source = cantFail(ptx::parse(Calling, "a.ptx"));
    const auto Lifted = cantFail(ptx::lift(Source, Context));
    for (llvm::Function *Copy :
         addVersions(llvm::to_vector(llvm::make_pointer_range(*Lifted)),
                     Version::Plain))
      if (KeepText)
        Copy->addFnAttr(ptx::KeepsTextAttribute);
    const std::string Text = cantFail(ptx::emit(Source, *Lifted));
    EXPECT_THAT(Text,
                ContainsRegex("entry _Z1kPf.*call count;.*entry "
                              "_Z1kB9sdc_plainPf.*call count_sdc_plain;"));
    const ptx::Trial Built = cantFail(
        ptx::tryAssembling(Text, {cantFail(findCudaTool("ptxas")), "sm_90"}));
    EXPECT_TRUE(Built.Registers.contains("_Z1kB9sdc_plainPf"))
        << Built.Messages;
  }
}

} // namespace
