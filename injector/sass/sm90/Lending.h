// Finds the registers for our code. A kernel that has none to spare lends us a
// window of its own for the length of each trampoline. Its values, and then
// ours, wait below its stack meanwhile.
#ifndef SDCOPT_INJECTOR_SASS_SM90_LENDING_H
#define SDCOPT_INJECTOR_SASS_SM90_LENDING_H

#include "injector/sass/Effects.h"
#include "injector/sass/sm90/AppendedCode.h"

namespace sdc::sass::sm90 {

class Lending {
public:
  /// Holds the top of the stack.
  UniformReg StackTop{};

  /// The kernel has that many registers, and that much stack.
  Lending(AppendedCode &Added, unsigned Registers, uint32_t StackBytes,
          unsigned ThreadsPerBlock);

  bool isNeeded() const { return IsNeeded; }
  /// What the patched kernel needs.
  unsigned registers() const;
  std::optional<uint32_t> stackBytes() const;

  /// The first register of a window that has none of Needed.
  std::optional<unsigned> windowBeside(llvm::ArrayRef<Reg> Needed) const;
  /// An instruction of the kernel, such that we can wait for its registers.
  Word awaitable(Word Bits, const Effects &Does) const;

  /// At the kernel's start, where the window is ours without a word.
  void open();
  void take();
  void giveBack();

private:
  void exchange(int StoreAt, int LoadFrom);

  AppendedCode &Added;
  const unsigned Registers;
  const int Below;
  bool IsNeeded;
};

} // namespace sdc::sass::sm90

#endif
