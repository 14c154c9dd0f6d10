#include "driver/Plan.h"

#include "driver/Unseen.h"

#include <gtest/gtest.h>

using namespace sdc;
using namespace sdc::driver;
using Words = std::vector<std::string>;

static const char Compile[] = R"(nvcc warning : not a step
#$ PATH=/first
#$ PATH=/a b:/first
#$ "$CICC_PATH/cicc" --new -arch compute_80 "/t/1.ii" -o "/t d/1.ptx"
#$ ptxas -arch=sm_80 -m64 --fmad false "/t d/1.ptx" -o "/t/1.cubin" > /t/o 2>/t/e
#$ ptxas -arch=sm_86 -m64 --fmad false "/t d/1.ptx" -o "/t/2.cubin"
#$ "$CICC_PATH/cicc" -arch compute_90 "/t/2.ii" -o "/t/2.ptx"
#$ ptxas -arch=compute_90 -m64 -g "/t/2.ptx"
#$ fatbinary "--image3=kind=elf,sm=80,file=/t/1.cubin" "--image3=kind=ptx,sm=90,file=/t/2.ptx"
)";

TEST(DriverPlan, KeepsEachVariablesLastValue) {
  const Plan Steps = Plan::parse(Compile);
  EXPECT_EQ(Steps.variable("PATH"), "/a b:/first");
  EXPECT_EQ(Steps.variable("TOP"), "");
  EXPECT_EQ(Steps.VariableLines, "#$ PATH=/first\n#$ PATH=/a b:/first\n");
  EXPECT_FALSE(setsVariable("#$ ptxas -arch=sm_80"));
}

TEST(DriverPlan, FollowsEachModuleToPtxas) {
  const Plan Steps = Plan::parse(Compile);
  EXPECT_EQ(Steps.count("cicc"), 2U);
  const Assembly Real = Steps.assemblyOfTarget("compute_80");
  EXPECT_EQ(Real.Architectures, (Words{"sm_80", "sm_86"}));
  EXPECT_EQ(Real.Flags, (Words{"-m64", "--fmad", "false"}));
  const Assembly Virtual = Steps.assemblyOfTarget("compute_90");
  EXPECT_EQ(Virtual.Architectures, Words{});
  EXPECT_EQ(Virtual.Flags, (Words{"-m64", "-g"}));
  EXPECT_EQ(Steps.ptxInputs(), Words{});
  EXPECT_EQ(Steps.binaryInputs(), Words{});
}

TEST(DriverPlan, TellsInputsFromIntermediateFiles) {
  const Plan Steps = Plan::parse(R"(
#$ ptxas -arch=sm_90 "my.ptx" -o "/t/1.cubin"
#$ fatbinary --create="/t/1.fatbin" "--image=profile=sm_90,file=my.cubin" "--image=profile=compute_90,file=my.ptx"
#$ nvlink "/t/1.fatbin" "my.fatbin" "a.o" -o "/t/2.cubin"
)");
  EXPECT_EQ(Steps.ptxInputs(), Words{"my.ptx"});
  EXPECT_EQ(Steps.binaryInputs(), (Words{"my.cubin", "my.fatbin"}));
  EXPECT_EQ(Steps.assemblyOfFile("my.ptx").Architectures, Words{"sm_90"});
}

static std::string refusal(const char *DryRun, const Words &Arguments) {
  return llvm::toString(
      refuseUnseenCode(Plan::parse(DryRun), NvccWords(Arguments)));
}

TEST(DriverPlan, RefusesByStepsAndNotByWords) {
  EXPECT_EQ(refusal(Compile, {"-o", "-dlto"}), "");
  EXPECT_TRUE(refusal("#$ cicc -olto x", {"-code=sm_90,lto_90", "lto_1.cu"})
                  .ends_with("; drop lto_90"));
  EXPECT_TRUE(refusal("#$ cicc -lto", {}).ends_with("; drop -dlto"));
  EXPECT_EQ(refusal("#$ nvlink -dlto", {}), "");
}
