#include "injector/sass/sm90/Usage.h"

#include <gmock/gmock.h>

using namespace sdc::sass;

namespace {

TEST(Usage, LeavesTheUniformRegistersBetweenThoseOfTheKernel) {
  sm90::Usage Used({parseInstruction("ULDC.64 UR60, c[0x0][0x208]"),
                    parseInstruction("UMOV UR57, 0x1"),
                    parseInstruction("REDUX.SUM UR62, R2")});
  EXPECT_EQ(Used.takeUniform(1).value_or(URZ).Number, 59U);
  EXPECT_EQ(Used.takeUniform(2).value_or(URZ).Number, 54U);
  EXPECT_EQ(Used.takeUniform(1).value_or(URZ).Number, 58U);
  EXPECT_EQ(Used.takeUniform(1).value_or(URZ).Number, 56U);
}

TEST(Usage, RunsOutOfUniformRegisters) {
  sm90::Usage Used({});
  unsigned Pairs = 0;
  while (Used.takeUniform(2))
    ++Pairs;
  EXPECT_EQ(Pairs, 29U);
}

} // namespace
