#include "core/engine/loader/training_run.h"

#include "core/base/cores.h"
#include "core/engine/loader/loader.h"

#include <future>

namespace loaderscope::inline engine {
namespace {

bool wantsKernel(const LoaderSettings& settings, const DeviceInfo& device) {
    return settings.transformOn == "gpu" ||
           (settings.transformOn == "auto" && device.kind == DeviceKind::Cuda && fitsGpuKernel(settings));
}

LoaderOptions loaderOptionsFor(const LoaderSettings& settings, const DeclaredFields& declared,
                               const DeviceInfo& device) {
    const bool onGpu = wantsKernel(settings, device) && device.whyNoKernel.empty();
    return {.sampling = samplingFor(settings),
            .collating = {settings.collate, settings.contiguity},
            .workers = settings.workers,
            .maxJobs = settings.workers * settings.prefetch,
            .pinMemory = settings.pinMemory,
            .leaveOutBadSamples = true,
            .gpuTransforms = onGpu ? std::optional(GpuTransforms(settings, declared)) : std::nullopt};
}

void declareSource(EventSink& sink, const Dataset& dataset, const RunRecipe& recipe, const DeviceInfo& device) {
    std::vector<Attribute> attributes = toAttributes(recipe);
    attributes.push_back({"summary", dataset.info().summary});
    attributes.push_back({"cores", std::to_string(usableCores())});
    const Evidence evidence = Evidence::Allocations | Evidence::Ownership | Evidence::Batches | Evidence::Samples |
                              Evidence::Timing | Evidence::Layouts |
                              (device.isGpu() ? Evidence::GpuMemory : Evidence::None) |
                              (device.kind == DeviceKind::Cuda ? Evidence::Transfers : Evidence::None);
    sink.record(
        event::SourceDeclared{std::string(builtInSourceKind), titleOf(dataset), evidence, std::move(attributes)});
    const std::chrono::nanoseconds sinceEpoch = std::chrono::system_clock::now().time_since_epoch();
    sink.record(event::ClockAnchored{static_cast<std::uint64_t>(sinceEpoch.count())});
    if (wantsKernel(recipe.settings, device) && !device.whyNoKernel.empty())
        sink.record(event::NoticeGiven{"images are transformed on the CPU, since " + device.whyNoKernel});
}

class ThreadedRun final : public TrainingRun {
public:
    ThreadedRun(std::shared_ptr<const Dataset> dataset, LoaderSettings settings, EventSink& sink, Options options,
                std::shared_ptr<Device> device)
        : dataset_(std::move(dataset)), settings_(std::move(settings)), sink_(sink), options_(std::move(options)),
          device_(std::move(device)), allowed_(options_.allowedBatches), outcome_(ended_.get_future()),
          consumer_([this](const std::stop_token& stop) { ended_.set_value(runToEnd(stop)); }) {}

    void allow(std::uint64_t batches) override {
        const std::lock_guard lock(mutex_);
        allowed_ = batches;
        allowanceChanged_.notify_all();
    }
    void requestStop() override { consumer_.request_stop(); }
    bool finished() const override { return outcome_.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }
    Result<void> wait() override { return outcome_.get(); }

private:
    Result<void> runToEnd(const std::stop_token& stop);
    Result<void> endWith(const Error& error, BatchId batch = BatchId::None);
    Result<void> run(const std::stop_token& stop);
    Result<void> train(Loader& loader, const Sampling& sampling, const std::stop_token& stop);
    Result<void> step(LoadedBatch& batch, const std::stop_token& stop);
    void pauseUntilAllowed(const std::stop_token& stop);

    const std::shared_ptr<const Dataset> dataset_;
    const LoaderSettings settings_;
    EventSink& sink_;
    const Options options_;
    const std::shared_ptr<Device> device_;
    std::mutex mutex_;
    std::condition_variable_any allowanceChanged_;
    std::uint64_t allowed_;
    std::uint64_t taken_ = 0;
    std::promise<Result<void>> ended_;
    const std::shared_future<Result<void>> outcome_;
    std::jthread consumer_;
};

Result<void> ThreadedRun::runToEnd(const std::stop_token& stop) {
    try {
        return run(stop);
    } catch (const std::bad_alloc&) {
        return endWith(outOfHostMemory());
    } catch (const std::system_error& error) {
        return endWith({.cause = error.what(), .kind = ErrorKind::System});
    }
}

Result<void> ThreadedRun::endWith(const Error& error, BatchId batch) {
    if (error.kind == ErrorKind::Cancelled) return {};
    sink_.record(event::RunFailed{error.message(), error.fix, batch});
    return fail(error);
}

Result<void> ThreadedRun::run(const std::stop_token& stop) {
    const std::shared_ptr<EventSink> borrowedSink(std::shared_ptr<void>(), &sink_);
    const auto loaderMemory = std::make_shared<LoaderMemory>(std::make_shared<MemorySystem>(device_, borrowedSink));
    const DeclaredObject loop(loaderMemory, Role::Owner, "Training loop", "Training loop");
    const DeclaredFields& declared = dataset_->info().declared;
    const LoaderOptions options = loaderOptionsFor(settings_, declared, device_->info());
    const MappedDataset mapped(dataset_, options.gpuTransforms
                                             ? options.gpuTransforms->decoding()
                                             : transformsFor(settings_, declared, Pixels::OnlyThoseKept));
    const auto created = Loader::create(mapped, options, loaderMemory, loop.id());
    if (!created) return endWith(created.error());
    Loader& loader = **created;

    // On a thread of its own, so that no batch waits for it and a paused run still learns its size.
    const std::jthread indexWatcher([&](const std::stop_token& runEnded) {
        if (!waitForSize(*dataset_, runEnded)) return;
        loader.reportIndex();
        sink_.record(event::SourceDeclared{.attributes = {fingerprintAttribute(dataset_->fingerprint())}});
    });

    // A failure is recorded while the loader still stands, so that the state at that event shows what led to it.
    const Result<void> trained = train(loader, options.sampling, stop);
    return trained ? trained : endWith(trained.error(), loader.currentBatch());
}

Result<void> ThreadedRun::train(Loader& loader, const Sampling& sampling, const std::stop_token& stop) {
    LS_TRY(checkPicturesExist(*dataset_, settings_, stop));
    Sampler sampler(*dataset_, sampling);
    LS_ASSIGN(const BatchPosition first, sampler.find(options_.firstBatch, settings_.epochs, stop));
    pauseUntilAllowed(stop);
    for (std::uint32_t epoch = first.epoch; epoch < settings_.epochs; ++epoch) {
        const std::uint64_t takenBefore = taken_;
        LS_TRY(loader.beginEpoch(epoch, epoch == first.epoch ? first.batch : 0, stop));
        while (true) {
            LS_ASSIGN(const std::unique_ptr<LoadedBatch> batch, loader.next(stop));
            if (!batch) break;
            LS_TRY(step(*batch, stop));
            ++taken_;
            pauseUntilAllowed(stop);
        }
        if (taken_ == takenBefore && sampler.isAlwaysEmpty(stop).value_or(true)) break;
    }
    return {};
}

Result<void> ThreadedRun::step(LoadedBatch& batch, const std::stop_token& stop) {
    const auto stepEnd = std::chrono::steady_clock::now() + std::chrono::milliseconds(settings_.stepMs);
    LS_TRY(batch.finishCopies());
    if (options_.onBatch) LS_TRY(options_.onBatch(batch));
    if (settings_.stepMs > 0) {
        std::unique_lock lock(mutex_);
        allowanceChanged_.wait_until(lock, stop, stepEnd, [] { return false; });
    }
    sink_.record(event::BatchConsumed{batch.id});
    return {};
}

void ThreadedRun::pauseUntilAllowed(const std::stop_token& stop) {
    // Events are recorded outside the lock, since their consumer may call allow().
    std::unique_lock lock(mutex_);
    if (taken_ < allowed_ || stop.stop_requested()) return;
    lock.unlock();
    sink_.record(event::PauseBegan{});
    lock.lock();
    allowanceChanged_.wait(lock, stop, [&] { return taken_ < allowed_; });
    lock.unlock();
    sink_.record(event::PauseEnded{});
}

}  // namespace

Result<std::unique_ptr<TrainingRun>> TrainingRun::start(std::shared_ptr<const Dataset> dataset,
                                                        const LoaderSettings& settings, EventSink& sink,
                                                        Options options) {
    LS_TRY(validate(settings));
    LS_ASSIGN(std::shared_ptr<Device> device, openDevice(settings.device, settings.simulatedGpuBytes));
    if (const std::string& why = device->info().whyNoKernel; settings.transformOn == "gpu" && !why.empty())
        return fail({.cause = why, .fix = "transform on the CPU", .kind = ErrorKind::Unsupported});
    std::error_code ignored;
    const RunRecipe recipe{.datasetPath = options.openedWith.python
                                              ? dataset->info().path
                                              : std::filesystem::absolute(dataset->info().path, ignored),
                           .openedWith = options.openedWith,
                           .settings = settings};
    declareSource(sink, *dataset, recipe, device->info());
    return std::make_unique<ThreadedRun>(std::move(dataset), settings, sink, std::move(options), std::move(device));
}

}  // namespace loaderscope::inline engine
