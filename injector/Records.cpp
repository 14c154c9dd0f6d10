#include "injector/Records.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace sdc {

template <typename Enum>
static Enum enumNamed(ArrayRef<StringRef> Names, const char *Key,
                      const std::string &Name) {
  const StringRef *Found = find(Names, Name);
  if (Found == Names.end())
    rejectField(Key, "expected " + join(Names, ", ") + ", not '" + Name + "'");
  return static_cast<Enum>(Found - Names.begin());
}

template <typename Visitor> static void fieldsOfLaunch(auto &L, Visitor Visit) {
  Visit("kernel", L.Kernel);
  Visit("module", L.Module);
  Visit("executions", L.Executions);
  Visit("untargeted", L.Untargeted);
  Visit("declined", L.Declined);
  Visit("noisy_allocations", L.NoisyAllocations);
}

// The first release wrote neither of the next two groups.
template <typename Visitor>
static void laterFieldsOfLaunch(auto &L, Visitor Visit) {
  Visit("ordinal", L.Ordinal);
  Visit("stands_for", L.StandsFor);
  Visit("by_block", L.ByBlock);
}

template <typename Visitor> static void laterSettings(auto &S, Visitor Visit) {
  Visit("launch_sample", S.Launches);
  Visit("launch_limit", S.LaunchLimit);
  Visit("whole_grid", S.WholeGrid);
}

template <typename Visitor>
static void fieldsOfCampaign(auto &C, Visitor Visit) {
  Visit("command", C.Asked.Command);
  Visit("trials", C.Asked.Trials);
  Visit("seed", C.Asked.Seed);
  Visit("kernels", C.Asked.Kernels);
  Visit("whole_program", C.Asked.WholeProgram);
  Visit("check", C.Asked.Check);
  Visit("share", C.Asked.Share);
  Visit("shard", C.Part.Index);
  Visit("shards", C.Part.Count);
  Visit("device", C.Device);
  Visit("driver", C.Driver);
  Visit("toolkit", C.Toolkit);
  Visit("device_faults", C.DeviceFaults);
  Visit("seconds", C.Seconds);
  Visit("launches", C.Launches);
}

template <typename Visitor> static void fieldsOfJob(auto &W, Visitor Visit) {
  Visit("known", W.Known);
  Visit("counted", W.Sample.Counted);
  Visit("most_of_each", W.Sample.MostOfEach);
  Visit("only_counts", W.OnlyCounts);
  Visit("stall_after", W.StallAfter);
  Visit("pending", W.Pending);
  Visit("folder", W.Folder);
  Visit("scratch", W.Scratch);
  Visit("cupti", W.Cupti);
  Visit("nvdisasm", W.Nvdisasm);
  Visit("ptx_modules", W.PtxModules);
  Visit("guarded", W.Guarded.IsWanted);
  Visit("hang_limits", W.Guarded.HangLimits);
  Visit("most_launches", W.Guarded.MostLaunches);
  Visit("trial", W.Guarded.Trial);
  Visit("thread", W.Guarded.Thread);
  Visit("execution", W.Guarded.Execution);
  Visit("sm", W.Defective.Multiprocessor);
  Visit("lanes", W.Defective.Lanes);
  Visit("period", W.Defective.Period);
  Visit("flip", W.Defective.Flip);
}

// NOLINTBEGIN(readability-identifier-naming)
void to_json(Json &J, const LaunchRecord &Launch) {
  fieldsOfLaunch(Launch, writeTo(J));
  laterFieldsOfLaunch(Launch, writeTo(J));
}

void from_json(const Json &J, LaunchRecord &Launch) {
  fieldsOfLaunch(Launch, readFrom(J));
  if (J.contains("ordinal"))
    laterFieldsOfLaunch(Launch, readFrom(J));
  if (!(Launch.StandsFor >= 1 && Launch.Executions * Launch.StandsFor < 0x1p63))
    rejectField("stands_for", "expected a count of launches, of 1 or more");
}

void to_json(Json &J, const Campaign &Results) {
  J["version"] = CampaignVersion;
  J["level"] = LevelNames[static_cast<size_t>(Results.Asked.Where)].str();
  J["fault_model"] =
      FaultModelNames[static_cast<size_t>(Results.Asked.Model)].str();
  J["output_types"] = Json::array();
  for (const ElementType Type : Results.Asked.OutputTypes)
    J["output_types"].push_back(
        ElementTypeNames[static_cast<size_t>(Type)].str());
  J["kernel_version"] = nameOf(Results.Asked.Kind).str();
  laterSettings(Results.Asked, writeTo(J));
  fieldsOfCampaign(Results, writeTo(J));
}

void from_json(const Json &J, Campaign &Results) {
  Results.Asked.Model = enumNamed<FaultModel>(FaultModelNames, "fault_model",
                                              J.at("fault_model"));
  Results.Asked.Where = enumNamed<Level>(LevelNames, "level", J.at("level"));
  for (const Json &Name : J.at("output_types"))
    Results.Asked.OutputTypes.push_back(
        enumNamed<ElementType>(ElementTypeNames, "output_types", Name));
  fieldsOfCampaign(Results, readFrom(J));
  if (J.contains("launch_sample")) {
    Results.Asked.Kind = enumNamed<Version>(VersionNames, "kernel_version",
                                            J.at("kernel_version"));
    laterSettings(Results.Asked, readFrom(J));
    return;
  }
  Results.Asked.WholeGrid = true;
  LaunchCounts Before;
  for (LaunchRecord &Launch : Results.Launches)
    Launch.Ordinal = Before[Launch.Kernel]++;
}

// Messages within one run need no names for their fields.
template <typename Record> static auto fieldsOf(Record &R) {
  if constexpr (requires { R.Sites; })
    return std::tie(R.Original, R.CubinPath, R.Sites, R.Kernels, R.Variables,
                    R.Constants, R.HasAtomics);
  else
    return std::tie(R.Line, R.SourceLine, R.Text, R.SourceFile, R.Destinations);
}

template <typename Record>
concept PtxRecord =
    std::same_as<Record, PtxModule> || std::same_as<Record, PtxModule::Site>;

template <PtxRecord Record> void to_json(Json &J, const Record &R) {
  J = fieldsOf(R);
}

template <PtxRecord Record> void from_json(const Json &J, Record &R) {
  size_t Index = 0;
  std::apply([&](auto &...Field) { (J.at(Index++).get_to(Field), ...); },
             fieldsOf(R));
}

void to_json(Json &J, const Job &Work) {
  fieldsOfJob(Work, writeTo(J));
  J["unit"] = Work.Defective.In;
}

void from_json(const Json &J, Job &Work) {
  fieldsOfJob(Work, readFrom(J));
  Work.Defective.In = J.at("unit");
}
// NOLINTEND(readability-identifier-naming)

} // namespace sdc
