#include "measure/ProgramNames.h"

#include "injector/Fingerprint.h"

#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/STLExtras.h"

#include <map>

using namespace llvm;

namespace sdc {

/// Beside PTX, the name goes into a file's name and a spreadsheet's cell.
static std::string plainNameOf(const ProgramOrigin &Origin) {
  std::string Name = Origin.Name;
  if (!Origin.Code.empty())
    std::replace_if(
        Name.begin(), Name.end(), [](char C) { return !isAlnum(C); }, '_');
  return Name;
}

static bool shareCode(const ProgramOrigin &A, const ProgramOrigin &B) {
  return any_of(A.Code,
                [&](const std::string &Ptx) { return B.Code.contains(Ptx); });
}

/// Of origins that all have the same plain name, those of each program.
static std::vector<std::vector<const ProgramOrigin *>>
groupByProgram(ArrayRef<const ProgramOrigin *> Namesakes,
               WarningReceiver Warn) {
  IntEqClasses Programs(Namesakes.size());
  const auto JoinWhere = [&](auto Belong) {
    for (const auto [Later, B] : enumerate(Namesakes))
      for (const auto [Earlier, A] : enumerate(Namesakes.take_front(Later)))
        if (Programs.findLeader(Earlier) != Programs.findLeader(Later) &&
            Belong(*A, *B))
          Programs.join(Earlier, Later);
  };
  JoinWhere(shareCode);
  JoinWhere([&](const ProgramOrigin &A, const ProgramOrigin &B) {
    if (!A.IsDeclared || !B.IsDeclared || A.Name != B.Name)
      return false;
    if (!A.Code.empty() && !B.Code.empty())
      Warn(A.Path + " and " + B.Path + " give the name '" + A.Name +
           "' to different PTX, which counts as one program");
    return true;
  });
  Programs.compress();
  std::vector<std::vector<const ProgramOrigin *>> Groups(
      Programs.getNumClasses());
  for (const auto [Index, Origin] : enumerate(Namesakes))
    Groups[Programs[Index]].push_back(Origin);
  return Groups;
}

/// The same in whatever order the inputs were named.
static std::string hashOf(ArrayRef<const ProgramOrigin *> Group) {
  std::set<std::string> Marks;
  for (const ProgramOrigin *Origin : Group) {
    Marks.insert(Origin->Code.begin(), Origin->Code.end());
    if (Origin->Code.empty())
      Marks.insert(fingerprint(Origin->Path));
  }
  return Marks.begin()->substr(0, 8);
}

/// A misspelt name, or a renamed program, lets a model see what it is scored
/// on.
static void warnOfAliases(ArrayRef<ProgramOrigin> Origins,
                          ArrayRef<std::string> Names, WarningReceiver Warn) {
  std::map<std::set<std::string>, std::set<StringRef>> ByCode;
  for (const auto [Origin, Name] : zip(Origins, Names))
    if (!Origin.Code.empty())
      ByCode[Origin.Code].insert(Name);
  for (const std::set<StringRef> &Aliases : make_second_range(ByCode))
    if (Aliases.size() > 1)
      Warn("'" + join(Aliases, "' and '") +
           "' have the same PTX, and count as different programs");
}

std::vector<std::string> namePrograms(ArrayRef<ProgramOrigin> Origins,
                                      WarningReceiver Warn) {
  std::map<std::string, std::vector<const ProgramOrigin *>> ByName;
  for (const ProgramOrigin &Origin : Origins)
    ByName[plainNameOf(Origin)].push_back(&Origin);
  std::vector<std::string> Names(Origins.size());
  for (const auto &[Plain, Namesakes] : ByName) {
    const auto Groups = groupByProgram(Namesakes, Warn);
    for (const auto &Group : Groups) {
      std::string Name = Plain;
      if (Groups.size() > 1 && none_of(Group, [&](const ProgramOrigin *Origin) {
            return Origin->IsDeclared && Origin->Name == Name;
          })) {
        Name += "_" + hashOf(Group);
        Warn("several programs are called '" + Plain + "'; that of " +
             Group.front()->Path + " is named '" + Name + "'");
      }
      for (const ProgramOrigin *Origin : Group)
        Names[Origin - Origins.data()] = Name;
    }
  }
  warnOfAliases(Origins, Names, Warn);
  return Names;
}

} // namespace sdc
