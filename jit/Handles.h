// Our notes on the objects that a library has handed out.
#ifndef SDCOPT_JIT_HANDLES_H
#define SDCOPT_JIT_HANDLES_H

#include <map>
#include <mutex>

namespace sdc::jit {

/// A note is used by one thread at a time, as its object is.
template <typename Note> class Handles {
public:
  /// Never destroyed: objects go on being freed while the program exits.
  static Handles &all() {
    static auto &Only = *new Handles;
    return Only;
  }

  void set(const void *Handle, Note Contents) {
    const std::scoped_lock Hold(Turn);
    Notes.insert_or_assign(Handle, std::move(Contents));
  }
  Note *find(const void *Handle) {
    const std::scoped_lock Hold(Turn);
    const auto Found = Notes.find(Handle);
    return Found == Notes.end() ? nullptr : &Found->second;
  }
  Note take(const void *Handle) {
    const std::scoped_lock Hold(Turn);
    auto Node = Notes.extract(Handle);
    return Node ? std::move(Node.mapped()) : Note();
  }

private:
  std::mutex Turn;
  std::map<const void *, Note> Notes;
};

} // namespace sdc::jit

#endif
