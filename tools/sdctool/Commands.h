// Each group of sdctool's commands declares its arguments and what it runs.
#ifndef SDCOPT_TOOLS_SDCTOOL_COMMANDS_H
#define SDCOPT_TOOLS_SDCTOOL_COMMANDS_H

#include "support/Error.h"

#include "llvm/ADT/ArrayRef.h"

#include <CLI/CLI.hpp>

#include <functional>

namespace sdc {

struct Subcommand {
  CLI::App *Arguments;
  std::function<llvm::Error()> Run;
};

void printWarning(const std::string &Text);

/// For an option that is an enumeration whose members have these names.
CLI::Validator oneOf(llvm::ArrayRef<llvm::StringRef> Names);

/// The program, and whichever of its arguments may name files.
std::vector<std::string> filesNamedBy(llvm::ArrayRef<std::string> Words);

Subcommand addHarden(CLI::App &App);
Subcommand addLift(CLI::App &App);
Subcommand addEmit(CLI::App &App);
Subcommand addFeatures(CLI::App &App);
Subcommand addAudit(CLI::App &App);
Subcommand addInject(CLI::App &App);
Subcommand addMerge(CLI::App &App);
Subcommand addCoverage(CLI::App &App);
Subcommand addProfile(CLI::App &App);
Subcommand addTrain(CLI::App &App);
Subcommand addEval(CLI::App &App);
Subcommand addRows(CLI::App &App);
Subcommand addFitRules(CLI::App &App);
Subcommand addBench(CLI::App &App);
Subcommand addMeasure(CLI::App &App);
Subcommand addReport(CLI::App &App);
Subcommand addRun(CLI::App &App);

} // namespace sdc

#endif
