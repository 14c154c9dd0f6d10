#include "driver/Words.h"

#include "support/Files.h"

#include <gtest/gtest.h>

using namespace sdc;
using namespace sdc::driver;
using Words = std::vector<std::string>;

TEST(DriverWords, SplitsAsTheShellDoes) {
  EXPECT_EQ(splitWords(R"(a  "b c"d '' 'e\"' f\ g)"),
            (Words{"a", "b cd", "", R"(e\")", "f g"}));
  EXPECT_EQ(splitWords(R"("\"\$x\n" "a>b" > out 2>err)"),
            (Words{R"("$x\n)", "a>b"}));
  EXPECT_EQ(splitWords("\"open \\"), Words{"open \\"});
}

TEST(DriverWords, ReadsNestedOptionsFiles) {
  const ScratchFolder Folder = llvm::cantFail(ScratchFolder::create());
  const std::string Outer = Folder.file("outer"), Inner = Folder.file("inner");
  llvm::cantFail(writeFile(Outer, "-c\n--options-file=\"" + Inner + "\""));
  llvm::cantFail(writeFile(Inner, "--verbose -optf \"" + Outer + "\""));
  const NvccWords Seen(Words{"-optf", "absent," + Outer, "dryrun"});
  EXPECT_TRUE(Seen.has({"v", "verbose"}));
  EXPECT_FALSE(Seen.has({"dryrun"}));
}
