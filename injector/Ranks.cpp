#include "injector/Ranks.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace sdc {

static unsigned numberIn(Variables Environment, const char *Name,
                         unsigned Default) {
  const char *Text = Environment(Name);
  unsigned Number = 0;
  return !Text || StringRef(Text).getAsInteger(10, Number) ? Default : Number;
}

Expected<Rank> rankFrom(Variables Environment) {
  // A batch script has SLURM_NTASKS too, but only srun's tasks have a step.
  static constexpr std::array<const char *, 3> Launchers[] = {
      {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
       "OMPI_COMM_WORLD_LOCAL_RANK"},
      {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"},
      {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"}};
  const auto Number = [&](const char *Name, unsigned Default = 0) {
    return numberIn(Environment, Name, Default);
  };
  Rank Who;
  for (const auto &[Index, Count, Local] : Launchers)
    if (Environment(Index) && Environment(Count)) {
      Who = {{Number(Index), Number(Count)},
             Number(Local, Number("SLURM_LOCALID"))};
      break;
    }
  if (const unsigned Tasks = Number("SLURM_ARRAY_TASK_COUNT")) {
    const unsigned First = Number("SLURM_ARRAY_TASK_MIN"),
                   Step = std::max(Number("SLURM_ARRAY_TASK_STEP"), 1U);
    if (Number("SLURM_ARRAY_TASK_MAX") != First + (Tasks - 1) * Step)
      return fail(
          "the job array's indices are not evenly spaced; give --shard");
    Who.Part.Index +=
        (Number("SLURM_ARRAY_TASK_ID") - First) / Step * Who.Part.Count;
    Who.Part.Count *= Tasks;
  }
  if (Who.Part.Index >= Who.Part.Count)
    return fail("the launcher gives rank " + Twine(Who.Part.Index) + " of " +
                Twine(Who.Part.Count));
  return Who;
}

std::string deviceFor(const Rank &Who, Variables Environment, unsigned Count) {
  const char *Visible = Environment("CUDA_VISIBLE_DEVICES");
  if (!Visible)
    return utostr(Who.Local % std::max(Count, 1U));
  const auto Choices = to_vector(split(Visible, ','));
  return Choices.empty() ? "" : Choices[Who.Local % Choices.size()].str();
}

} // namespace sdc
