#include "core/sources/record/logs/sample_files.h"

#include <fmt/format.h>
#include <utility>

namespace loaderscope::inline sources {

std::optional<event::SampleFileMissed> SampleFiles::noteOpened(const Stamp& stamp, const std::string& path,
                                                               const void* site) {
    // A dataset that mixes or pairs its samples does that for each of them.
    constexpr std::uint32_t maxReopenings = 256;
    const auto found = threads_.find(stamp.thread);
    if (found == threads_.end() || !found->second.sample) return std::nullopt;
    if (path.ends_with(".py") || path.ends_with(".so") || (path.starts_with("/dev/") && !path.starts_with("/dev/shm/")))
        return std::nullopt;
    Loading& loading = found->second;
    if (loading.file.empty()) {
        loading.file = pathFrom(path, stamp.process);
        loading.site = site;
    } else if (site && site == loading.site && reopenings_ < maxReopenings && !loading.hasMissedFile &&
               pathFrom(path, stamp.process) != loading.file) {
        ++reopenings_;
        loading.hasMissedFile = true;
        return event::SampleFileMissed{loading.batch, *loading.sample, loading.file};
    }
    return std::nullopt;
}

std::string SampleFiles::pathFrom(const std::string& path, std::uint32_t process) {
    if (path.starts_with('/')) return path;
    if (folder_.empty()) {
        std::error_code gone;
        folder_ = std::filesystem::read_symlink(fmt::format("/proc/{}/cwd", process), gone);
        // A process that has ended most likely never left the folder that it was started in.
        if (gone) folder_ = std::filesystem::current_path(gone);
    }
    return folder_ / (path.starts_with("./") ? path.substr(2) : path);
}

std::optional<event::SampleFileMissed> SampleFiles::missedBy(const Stamp& stamp, const event::FileCallFailed& call) {
    const auto found = threads_.find(stamp.thread);
    if (found == threads_.end() || call.call != "open") return std::nullopt;
    Loading& loading = found->second;
    // What is missed after the sample's own file is most often optional, such as its labels.
    if (!loading.sample || !loading.file.empty() || std::exchange(loading.hasMissedFile, true)) return std::nullopt;
    return event::SampleFileMissed{loading.batch, *loading.sample, call.path, call.error};
}

void SampleFiles::complete(Event& event, const std::set<LoaderId>& streams) {
    const std::uint32_t thread = event.stamp.thread;
    if (const auto* began = event.as<event::BatchBegan>()) {
        // A stream may yield a sample long after it has opened its file, and open others meanwhile.
        if (!streams.contains(began->loader)) threads_[thread] = {};
        folder_.clear();
        return;
    }
    const auto found = threads_.find(thread);
    if (found == threads_.end()) return;
    Loading& loading = found->second;
    if (const auto* stage = event.as<event::StageBegan>(); stage && stage->sample != loading.sample) {
        loading = {stage->sample, stage->batch};
    } else if (auto* read = std::get_if<event::SampleRead>(&event.body)) {
        if (read->file.empty() && loading.sample == read->sample) read->file = std::move(loading.file);
        loading = {};
    } else if (event.as<event::BatchReady>()) {
        threads_.erase(found);
    }
}

}  // namespace loaderscope::inline sources
