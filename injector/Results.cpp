#include "injector/Results.h"

#include "injector/Records.h"
#include "support/Files.h"

#include "llvm/Support/FileSystem.h"

#include <set>

using namespace llvm;

namespace sdc {

Shares Campaign::executions() const {
  Shares All;
  for (const LaunchRecord &Launch : Launches)
    All.add(Launch.weightedExecutions());
  return All;
}

bool holdsShards(const std::string &Folder) {
  return sys::fs::is_directory(Folder + "/shard-0");
}

std::vector<std::string> campaignFiles(const std::string &Folder,
                                       const Campaign &Results) {
  std::set<std::string> Files{descriptionPath(Folder), trialsPath(Folder)};
  for (const LaunchRecord &Launch : Results.Launches)
    Files.insert(ptxPath(Folder, Launch.Module));
  return {Files.begin(), Files.end()};
}

static Expected<Campaign> readCampaignFolder(const std::string &Folder,
                                             bool NeedsLineEnd) {
  const std::string Path = descriptionPath(Folder);
  if (sys::fs::is_regular_file(Folder))
    return fail(Folder + ": is a file; name the campaign's folder");
  if (!sys::fs::exists(Path) && holdsShards(Folder))
    return fail(Folder + ": holds shards; join them with sdctool merge");
  SDC_TRY(Text, readText(Path));
  SDC_TRY(Results,
          readJson(Text, Path, [&](const Json &J) -> Expected<Campaign> {
            SDC_CHECK(requireVersion(J, CampaignVersion, Path));
            return J.get<Campaign>();
          }));
  if (Results.Part.Index >= Results.Part.Count ||
      Results.Asked.Command.empty() || Results.Asked.Trials > MostTrials)
    return fail(Path + ": its shard, command or number of trials is invalid");
  SDC_TRY(Table, readText(trialsPath(Folder), "save it as plain CSV"));
  if (NeedsLineEnd)
    Table.resize(Table.find_last_of("\r\n") + 1);
  SDC_TRY(Rows, parseTrials(Table, trialsPath(Folder)));
  std::set<uint64_t> Seen;
  for (const Trial &Row : Rows)
    if (Row.Number >= Results.Asked.Trials || !Results.Part.owns(Row.Number) ||
        !Seen.insert(Row.Number).second)
      return fail(trialsPath(Folder) + ": trial " + Twine(Row.Number) +
                  " is repeated, or belongs to another campaign");
  Results.Trials = std::move(Rows);
  return std::move(Results);
}

Expected<Campaign> loadCampaign(const std::string &Folder) {
  return readCampaignFolder(Folder, /*NeedsLineEnd=*/false);
}

Expected<Campaign> loadCampaignToResume(const std::string &Folder) {
  return readCampaignFolder(Folder, /*NeedsLineEnd=*/true);
}

Expected<Campaign> loadFinishedCampaign(const std::string &Folder) {
  SDC_TRY(Results, loadCampaign(Folder));
  const uint64_t Wanted = Results.Part.shareOf(Results.Asked.Trials);
  if (!Wanted)
    return fail(trialsPath(Folder) + ": the campaign has no trials");
  if (!Results.isFinished())
    return fail(trialsPath(Folder) + ": holds " + Twine(Results.Trials.size()) +
                " of " + Twine(Wanted) +
                " trials: the campaign is unfinished, or rows were removed; "
                "run the same `sdctool inject` again to finish it");
  return std::move(Results);
}

Error saveCampaign(const std::string &Folder, Campaign &Results) {
  sort(Results.Trials,
       [](const Trial &A, const Trial &B) { return A.Number < B.Number; });
  std::string Table = trialsHeader();
  for (const Trial &Row : Results.Trials)
    Table += formatTrial(Row);
  SDC_CHECK(makeFolder(Folder));
  // The description comes last: a folder that has one is whole.
  SDC_CHECK(writeFile(trialsPath(Folder), Table));
  return writeFile(descriptionPath(Folder), formatJson(Results));
}

Error copyPtx(const std::vector<LaunchRecord> &Launches,
              const std::string &From, const std::string &To) {
  for (const LaunchRecord &Launch : Launches)
    if (!sys::fs::exists(ptxPath(To, Launch.Module)) &&
        sys::fs::exists(ptxPath(From, Launch.Module))) {
      SDC_TRY(Ptx, readFile(ptxPath(From, Launch.Module)));
      SDC_CHECK(writeFile(ptxPath(To, Launch.Module), Ptx));
    }
  return Error::success();
}

static std::vector<std::string>
expandShards(const std::vector<std::string> &Given) {
  std::vector<std::string> Folders;
  for (const std::string &Folder : Given) {
    const size_t Before = Folders.size();
    std::error_code Code;
    for (sys::fs::directory_iterator Entry(Folder, Code), End;
         !Code && Entry != End; Entry.increment(Code))
      if (StringRef(Entry->path()).rsplit('/').second.starts_with("shard-"))
        Folders.push_back(Entry->path());
    if (Folders.size() == Before)
      Folders.push_back(Folder);
  }
  sort(Folders);
  return Folders;
}

static StringRef differenceBetween(const Campaign &A, const Campaign &B) {
  if (A.Asked != B.Asked)
    return "its command, seed, trials or other settings";
  if (A.Part.Count != B.Part.Count)
    return "its number of shards";
  if (!std::ranges::equal(
          A.Launches, B.Launches, [](const auto &X, const auto &Y) {
            return X.Kernel == Y.Kernel && X.Module == Y.Module &&
                   X.Declined == Y.Declined;
          }))
    return "the program's code or launches";
  return "";
}

Expected<Campaign> mergeCampaigns(const std::vector<std::string> &Shards,
                                  const std::string &Folder) {
  const std::vector<std::string> Inputs = expandShards(Shards);
  SDC_TRY(Merged, loadCampaign(Inputs.front()));
  std::set<unsigned> Present{Merged.Part.Index};
  for (const std::string &Input : drop_begin(Inputs)) {
    SDC_TRY(Other, loadCampaign(Input));
    if (const StringRef What = differenceBetween(Merged, Other); !What.empty())
      return fail(Input + " does not belong with " + Inputs.front() +
                  ": it differs in " + What);
    if (!Present.insert(Other.Part.Index).second)
      return fail(Input + ": shard " + Twine(Other.Part.Index) +
                  " is given twice");
    append_range(Merged.Trials, Other.Trials);
    Merged.DeviceFaults += Other.DeviceFaults;
    Merged.Seconds += Other.Seconds;
  }
  for (unsigned Index = 0; Index < Merged.Part.Count; ++Index)
    if (!Present.contains(Index))
      return fail("shard " + Twine(Index) + " of " + Twine(Merged.Part.Count) +
                  " is missing");
  if (Merged.Trials.size() != Merged.Asked.Trials)
    return fail("the shards hold " + Twine(Merged.Trials.size()) + " of " +
                Twine(Merged.Asked.Trials) +
                " trials; run them again to finish");
  for (const std::string &Input : Inputs)
    SDC_CHECK(refuseOverwrite({descriptionPath(Folder), trialsPath(Folder)},
                              campaignFiles(Input, Merged)));
  if (sys::fs::exists(descriptionPath(Folder))) {
    SDC_TRY(Old, loadCampaign(Folder));
    if (Old.Asked != Merged.Asked || Old.Part != Shard())
      return fail(Folder + " holds another campaign; choose another folder");
  }

  Merged.Part = {};
  SDC_CHECK(makeFolder(Folder));
  for (const std::string &Input : Inputs)
    SDC_CHECK(copyPtx(Merged.Launches, Input, Folder));
  SDC_CHECK(saveCampaign(Folder, Merged));
  return std::move(Merged);
}

} // namespace sdc
