#include "support/VersionNames.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"

#include <memory>

using namespace llvm;

namespace sdc {

/// The scope and the unqualified name; both empty unless Name is mangled.
static std::pair<std::string, std::string> partsOf(const std::string &Name) {
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Name.c_str()) || !Demangler.isFunction())
    return {};
  const auto Take = [](char *Text) {
    const std::unique_ptr<char, decltype(&std::free)> Owned(Text, std::free);
    return std::string(Text ? Text : "");
  };
  return {Take(Demangler.getFunctionDeclContextName(nullptr, nullptr)),
          Take(Demangler.getFunctionBaseName(nullptr, nullptr))};
}

/// Relocatable code puts the unit's name before a static kernel's.
static StringRef withoutUnit(StringRef Name) {
  const size_t At = Name.rfind("__Z");
  return Name.starts_with("__nv_static_") && At != StringRef::npos
             ? Name.drop_front(At + 1)
             : Name;
}

static std::string suffixOf(Version Kind) {
  return ("_sdc_" + nameOf(Kind)).str();
}

static std::string abiTagOf(Version Kind) {
  const std::string Tag = suffixOf(Kind).substr(1);
  return "B" + utostr(Tag.size()) + Tag;
}

std::string versionName(StringRef Name, Version Kind) {
  if (Kind == Version::Twins)
    return Name.str();
  const StringRef Mangled = withoutUnit(Name);
  const auto Parts = partsOf(Mangled.str());
  const std::string Spelt = utostr(Parts.second.size()) + Parts.second;
  // A scope may have the same name.
  for (size_t At = 0; !Parts.second.empty() &&
                      (At = Mangled.find(Spelt, At)) != StringRef::npos;
       ++At) {
    const std::string Tagged =
        Mangled.str().insert(At + Spelt.size(), abiTagOf(Kind));
    if (partsOf(Tagged) == Parts)
      return Name.drop_back(Mangled.size()).str() + Tagged;
  }
  return Name.str() + suffixOf(Kind);
}

std::pair<std::string, Version> splitVersion(StringRef Name) {
  for (const Version Kind : FurtherVersions) {
    if (const auto [Head, Tail] = Name.split(abiTagOf(Kind)); Head != Name)
      return {(Head + Tail).str(), Kind};
    if (Name.consume_back(suffixOf(Kind)))
      return {Name.str(), Kind};
  }
  return {Name.str(), Version::Twins};
}

std::string shortName(StringRef Name) {
  const std::string Base = partsOf(withoutUnit(Name).str()).second;
  return Base.empty() ? Name.str() : Base;
}

} // namespace sdc
