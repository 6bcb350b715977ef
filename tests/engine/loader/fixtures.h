#pragma once

#include "core/engine/loader/loader.h"
#include "core/trace/events/event.h"
#include "tests/support/suite.h"

namespace loaderscope::test {

using Indices = std::vector<std::uint64_t>;
using Fields = std::vector<Field>;

template <class T> Field numbers(std::string name, Shape shape, const std::vector<T>& values) {
    const ByteSpan bytes = std::as_bytes(std::span(values));
    return {std::move(name), dtypeOf<T>, std::move(shape), {bytes.begin(), bytes.end()}};
}

template <class T> std::vector<T> elementsOf(ByteSpan bytes) {
    std::vector<T> values(bytes.size() / sizeof(T));
    std::copy(bytes.begin(), bytes.end(), std::as_writable_bytes(std::span(values)).begin());
    return values;
}

Field byteString(std::string name, std::string_view text);
/// A BMP file in which no two bytes of a small picture are equal.
Field encodedPicture(std::string name, int height, int width);
/// One int64 scalar, "index".
Result<Fields> indexSample(std::uint64_t index);

/// A dataset whose samples are made on demand, and whose index grows only when the test says so.
class MadeDataset final : public Dataset {
public:
    using Maker = std::function<Result<Fields>(std::uint64_t index)>;

    explicit MadeDataset(std::uint64_t size, Maker maker = indexSample);
    void setIndex(std::uint64_t samples, bool complete);

    const DatasetInfo& info() const override { return info_; }
    IndexProgress progress() const override;
    IndexProgress waitForIndex(std::uint64_t samples, std::stop_token stop) const override;
    Result<Sample> read(std::uint64_t index) const override;
    Result<SampleOrigin> locate(std::uint64_t index) const override { return SampleOrigin{"made/data", index * 8, 8}; }
    Result<Bytes> readStored(std::uint64_t, std::uint64_t) const override { return Bytes(); }
    std::vector<ShardExtent> shards() const override { return knownShards; }
    std::vector<Error> problems() const override { return knownProblems; }
    std::string fingerprint() const override { return "print"; }

    std::vector<Error> knownProblems;
    std::vector<ShardExtent> knownShards;
    bool isStream = false;  ///< Its index never grows, so nothing waits for it.

private:
    DatasetInfo info_{.path = "made/", .summary = "Made up"};
    Maker maker_;
    mutable std::mutex mutex_;
    mutable std::condition_variable_any grew_;
    IndexProgress index_;
};

/// Keeps every event of its sink.
class Recording {
public:
    Recording();

    std::vector<Event> events() const;
    template <class Kind> std::vector<Kind> all() const {
        const std::lock_guard lock(mutex_);
        std::vector<Kind> found;
        for (const Event& event : events_) {
            if (const Kind* kind = event.as<Kind>()) found.push_back(*kind);
        }
        return found;
    }
    template <class Kind> std::size_t count() const { return all<Kind>().size(); }
    template <class Kind> void waitFor(std::size_t total) const {
        while (count<Kind>() < total) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }

    std::shared_ptr<EventSink> sink;

private:
    mutable std::mutex mutex_;
    std::vector<Event> events_;
};

/// For initTestCase_data(): runs every test of a class on the host, then on the simulated GPU.
void addDeviceRows();

/// A loader on the device of the present row.
struct Rig : Recording {
    Rig(MappedDataset dataset, const LoaderOptions& options);
    Rig(std::shared_ptr<const Dataset> dataset, const LoaderOptions& options);

    std::unique_ptr<LoadedBatch> firstBatch();
    /// The samples of each batch up to the epoch's end.
    std::vector<Indices> drain();
    std::vector<Indices> runEpoch(std::uint32_t epoch = 0);

    std::shared_ptr<LoaderMemory> loaderMemory;
    std::unique_ptr<Loader> loader;
};

/// The field's slots back to back, from whichever device.
Bytes download(const LoadedBatch& batch, std::string_view field);

}  // namespace loaderscope::test
