#include "core/sources/record/processes/survivors.h"

#include "core/sources/record/launch/command_names.h"
#include "core/sources/record/logs/process_log.h"
#include "core/sources/record/processes/system_files.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fstream>
#include <ranges>
#include <thread>

namespace loaderscope::inline sources {
namespace {

/// Libraries start servers and pools that end by themselves a little after their parent, and that load no data.
bool isHelperOfLibrary(const std::vector<std::string>& command) {
    const auto isInstalled = [](const std::string& word) { return word.find("-packages/") != std::string::npos; };
    const auto isMultiprocessing = [](const std::string& word) { return word.starts_with("from multiprocessing."); };
    return titleOfCommand(command) == "torch_shm_manager" ||
           std::ranges::any_of(command | std::views::take(2), isInstalled) ||
           std::ranges::any_of(command, isMultiprocessing);
}

/// Empty once the process has ended, and for a library's helper.
std::string titleOfProcess(std::uint32_t process) {
    const std::string words = readSystemFile(fmt::format("/proc/{}/cmdline", process));
    std::vector<std::string> command;
    for (const auto word : std::views::split(words, '\0')) command.emplace_back(word.begin(), word.end());
    return isHelperOfLibrary(command) ? "" : titleOfCommand(command);
}

}  // namespace

void Survivors::observe(const Event& event) {
    const std::uint32_t process = event.stamp.process;
    if (const auto* started = event.as<event::ProcessStarted>(); started && isReachable(process)) {
        running_.insert(process);
        if (started->isForked && loaderOwners_.contains(started->parent)) workers_.insert(process);
        if (!started->isForked) workers_.erase(process);
    } else if (event.as<event::ProcessEnded>()) {
        for (std::set<std::uint32_t>* known : {&running_, &loaderOwners_, &workers_}) known->erase(process);
    } else if (event.as<event::LoaderCreated>()) {
        loaderOwners_.insert(process);
    } else if (const auto* batch = event.as<event::BatchBegan>(); batch && batch->worker) {
        if (!loaderOwners_.contains(process)) workers_.insert(process);
    }
}

std::optional<event::EvidenceMissed> Survivors::gap(const std::filesystem::path& logFolder) const {
    // One that a script has only just put in the background has logged nothing yet, but has our variable.
    const std::string variable = LS_LOG_FOLDER_VARIABLE "=" + logFolder.string();
    std::set<std::uint32_t> candidates = running_;
    for (const int process : numberedEntries("/proc")) {
        std::ifstream environment(fmt::format("/proc/{}/environ", process));
        for (std::string entry; std::getline(environment, entry, '\0');) {
            if (entry == variable) candidates.insert(static_cast<std::uint32_t>(process));
        }
    }
    std::set<std::string> titles;
    for (int looksLeft = 50; looksLeft > 0; --looksLeft) {
        titles.clear();
        for (const std::uint32_t process : candidates) {
            const std::string title = workers_.contains(process) ? "" : titleOfProcess(process);
            if (!title.empty()) titles.insert(title);
        }
        if (titles.empty()) return std::nullopt;
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    constexpr std::size_t mostNamed = 4;
    const bool hasMore = titles.size() > mostNamed;
    while (titles.size() > mostNamed) titles.erase(std::prev(titles.end()));
    return event::EvidenceMissed{
        fmt::format(
            "`{}`{} outlived the program's first process, and went on unrecorded; if that is a part of the job, "
            "run it in the foreground, or end the script with `wait`",
            fmt::join(titles, "`, `"), hasMore ? " and more" : ""),
        Evidence::Batches | Evidence::Allocations | Evidence::Signals};
}

}  // namespace loaderscope::inline sources
