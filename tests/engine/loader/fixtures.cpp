#include "tests/engine/loader/fixtures.h"

namespace loaderscope::test {

Field byteString(std::string name, std::string_view text) {
    const ByteSpan bytes = asBytes(text);
    return {std::move(name), DType::Bytes, {}, {bytes.begin(), bytes.end()}, {bytes.size()}};
}

Field encodedPicture(std::string name, int height, int width) {
    const int pixelBytes = (width * 3 + 3) / 4 * 4 * height;
    const std::vector<std::int32_t> header{54 + pixelBytes, 0, 54, 40, width, height, 24 << 16 | 1, 0, 0, 0, 0, 0, 0};
    std::string file = "BM" + std::string(asText(std::as_bytes(std::span(header))));
    for (int at = 0; at < pixelBytes; ++at) file += static_cast<char>(at);
    return byteString(std::move(name), file);
}

Result<Fields> indexSample(std::uint64_t index) {
    return Fields{numbers<std::int64_t>("index", {}, {static_cast<std::int64_t>(index)})};
}

MadeDataset::MadeDataset(std::uint64_t size, Maker maker) : maker_(std::move(maker)), index_{size, 1, true} {}

void MadeDataset::setIndex(std::uint64_t samples, bool complete) {
    const std::lock_guard lock(mutex_);
    index_ = {.samples = samples, .complete = complete};
    grew_.notify_all();
}

IndexProgress MadeDataset::progress() const {
    const std::lock_guard lock(mutex_);
    return index_;
}

IndexProgress MadeDataset::waitForIndex(std::uint64_t samples, std::stop_token stop) const {
    std::unique_lock lock(mutex_);
    grew_.wait(lock, stop, [&] { return isStream || index_.complete || index_.samples >= samples; });
    return index_;
}

Result<Sample> MadeDataset::read(std::uint64_t index) const {
    LS_ASSIGN(Fields fields, maker_(index));
    return Sample{index, *locate(index), std::move(fields)};
}

Recording::Recording()
    : sink(std::make_shared<EventSink>([this](const Event& event) {
          const std::lock_guard lock(mutex_);
          events_.push_back(event);
      })) {}

std::vector<Event> Recording::events() const {
    const std::lock_guard lock(mutex_);
    return events_;
}

void addDeviceRows() {
    QTest::addColumn<bool>("onGpu");
    QTest::newRow("cpu") << false;
    QTest::newRow("simulated") << true;
}

Rig::Rig(MappedDataset dataset, const LoaderOptions& options) {
    QFETCH_GLOBAL(const bool, onGpu);
    const auto device = onGpu ? openSimulatedGpu(GiB) : openHostDevice();
    loaderMemory = std::make_shared<LoaderMemory>(std::make_shared<MemorySystem>(device, sink));
    loader = valueOf(Loader::create(std::move(dataset), options, loaderMemory));
}

Rig::Rig(std::shared_ptr<const Dataset> dataset, const LoaderOptions& options)
    : Rig(MappedDataset(std::move(dataset)), options) {}

std::unique_ptr<LoadedBatch> Rig::firstBatch() {
    valueOf(loader->beginEpoch(0));
    return valueOf(loader->next());
}

std::vector<Indices> Rig::drain() {
    std::vector<Indices> batches;
    while (const auto batch = valueOf(loader->next())) batches.push_back(batch->samples);
    return batches;
}

std::vector<Indices> Rig::runEpoch(std::uint32_t epoch) {
    valueOf(loader->beginEpoch(epoch));
    return drain();
}

Bytes download(const LoadedBatch& batch, std::string_view field) {
    if (!batch.field(field)) throw std::runtime_error("no field " + std::string(field));
    const Batch& values = batch.field(field)->values();
    Batch copy({values.residence().memory});
    valueOf(copy.copyFrom(values));
    Bytes bytes;
    for (std::size_t slot = 0; slot < copy.size(); ++slot) {
        const auto sample = valueOf(copy.sample(slot)).bytes();
        bytes.insert(bytes.end(), sample.begin(), sample.end());
    }
    return bytes;
}

}  // namespace loaderscope::test
