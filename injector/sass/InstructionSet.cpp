#include "injector/sass/InstructionSet.h"

#include "injector/sass/sm90/Trampolines.h"

using namespace llvm;

namespace sdc::sass {

Expected<std::unique_ptr<InstructionSet>>
instructionSetOf(const ptx::Cubin &Binary) {
  if (Binary.Architecture == 90)
    return std::make_unique<sm90::Sm90>();
  return fail("it is built for sm_" + Twine(Binary.Architecture) +
              ", and only the encoding of sm_90 is tested; use --level ptx");
}

} // namespace sdc::sass
