// The words of shell commands and of nvcc's command line.
#ifndef SDCOPT_DRIVER_WORDS_H
#define SDCOPT_DRIVER_WORDS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace sdc::driver {

/// Splits as sh does, but expands nothing, and stops at a redirection.
std::vector<std::string> splitWords(llvm::StringRef Text);

/// Every word that nvcc will see, with those from the environment and from
/// options files. An option's value is a word like any other, so these only
/// steer what is printed; what is compiled, and how, is read from the Plan.
class NvccWords {
public:
  explicit NvccWords(llvm::ArrayRef<std::string> Arguments);

  /// Whether one of Names is there, with one dash or two, and any "=value".
  bool has(std::initializer_list<llvm::StringRef> Names) const;
  const std::vector<std::string> &all() const { return Words; }

private:
  void add(llvm::ArrayRef<std::string> More, unsigned Depth);
  std::vector<std::string> Words;
};

/// "name" for "-name", "--name" or "--name=value"; empty for other words.
llvm::StringRef optionName(llvm::StringRef Word);

} // namespace sdc::driver

#endif
