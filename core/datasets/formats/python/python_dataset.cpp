#include "core/datasets/formats/python/python_dataset.h"

#include "core/datasets/formats/python/python_process.h"
#include "core/datasets/formats/tables/protocol/reader_protocol.h"
#include "core/datasets/input_limits.h"

#include <fmt/format.h>
#include <mutex>

namespace loaderscope::inline datasets {
namespace {

/// Each sample is asked for as it is read. After a crash or a hang, the dataset is made again.
class IndexedPythonShard final : public Shard {
public:
    IndexedPythonShard(std::unique_ptr<PythonProcess> python, std::string target, std::uint64_t samples)
        : python_(std::move(python)), target_(std::move(target)), samples_(samples) {}

    std::vector<Error> index(const Publish& publish, const std::stop_token& /*stop*/) override {
        publish(samples_, 1);
        if (samples_ > 0) return {};
        return {{.cause = "the dataset is empty: its length is 0", .fix = "check where it looks for its data"}};
    }

    Result<std::vector<Field>> read(std::uint64_t sample) const override {
        LS_ASSIGN(const Bytes row, ask(sample));
        return Unpacker(row).row();
    }

    SampleOrigin locate(std::uint64_t /*sample*/) const override { return {target_}; }
    Result<Bytes> readStored(std::uint64_t /*sample*/, std::uint64_t /*limitBytes*/) const override { return Bytes(); }

private:
    Result<Bytes> ask(std::uint64_t sample) const {
        const std::scoped_lock lock(mutex_);
        if (const auto fatal = fatalSamples_.find(sample); fatal != fatalSamples_.end()) return fail(fatal->second);
        if (hangs_ >= limits::pythonHangs || fatalSamples_.size() >= limits::pythonCrashes) {
            return fail({.cause = fmt::format("it was not loaded, since the dataset has crashed or hung {}",
                                              formatCount(fatalSamples_.size(), "time")),
                         .fix = "fix those samples first",
                         .kind = ErrorKind::Cancelled});
        }
        Result<Bytes> row = python_->isRunning() ? Bytes() : python_->start();
        if (row)
            row = python_->ask(sample, {});
        else
            python_->end();
        if (python_->isRunning()) return row;
        fatalSamples_.emplace(sample, row.error());
        hangs_ += row.error().kind == ErrorKind::TimedOut ? 1 : 0;
        return row;
    }

    const std::unique_ptr<PythonProcess> python_;
    const std::string target_;
    const std::uint64_t samples_;
    mutable std::mutex mutex_;
    mutable std::map<std::uint64_t, Error> fatalSamples_;
    mutable std::uint64_t hangs_ = 0;
};

/// It is run through once, and its samples are kept in the scratch file, so that they can be read in any order.
class IterablePythonShard final : public Shard {
public:
    IterablePythonShard(std::unique_ptr<PythonProcess> python, const DatasetLocation& source, ReadCaches& caches)
        : python_(std::move(python)), target_(source.path), options_(source.options), caches_(caches) {}

    std::vector<Error> index(const Publish& publish, const std::stop_token& stop) override {
        Result<void> kept = keepSamples(publish, stop);
        python_->end();
        if (kept || stop.stop_requested()) return {};
        kept.error().cause += fmt::format(" (after {})", formatCount(rows_.size(), "sample"));
        return {kept.error()};
    }

    Result<std::vector<Field>> read(std::uint64_t sample) const override {
        const Row row = rowOf(sample);
        Bytes packed(row.sizeBytes);
        LS_TRY(caches_.readSpilled(row.offsetBytes, packed));
        return Unpacker(packed).row();
    }

    SampleOrigin locate(std::uint64_t /*sample*/) const override { return {target_}; }
    Result<Bytes> readStored(std::uint64_t /*sample*/, std::uint64_t /*limitBytes*/) const override { return Bytes(); }
    IndexNotes notes() const override { return notes_; }

private:
    struct Row {
        std::uint64_t offsetBytes = 0;
        std::uint64_t sizeBytes = 0;
    };

    Row rowOf(std::uint64_t sample) const {
        const std::scoped_lock lock(mutex_);
        return rows_[sample];
    }

    Result<void> keepSamples(const Publish& publish, const std::stop_token& stop) {
        const std::uint64_t most = options_.python.value_or(PythonOptions{}).mostSamples;
        for (std::uint64_t samples = 0; !stop.stop_requested();) {
            LS_ASSIGN(const Bytes packed, python_->ask(samples, stop));
            if (packed.empty() && samples > 0) break;
            if (packed.empty())
                return fail({.cause = "the dataset is empty", .fix = "check where it looks for its data"});
            if (samples == most || caches_.spilledBytes() >= limits::tableScratchBytes) {
                noteRest(samples, samples == most);
                break;
            }
            LS_ASSIGN(const std::uint64_t offsetBytes, caches_.spill(packed));
            {
                const std::scoped_lock lock(mutex_);
                rows_.push_back({offsetBytes, packed.size()});
            }
            ++samples;
            publish(samples, static_cast<double>(samples) / static_cast<double>(most));
        }
        return {};
    }

    void noteRest(std::uint64_t samples, bool isAtOption) {
        OpeningNote note{.message = fmt::format("the dataset goes on, and all after its first {} is left out",
                                                formatCount(samples, "sample")),
                         .fix = "read more with --max-samples",
                         .file = target_};
        if (isAtOption && options_.python) {
            OpenOptions more = options_;
            more.python.emplace(*options_.python).mostSamples = 10 * samples;
            note.alternative = {"Read ten times as many", std::move(more)};
        } else {
            note.fix = fmt::format("to see others, have it skip these, which fill the {} that are kept",
                                   formatBytes(limits::tableScratchBytes));
        }
        notes_.add(std::move(note));
    }

    const std::unique_ptr<PythonProcess> python_;
    const std::string target_;
    const OpenOptions options_;
    ReadCaches& caches_;
    IndexNotes notes_;
    mutable std::mutex mutex_;
    std::vector<Row> rows_;
};

std::vector<std::string> unpackNames(Unpacker& parts) {
    std::vector<std::string> names;
    for (std::uint64_t count = parts.number(); count > 0 && !parts.isAtEnd(); --count)
        names.emplace_back(asText(parts.bytes()));
    return names;
}

Result<OpenedShards> openPythonDataset(const DatasetLocation& source, ReadCaches& caches) {
    auto python = std::make_unique<PythonProcess>(source.path, source.options.python.value_or(PythonOptions{}),
                                                  source.options.split.value_or(""));
    Result<Bytes> description = python->start();
    if (!description) {
        if (description.error().file.empty()) description.error().file = source.path;
        return fail(std::move(description.error()));
    }
    Unpacker parts(*description);
    const bool isIndexed = parts.number() != 0;
    const std::uint64_t samples = parts.number();
    OpenedShards contents{
        .classes = unpackNames(parts), .splits = unpackNames(parts), .split = std::string(asText(parts.bytes()))};
    if (isIndexed)
        contents.shards.push_back(std::make_unique<IndexedPythonShard>(std::move(python), source.path, samples));
    else
        contents.shards.push_back(std::make_unique<IterablePythonShard>(std::move(python), source, caches));
    return contents;
}

}  // namespace

const Format& pythonFormat() {
    static constexpr Format format{.name = "python", .title = "Python dataset", .open = openPythonDataset};
    return format;
}

}  // namespace loaderscope::inline datasets
