#include "support/Json.h"

using namespace llvm;

namespace sdc {

/// Copying or printing a value recurses. The parser could check this through a
/// callback, but then takes time by the square of a list's length.
static Error checkDepth(StringRef Text, const Twine &File) {
  constexpr int MaxDepth = 64;
  int64_t Depth = 0;
  bool InString = false;
  for (size_t At = 0; At < Text.size(); ++At) {
    const char C = Text[At];
    if (C == '"')
      InString = !InString;
    else if (InString)
      At += C == '\\';
    else if (C == ']' || C == '}')
      --Depth;
    else if ((C == '[' || C == '{') && ++Depth > MaxDepth)
      return fail(File + ": JSON nests deeper than " + Twine(MaxDepth));
  }
  return Error::success();
}

Expected<Json> parseJson(StringRef Text, const Twine &File) {
  SDC_CHECK(checkDepth(Text, File));
  try {
    return Json::parse(Text);
  } catch (const Json::exception &Problem) {
    return fail(File + ": " + causeOf(Problem));
  }
}

StringRef causeOf(const Json::exception &Problem) {
  return StringRef(Problem.what())
      .split("] ")
      .second.split("; last read")
      .first;
}

void rejectField(const char *Key, const Twine &Cause) {
  throw Json::other_error::create(501, ("'" + Twine(Key) + "': " + Cause).str(),
                                  nullptr);
}

void requireWhole(const Json &Value, const char *Key, uint64_t Largest) {
  for (const Json &Each : Value)
    if (!Each.is_number_unsigned() || Each.get<uint64_t>() > Largest)
      rejectField(Key, "expected a whole number up to " + Twine(Largest));
}

Error requireVersion(const Json &Document, int Version, const Twine &File) {
  if (Document.at("version") == Version)
    return Error::success();
  return fail(File + ": format version " + Document.at("version").dump() +
              " is not known to this sdcopt, which reads version " +
              Twine(Version));
}

std::string formatJson(const Json &Document) {
  return Document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

} // namespace sdc
