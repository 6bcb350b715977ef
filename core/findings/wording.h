#pragma once

#include "core/base/units.h"
#include "core/trace/events/verdict.h"
#include "core/trace/state/catalog.h"
#include "core/trace/state/state.h"

#include <fmt/format.h>

/// Phrases that several findings use.
namespace loaderscope::inline findings {

/// "train.cpp:14", which is the same for all stacks through that line. Empty where no code is known.
std::string lineOf(const Catalog& catalog, StackId stack);
/// " in Dataset::get", " at train.py:20" outside any function, or empty where no code is known.
std::string inFunction(const Catalog& catalog, StackId stack);
/// Whether Python is importing a module there.
bool isInImport(const Catalog& catalog, StackId stack);
bool isInPython(const Catalog& catalog, StackId stack);
/// `Tensor "weights"`, or `fallback` for an unknown object.
std::string describeObject(const event::ObjectCreated& object, std::string_view fallback);
/// "SIGSEGV", by Linux's numbers.
std::string signalName(std::uint32_t signal);
/// "touches memory that it does not have (SIGSEGV)"
std::string whatSignalMeans(std::uint32_t signal);
/// "decode, called by read_header": the library code at the top of a stack. Empty if the user's is.
std::string innermostCalls(const Catalog& catalog, StackId stack);
/// "a buffer of 64 KiB"
std::string describeBuffer(const event::Allocated& allocation);
std::string capitalised(std::string text);
/// "once", "twice", "7 times"
std::string formatTimes(std::uint64_t count);
/// "sample 4", "samples 4, 9 and 12", "samples 4, 9, 12, 20, 31 and 95 more"
std::string listSamples(const std::vector<std::uint64_t>& samples, std::uint64_t total);
/// "11.8 ms"
std::string durationOf(std::uint64_t nanoseconds);
/// At the line that the moment has, or else where the stage's code is defined.
FindingSite stageSite(const Catalog& catalog, LoaderId loader, const std::string& stage, Moment at);
/// "37% (threshold 30%)"
std::string withThreshold(std::string_view value, std::string_view threshold);
/// In the form of a fix.
std::string howToGetAllRanks(const Catalog& catalog);
/// What a Python loop should keep in place of a tensor. A clone() alone still has the graph, and so the batch.
inline constexpr std::string_view keepOnlyValues = "keep item() or detach().clone() of what you need from a step";
/// Why a rule cannot judge a run with only `seen` of the `needed` batches.
std::string tooShort(std::uint64_t seen, std::uint64_t needed, std::string_view batches = "batches after warm-up");
/// The same for one loader or GPU among others. It has no count, so that several can share it.
std::string tooFew(std::uint64_t needed, std::string_view batches = "batches after warm-up");

}  // namespace loaderscope::inline findings
