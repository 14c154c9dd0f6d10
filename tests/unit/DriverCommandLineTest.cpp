#include "driver/CommandLine.h"

#include <gtest/gtest.h>

using namespace sdc;
using namespace sdc::driver;
using Words = std::vector<std::string>;

static CommandLine parsed(const Words &Arguments) {
  return llvm::cantFail(parseCommandLine(Arguments));
}

static std::string errorOf(const std::string &Flag) {
  return llvm::toString(parseCommandLine({Flag}).takeError());
}

TEST(DriverCommandLine, OwnFlagsStandAnywhere) {
  const CommandLine Line = parsed(
      {"-c", "--sdc-policy=full", "a b.cu", "", "--sdc-report=x=y.json"});
  EXPECT_EQ(Line.Options.Protect, Policy::Full);
  EXPECT_EQ(Line.Options.ReportPath, "x=y.json");
  EXPECT_EQ(Line.NvccArguments, (Words{"-c", "a b.cu", ""}));
  EXPECT_EQ(parsed(Line.OwnFlags).Options.ReportPath, "x=y.json");
}

TEST(DriverCommandLine, OnlyTheFirstWordMayNameTheCompiler) {
  EXPECT_EQ(parsed({"--sdc-policy=none", "/x/nvcc", "a.cu"}).Nvcc, "/x/nvcc");
  EXPECT_EQ(parsed({"nvcc", "nvcc"}).NvccArguments, Words{"nvcc"});
  EXPECT_EQ(parsed({"-o", "nvcc"}).Nvcc, "");
  EXPECT_EQ(parsed({"nvcc_test.cu"}).Nvcc, "");
  EXPECT_EQ(parsed({"-I/x/nvcc"}).Nvcc, "");
}

TEST(DriverCommandLine, HelpAndVersionRemainNvccs) {
  const CommandLine Line = parsed({"--help", "--sdc-version"});
  EXPECT_FALSE(Line.WantsHelp);
  EXPECT_TRUE(Line.WantsVersion);
  EXPECT_EQ(Line.NvccArguments, Words{"--help"});
}

TEST(DriverCommandLine, MistakesAreExplained) {
  EXPECT_EQ(errorOf("--sdc-polcy=full"),
            "unknown flag --sdc-polcy; did you mean --sdc-policy?");
  EXPECT_EQ(errorOf("-sdc-policy=full"),
            "unknown flag -sdc-policy; did you mean --sdc-policy?");
  EXPECT_EQ(errorOf("--sdc-zzzzzzzzzz"),
            "unknown flag --sdc-zzzzzzzzzz; --sdc-help lists the flags");
  EXPECT_EQ(errorOf("--sdc-help=1"), "--sdc-help takes no value");
  EXPECT_TRUE(errorOf("--sdc-policy").starts_with("--sdc-policy needs a"));
  EXPECT_TRUE(errorOf("--sdc-policy=most").starts_with("--sdc-policy: "));
}

TEST(DriverCommandLine, HelpListsEveryFlag) {
  for (const HardenFlag &Flag : hardenFlags())
    EXPECT_NE(helpText().find("--sdc-" + Flag.Name.str()), std::string::npos);
}
