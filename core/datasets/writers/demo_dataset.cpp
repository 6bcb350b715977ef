#include "core/datasets/writers/demo_dataset.h"

#include "core/base/atomic_file.h"
#include "core/datasets/writers/landscape.h"
#include "core/datasets/writers/tfrecord_writer.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fmt/format.h>
#include <future>
#include <random>

namespace loaderscope::inline datasets {
namespace {

namespace fs = std::filesystem;

constexpr int demoShards = 4;

std::string demoShardName(int shard) {
    return fmt::format("train-{:05}-of-{:05}.tfrecord", shard, demoShards);
}

bool holdsDemoShards(const fs::path& folder) {
    std::error_code ignored;
    for (int shard = 0; shard < demoShards; ++shard)
        if (!fs::is_regular_file(folder / demoShardName(shard), ignored)) return false;
    return true;
}

Result<void> writeDemoShard(const fs::path& folder, int shard) {
    constexpr std::uint64_t samplesPerShard = demoSamples / demoShards;
    // The engine's output is the same everywhere, unlike that of the standard distributions.
    std::mt19937 random(shard);
    Bytes file;
    for (std::uint64_t index = shard * samplesPerShard; index < (shard + 1) * samplesPerShard; ++index) {
        const auto label = static_cast<int>(random() % landscapeKinds);
        const auto width = static_cast<int>(128 + random() % 193);
        const int height = std::max(96, width * static_cast<int>(68 + random() % 10) / 100);
        LS_ASSIGN(Bytes jpeg,
                  encodeJpeg(paintLandscape(height, width, label, static_cast<std::uint32_t>(random())), 90));
        LS_ASSIGN(const Bytes example, encodeExample({bytesField("image", std::move(jpeg)),
                                                      numberField("label", {1}, std::vector<std::int64_t>{label})}));
        appendTfRecord(file, example);
        if (index == demoDamagedSample) file[file.size() - example.size() / 2] ^= std::byte{0x10};
    }
    return writeFileAtomically(folder / demoShardName(shard), file);
}

Result<void> writeDemoShards(const fs::path& folder) {
    std::vector<std::future<Result<void>>> jobs;
    jobs.reserve(demoShards);
    for (int shard = 0; shard < demoShards; ++shard)
        jobs.push_back(std::async(std::launch::async, writeDemoShard, folder, shard));
    for (auto& job : jobs) LS_TRY(job.get());
    return {};
}

}  // namespace

Result<fs::path> ensureDemoDataset(const fs::path& folder) {
    fs::path destination = folder / "landscapes";
    if (holdsDemoShards(destination)) return destination;
    std::error_code error;
    // Shards that were deleted from an earlier copy are put back, each atomically.
    if (fs::is_directory(destination, error)) return writeDemoShards(destination).map([&] { return destination; });

    fs::create_directories(folder, error);
    std::string staging = folder / ".landscapes-XXXXXX";
    if (error || !::mkdtemp(staging.data()))
        return fail(systemError("create a folder there", folder, error ? error.value() : errno));
    Result<void> written = writeDemoShards(staging);
    if (written) fs::rename(staging, destination, error);
    // Losing a race to another program is as good as winning it.
    if (error && !holdsDemoShards(destination)) written = fail(systemError("create it", destination, error.value()));
    fs::remove_all(staging, error);
    LS_TRY(written);
    return destination;
}

}  // namespace loaderscope::inline datasets
