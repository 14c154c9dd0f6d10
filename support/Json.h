// Reading JSON that users can have damaged.
#ifndef SDCOPT_SUPPORT_JSON_H
#define SDCOPT_SUPPORT_JSON_H

#include "support/Error.h"

#include <nlohmann/json.hpp>

namespace sdc {

using Json = nlohmann::ordered_json;

llvm::Expected<Json> parseJson(llvm::StringRef Text, const llvm::Twine &File);

/// Without the library's code for it, and without a quotation of the input.
llvm::StringRef causeOf(const Json::exception &Problem);

/// Parses Text and gives Read's result, an llvm::Expected or llvm::Error. Bad
/// syntax, a missing key or a wrong type becomes an error that names File.
template <typename Reader>
auto readJson(llvm::StringRef Text, const llvm::Twine &File, Reader Read)
    -> decltype(Read(Json())) {
  SDC_TRY(Document, parseJson(Text, File));
  try {
    return Read(std::move(Document));
  } catch (const Json::exception &Problem) {
    return fail(File + ": " + causeOf(Problem));
  }
}

/// Fails unless the document's "version" is the one that this release writes.
llvm::Error requireVersion(const Json &Document, int Version,
                           const llvm::Twine &File);

template <typename T> Json orNull(const std::optional<T> &Value) {
  return Value ? Json(*Value) : Json();
}

/// For a function that lists a record's fields once, as `Visit("key", Field)`.
inline auto writeTo(Json &J) {
  return [&J](const char *Key, const auto &Field) { J[Key] = Field; };
}

/// For readers under readJson, which puts the file's name before the message.
[[noreturn]] void rejectField(const char *Key, const llvm::Twine &Cause);

/// Of Value or each of its members. The library would wrap or truncate others.
void requireWhole(const Json &Value, const char *Key, uint64_t Largest);

template <typename T>
concept WholeNumber = std::unsigned_integral<T> && !std::same_as<T, bool>;

inline auto readFrom(const Json &J) {
  return [&J]<typename T>(const char *Key, T &Field) {
    const Json &Value = J.at(Key);
    if constexpr (WholeNumber<T>)
      requireWhole(Value, Key, std::numeric_limits<T>::max());
    else if constexpr (requires {
                         requires WholeNumber<typename T::mapped_type>;
                       })
      requireWhole(Value, Key,
                   std::numeric_limits<typename T::mapped_type>::max());
    try {
      Value.get_to(Field);
    } catch (const Json::type_error &Problem) {
      rejectField(Key, causeOf(Problem));
    }
  };
}

/// Text that is not UTF-8, as a file name may be, is replaced.
std::string formatJson(const Json &Document);

} // namespace sdc

#endif
