// Reading JSON that users can have damaged.
#ifndef SDCOPT_SUPPORT_JSON_H
#define SDCOPT_SUPPORT_JSON_H

#include "support/Error.h"

#include <nlohmann/json.hpp>

namespace sdc {

using Json = nlohmann::ordered_json;

inline constexpr int MaxJsonDepth = 64;

/// Parses Text and gives Read's result, an llvm::Expected or llvm::Error. Bad
/// syntax, a missing key or a wrong type becomes an error that names File.
template <typename Reader>
auto readJson(llvm::StringRef Text, const llvm::Twine &File, Reader Read)
    -> decltype(Read(Json())) {
  struct TooDeep {};
  const auto LimitDepth = [](int Depth, Json::parse_event_t, Json &) {
    return Depth <= MaxJsonDepth ? true : throw TooDeep();
  };
  try {
    return Read(Json::parse(Text, LimitDepth));
  } catch (const TooDeep &) {
    return fail(File + ": JSON nests deeper than " + llvm::Twine(MaxJsonDepth));
  } catch (const Json::exception &Problem) {
    return fail(File + ": " +
                llvm::StringRef(Problem.what())
                    .split("] ")
                    .second.split("; last read")
                    .first);
  }
}

/// Fails unless the document's "version" is the one that this release writes.
inline llvm::Error requireVersion(const Json &Document, int Version,
                                  const llvm::Twine &File) {
  if (Document.at("version") == Version)
    return llvm::Error::success();
  return fail(File + ": format version " + Document.at("version").dump() +
              " is not known to this sdcopt, which reads version " +
              llvm::Twine(Version));
}

/// For a function that lists a record's fields once, as `Visit("key", Field)`.
inline auto writeTo(Json &J) {
  return [&J](const char *Key, const auto &Field) { J[Key] = Field; };
}

inline auto readFrom(const Json &J) {
  return [&J](const char *Key, auto &Field) { J.at(Key).get_to(Field); };
}

/// Text that is not UTF-8, as a file name may be, is replaced.
inline std::string formatJson(const Json &Document) {
  return Document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

} // namespace sdc

#endif
