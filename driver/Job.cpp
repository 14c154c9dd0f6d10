#include "driver/Job.h"

#include "driver/CommandLine.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace sdc::driver {

// Paths and messages need not be UTF-8, so lists are not JSON: a zero ends
// each field.
static Error writeFields(const Twine &Path, ArrayRef<std::string> Fields) {
  std::string Bytes;
  for (const std::string &Field : Fields)
    Bytes.append(Field).push_back('\0');
  return writeFile(Path, Bytes);
}

static Expected<std::vector<std::string>> readFields(const Twine &Path) {
  SDC_TRY(Bytes, readFile(Path));
  std::vector<std::string> Fields;
  for (StringRef Rest = Bytes; !Rest.empty(); Rest = Rest.split('\0').second)
    Fields.push_back(Rest.split('\0').first.str());
  return Fields;
}

Expected<Job> Job::create(const std::string &Folder,
                          ArrayRef<std::string> OwnFlags, StringRef DryRun) {
  SDC_CHECK(writeFields(Folder + "/flags", OwnFlags));
  SDC_CHECK(writeFile(Folder + "/plan", DryRun));
  SDC_CHECK(makeFolder(Folder + "/outcomes"));
  return open(Folder);
}

Expected<Job> Job::open(const std::string &Folder) {
  SDC_TRY(Flags, readFields(Folder + "/flags"));
  SDC_TRY(Line, parseCommandLine(Flags));
  SDC_TRY(DryRun, readFile(Folder + "/plan"));
  return Job{Folder, Line.Options, Plan::parse(DryRun)};
}

std::optional<std::string> Job::copyOf(StringRef Input) const {
  const std::vector<std::string> Inputs = Steps.ptxInputs();
  const auto Found = find(Inputs, Input);
  if (Found == Inputs.end())
    return std::nullopt;
  // The tools record a file's base name, so each copy has a folder of its own.
  return (Folder + "/input" + Twine(Found - Inputs.begin()) + "/" +
          sys::path::filename(Input))
      .str();
}

std::string Job::cubinOf(StringRef Ptx, const Assembly &How) const {
  return Folder + "/" + utohexstr(xxh3_64bits(Ptx)) + "-" +
         utohexstr(xxh3_64bits(join(
             concat<const std::string>(How.Architectures, How.Flags), "\n"))) +
         ".cubin";
}

std::string Job::versionsOf(StringRef Ptx) const {
  return Folder + "/" + utohexstr(xxh3_64bits(Ptx)) + ".ptx";
}

namespace {
enum Field { Source, Target, Failure, Report, FirstWarning };
} // namespace

Error Job::record(const Outcome &Done) const {
  std::vector<std::string> Fields = {Done.Source, Done.Target, Done.Error,
                                     formatReport(Done.Functions)};
  append_range(Fields, Done.Warnings);
  SmallString<128> Name;
  sys::fs::createUniquePath("%%%%%%%%%%%%%%%%.done", Name, false);
  return writeFields(Folder + "/outcomes/" + Name, Fields);
}

Expected<std::vector<Outcome>> Job::outcomes() const {
  std::vector<Outcome> All;
  std::error_code Code;
  for (sys::fs::directory_iterator File(Folder + "/outcomes", Code), End;
       File != End && !Code; File.increment(Code)) {
    if (!StringRef(File->path()).ends_with(".done"))
      continue;
    SDC_TRY(Fields, readFields(File->path()));
    assert(Fields.size() >= FirstWarning && "record() writes whole files");
    SDC_TRY(Functions, parseReport(Fields[Report], File->path()));
    All.push_back({Fields[Source],
                   Fields[Target],
                   Fields[Failure],
                   std::move(Functions),
                   {Fields.begin() + FirstWarning, Fields.end()}});
  }
  if (Code)
    return fail(Folder + ": cannot read: " + Code.message());
  sort(All, [](const Outcome &A, const Outcome &B) {
    return std::tie(A.Source, A.Target) < std::tie(B.Source, B.Target);
  });
  return All;
}

} // namespace sdc::driver
