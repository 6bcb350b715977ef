#pragma once

#include "annotate.hpp"

#include <atomic>
#include <cstdlib>
#include <exception>
#include <map>
#include <mutex>
#include <string_view>
#include <thread>
#include <torch/data/dataloader.h>
#include <torch/data/datasets/base.h>
#include <torch/data/datasets/shared.h>
#include <torch/data/samplers/distributed.h>
#include <torch/data/samplers/sequential.h>
#include <type_traits>

/// Shows a libtorch loader's batches, samples, tensors and waits. Call this namespace's make_data_loader in place of
/// torch::data's. For C++17 and libtorch 1.13, or later ones.
namespace loaderscope::libtorch {

namespace detail {

inline ls_dtype dtypeOf(const at::Tensor& tensor) {
    constexpr std::pair<at::ScalarType, ls_dtype> known[] = {{at::kBool, LS_BOOL},
                                                             {at::kChar, LS_INT8},
                                                             {at::kShort, LS_INT16},
                                                             {at::kInt, LS_INT32},
                                                             {at::kLong, LS_INT64},
                                                             {at::kByte, LS_UINT8},
                                                             {at::kHalf, LS_FLOAT16},
                                                             {at::kBFloat16, LS_BFLOAT16},
                                                             {at::kFloat, LS_FLOAT32},
                                                             {at::kDouble, LS_FLOAT64},
                                                             {at::kComplexFloat, LS_COMPLEX64},
                                                             {at::kComplexDouble, LS_COMPLEX128}};
    for (const auto& [theirs, ours] : known) {
        if (tensor.scalar_type() == theirs) return ours;
    }
    // Older releases of libtorch have no constants for these.
    constexpr std::pair<std::string_view, ls_dtype> newer[] = {{"UInt16", LS_UINT16},
                                                               {"UInt32", LS_UINT32},
                                                               {"UInt64", LS_UINT64},
                                                               {"Float8_e4m3fn", LS_FLOAT8_E4M3FN},
                                                               {"Float8_e4m3fnuz", LS_FLOAT8_E4M3FNUZ},
                                                               {"Float8_e5m2", LS_FLOAT8_E5M2},
                                                               {"Float8_e5m2fnuz", LS_FLOAT8_E5M2FNUZ},
                                                               {"Float8_e8m0fnu", LS_FLOAT8_E8M0FNU}};
    for (const auto& [name, ours] : newer) {
        if (name == c10::toString(tensor.scalar_type())) return ours;
    }
    return LS_DTYPE_NONE;
}

inline bool isStrided(const at::Tensor& tensor) {
    return tensor.defined() && tensor.layout() == at::kStrided && !tensor.is_nested() && tensor.has_storage();
}

inline const void* hostDataOf(const at::Tensor& tensor) {
    return tensor.is_cpu() ? tensor.data_ptr() : nullptr;
}

/// A tensor as the C functions take it, with all that their description points to.
struct Described {
    ls_shown shown() const {
        const ls_tensor whole{
            name.c_str(),       dtypeOf(tensor),         nullptr,       tensor.sizes().size(), tensor.sizes().data(),
            hostDataOf(tensor), tensor.strides().data(), device.c_str()};
        return {whole, slot, tensor.storage().data(), tensor.storage().nbytes(),
                static_cast<std::uint64_t>(tensor.storage_offset())};
    }

    std::string name;
    at::Tensor tensor;
    std::int64_t slot = LS_UNKNOWN;
    std::string device = tensor.device().str();
};

}  // namespace detail

/// Describes the fields of the thread's batch. For a batch type of your own, define this beside it:
///
///     void describeFields(const Pair& batch, const loaderscope::libtorch::Fields& fields) {
///         fields.add("left", batch.left);
///     }
class Fields {
public:
    explicit Fields(std::size_t samples) : samples_(samples) {}
    /// Only collects the tensors.
    explicit Fields(std::vector<detail::Described>& collected) : collected_(&collected) {}

    void add(const std::string& name, const at::Tensor& tensor) const {
        if (!detail::isStrided(tensor)) return;
        const detail::Described whole{name, tensor};
        if (collected_) return collected_->push_back(whole);
        const ls_tensor described = whole.shown().tensor;
        const bool isStacked = tensor.dim() > 0 && static_cast<std::size_t>(tensor.size(0)) == samples_;
        ls_describe_ragged(0, &described, isStacked ? LS_COLLATION_STACK : LS_COLLATION_NONE, nullptr);
    }

    /// A tensor for each sample.
    void add(const std::string& name, const std::vector<at::Tensor>& tensors) const {
        std::vector<ls_sample> samples;
        for (const at::Tensor& tensor : tensors) {
            if (!detail::isStrided(tensor)) return;
            if (collected_) collected_->push_back({name, tensor, static_cast<std::int64_t>(samples.size())});
            samples.push_back({detail::hostDataOf(tensor), tensor.sizes().size(), tensor.sizes().data(), LS_OWNS});
        }
        if (samples.empty() || collected_) return;
        const auto count = static_cast<std::int64_t>(samples.size());
        const std::string device = tensors.front().device().str();
        const ls_tensor list{name.c_str(),  detail::dtypeOf(tensors.front()), nullptr, 1, &count, nullptr, nullptr,
                             device.c_str()};
        ls_describe_ragged(0, &list, LS_COLLATION_LIST, samples.data());
    }

private:
    std::size_t samples_ = 0;
    std::vector<detail::Described>* collected_ = nullptr;
};

namespace detail {

template <class Part> void describePart(const char* name, const Part& part, const Fields& fields) {
    if constexpr (std::is_same_v<Part, at::Tensor> || std::is_same_v<Part, std::vector<at::Tensor>>)
        fields.add(name, part);
}

template <class Batch> void describeKnown(const Batch& batch, const Fields& fields) {
    describePart("batch", batch, fields);
}

template <class Data, class Target>
void describeKnown(const torch::data::Example<Data, Target>& batch, const Fields& fields) {
    describePart("data", batch.data, fields);
    if constexpr (!std::is_void_v<Target>) describePart("target", batch.target, fields);
}

template <class Data, class Target>
void describeKnown(const std::vector<torch::data::Example<Data, Target>>& batch, const Fields& fields) {
    std::vector<at::Tensor> data;
    std::vector<at::Tensor> targets;
    for ([[maybe_unused]] const auto& example : batch) {
        if constexpr (std::is_same_v<Data, at::Tensor>) data.push_back(example.data);
        if constexpr (std::is_same_v<Target, at::Tensor>) targets.push_back(example.target);
    }
    fields.add("data", data);
    fields.add("target", targets);
}

template <class Batch>
auto describe(const Batch& batch, const Fields& fields, int) -> decltype(describeFields(batch, fields)) {
    return describeFields(batch, fields);
}
template <class Batch> void describe(const Batch& batch, const Fields& fields, long) {
    describeKnown(batch, fields);
}

/// The class beneath map() and make_shared_dataset(), without its scope or template arguments.
template <class Type> struct Name {
    static std::string get() {
        std::string_view name = annotate::typeName<Type>();
        name = name.substr(0, name.find('<'));
        return std::string(name.substr(name.rfind(':') + 1));
    }
};
template <class Source, class Transform>
struct Name<torch::data::datasets::MapDataset<Source, Transform>> : Name<Source> {};
template <class Source> struct Name<torch::data::datasets::SharedBatchDataset<Source>> : Name<Source> {};

inline std::uint32_t numberInEnvironment(const char* name) {
    const char* text = std::getenv(name);
    return text ? static_cast<std::uint32_t>(std::strtoul(text, nullptr, 10)) : 0;
}

/// What a loader shares with its workers.
class Run {
public:
    /// `Sampler` is void for a stateful dataset.
    template <class Dataset, class Sampler>
    static std::shared_ptr<Run> declare(const Dataset& dataset, const torch::data::FullDataLoaderOptions& options) {
        namespace samplers = torch::data::samplers;
        auto run = std::make_shared<Run>();
        run->hasWorkers_ = options.workers > 0;
        if (!ls_is_recording()) return run;
        constexpr bool isRandom = std::is_same_v<Sampler, samplers::RandomSampler>;
        constexpr bool isPlain = isRandom || std::is_same_v<Sampler, samplers::SequentialSampler>;
        constexpr bool isSharded = std::is_base_of_v<samplers::DistributedSampler<>, Sampler>;
        const std::string name = Name<Dataset>::get();
        const std::string sampler = std::is_void_v<Sampler> ? name : Name<Sampler>::get();
        ls_loader loader{};
        loader.name = name.c_str();
        loader.dataset_size = LS_UNKNOWN;
        // Elsewhere an epoch is not meant to cover the dataset, whose size() may even throw.
        if constexpr (indexes<Sampler>(0) && !isSharded) {
            if (const auto size = dataset.size()) loader.dataset_size = static_cast<std::int64_t>(*size);
        }
        loader.batch_size = options.batch_size;
        loader.workers = static_cast<std::uint32_t>(options.workers);
        loader.max_jobs = static_cast<std::uint32_t>(options.max_jobs);
        loader.shuffle = isRandom || std::is_same_v<Sampler, samplers::DistributedRandomSampler>;
        loader.drop_last = options.drop_last;
        loader.rank = numberInEnvironment("RANK");
        loader.world_size = numberInEnvironment("WORLD_SIZE");
        loader.sampler = sampler.c_str();
        loader.repetition = isPlain ? LS_REPETITION_AT_MOST_ONCE : LS_REPETITION_CUSTOM;
        run->id = ls_loader_create(&loader);
        return run;
    }

    std::int32_t workerOfThread() {
        if (!hasWorkers_) return LS_UNKNOWN;
        const std::lock_guard<std::mutex> lock(mutex_);
        return workers_.emplace(std::this_thread::get_id(), static_cast<std::int32_t>(workers_.size())).first->second;
    }

    ls_id id = 0;
    std::atomic<std::uint32_t> epochs{0};
    std::atomic<std::uint64_t> nextNumber{0};
    /// Numbers that went to a dropped or empty request are used again in the next epoch.
    std::atomic<std::uint64_t> unusedNumbers{0};

private:
    template <class Sampler>
    static constexpr auto indexes(int) -> decltype(std::declval<typename Sampler::BatchRequestType>().begin(), true) {
        return true;
    }
    template <class Sampler> static constexpr bool indexes(long) { return false; }

    bool hasWorkers_ = false;
    std::mutex mutex_;
    std::map<std::thread::id, std::int32_t> workers_;
};

/// The batch counts as consumed once no queue or loop holds this any more.
class Ticket : annotate::Scope {
public:
    explicit Ticket(ls_id batch) : batch_(batch) {}
    ~Ticket() { ls_batch_consume(batch_); }
    ls_id batch() const { return batch_; }

private:
    ls_id batch_;
};

template <class Batch> struct Ticketed {
    Batch batch;
    std::shared_ptr<Ticket> ticket;
};

template <class Request> struct Numbered {
    Request request;
    std::uint64_t number;
    std::size_t size() const { return request.size(); }
};

/// The loop's thread asks it, so its numbers are in the sampler's order however the workers take turns.
template <class Sampler> class NumberingSampler {
public:
    using BatchRequestType = Numbered<typename Sampler::BatchRequestType>;

    NumberingSampler(Sampler&& sampler, std::shared_ptr<Run> run, bool dropsLast)
        : sampler_(std::move(sampler)), run_(std::move(run)), dropsLast_(dropsLast) {}

    void reset() { sampler_.reset(); }
    c10::optional<BatchRequestType> next(std::size_t batchSize) {
        auto request = sampler_.next(batchSize);
        if (!request) return c10::nullopt;
        if (dropsLast_ && request->size() < batchSize) ++run_->unusedNumbers;
        return BatchRequestType{std::move(*request), run_->nextNumber++};
    }

private:
    Sampler sampler_;
    std::shared_ptr<Run> run_;
    bool dropsLast_;
};

/// One call of get_batch().
class Loading : annotate::Scope {
public:
    Loading(Run& run, std::uint64_t number, std::vector<std::uint64_t> indices)
        : indices_(std::move(indices)), worker_(run.workerOfThread()),
          ticket_(std::make_shared<Ticket>(ls_batch_begin(run.id, run.epochs - 1, number, worker_))) {}
    ~Loading() {
        if (!isSettled_) fail("the dataset throws an exception");
        ls_batch_ready();
    }

    /// On the loop's own thread nothing is caught, so that an exception which ends the program does so where it is
    /// thrown.
    template <class Load> auto read(const Load& load) {
        const annotate::StageScope stage("Read");
        if (worker_ == LS_UNKNOWN) return load();
        try {
            return load();
        } catch (const c10::Error& error) {
            fail(error.what_without_backtrace());
            throw;
        } catch (const std::exception& error) {
            fail(error.what());
            throw;
        }
    }

    template <class Batch> Ticketed<Batch> finish(Batch batch, std::size_t samples) {
        isSettled_ = true;
        ls_batch_samples(indices_.data(), indices_.size());
        describe(batch, Fields(samples), 0);
        return {std::move(batch), ticket_};
    }

private:
    void fail(const char* cause) {
        isSettled_ = true;
        ls_batch_fail(indices_.data(), indices_.size(), cause);
    }

    std::vector<std::uint64_t> indices_;
    std::int32_t worker_;
    std::shared_ptr<Ticket> ticket_;
    bool isSettled_ = false;
};

template <class Request>
auto indicesIn(const Request& request, int)
    -> std::enable_if_t<std::is_integral_v<std::decay_t<decltype(*request.begin())>>, std::vector<std::uint64_t>> {
    return std::vector<std::uint64_t>(request.begin(), request.end());
}
template <class Request> std::vector<std::uint64_t> indicesIn(const Request&, long) {
    return {};
}

template <class Dataset> struct WatchedDataset {
    using BatchType = Ticketed<typename Dataset::BatchType>;

    template <class Request> BatchType get_batch(Numbered<Request> job) {
        const auto load = [&] { return dataset.get_batch(std::move(job.request)); };
        if (run->id == 0) return {load(), nullptr};
        const std::size_t samples = job.size();
        Loading loading(*run, job.number, indicesIn(job.request, 0));
        return loading.finish(loading.read(load), samples);
    }

    Dataset dataset;
    std::shared_ptr<Run> run;
};

template <class Dataset> struct WatchedStatefulDataset {
    using BatchType = c10::optional<Ticketed<typename Dataset::BatchType::value_type>>;
    using BatchRequestType = typename Dataset::BatchRequestType;

    void reset() { dataset.reset(); }
    BatchType get_batch(BatchRequestType samples) {
        const auto load = [&] { return dataset.get_batch(samples); };
        std::unique_ptr<Loading> loading;
        if (run->id != 0) loading = std::make_unique<Loading>(*run, run->nextNumber++, std::vector<std::uint64_t>());
        auto batch = loading ? loading->read(load) : load();
        if (batch && loading) return loading->finish(std::move(*batch), samples);
        if (batch) return typename BatchType::value_type{std::move(*batch), nullptr};
        if (loading) ++run->unusedNumbers;
        return c10::nullopt;
    }

    Dataset dataset;
    std::shared_ptr<Run> run;
};

/// The loop's side of one epoch, which lasts no longer than its iterator.
class Pass : annotate::Scope {
public:
    explicit Pass(Run& run) : loader_(run.id), epoch_(run.epochs++) {
        run.nextNumber -= run.unusedNumbers.exchange(0);
        ls_epoch_begin(loader_, epoch_);
    }
    ~Pass() { end(false); }

    template <class Batch, class Next> c10::optional<Batch> take(const Next& next) {
        inUse_.reset();
        Wait wait(loader_);
        auto taken = next();
        wait.isOver = true;
        if (!taken) {
            end(true);
            return c10::nullopt;
        }
        inUse_ = std::move(taken->ticket);
        if (inUse_) deliver(taken->batch, wait.began);
        return c10::optional<Batch>(std::move(taken->batch));
    }

private:
    struct Wait : annotate::Scope {
        explicit Wait(ls_id awaited) : loader(awaited), began(ls_wait_begin(awaited)) {}
        ~Wait() {
            if (!isOver) ls_wait_end(loader);
        }
        ls_id loader;
        std::int64_t began;
        bool isOver = false;
    };

    template <class Batch> void deliver(const Batch& batch, std::int64_t waitBegan) const {
        std::vector<Described> tensors;
        describe(batch, Fields(tensors), 0);
        std::vector<ls_shown> shown;
        for (const Described& tensor : tensors) shown.push_back(tensor.shown());
        ls_batch_deliver_showing(inUse_->batch(), waitBegan, shown.data(), shown.size());
    }

    void end(bool complete) {
        inUse_.reset();
        if (!std::exchange(hasEnded_, true)) ls_epoch_end(loader_, epoch_, complete);
    }

    ls_id loader_;
    std::uint32_t epoch_;
    std::shared_ptr<Ticket> inUse_;
    bool hasEnded_ = false;
};

/// libtorch's own loader, whose iterators take the tickets off again.
template <class Base> class Loader final : public Base {
public:
    using BatchType = decltype(Base::BatchType::batch);
    using Iterator = torch::data::Iterator<BatchType>;

    template <class MakeDataset, class... Rest>
    Loader(std::shared_ptr<Run> run, const MakeDataset& makeDataset, Rest&&... rest)
        : Base(makeDataset(), std::forward<Rest>(rest)...), run_(std::move(run)) {}

    Iterator begin() {
        if (this->shuttle_.in_flight_jobs() != 0) Base::begin();  // It throws, with libtorch's own words.
        const auto pass = std::make_shared<Pass>(*run_);
        Base::begin();
        return Iterator(std::make_unique<torch::data::detail::ValidIterator<BatchType>>(
            [this, pass] { return pass->template take<BatchType>([this] { return this->next(); }); }));
    }
    Iterator end() { return Iterator(std::make_unique<torch::data::detail::SentinelIterator<BatchType>>()); }

private:
    std::shared_ptr<Run> run_;
};

}  // namespace detail

/// What make_data_loader points to, in place of torch::data's classes of these names.
template <class Dataset, class Sampler>
using StatelessDataLoader = detail::Loader<
    torch::data::StatelessDataLoader<detail::WatchedDataset<Dataset>, detail::NumberingSampler<Sampler>>>;
template <class Dataset>
using StatefulDataLoader = detail::Loader<torch::data::StatefulDataLoader<detail::WatchedStatefulDataset<Dataset>>>;

template <class Dataset, class Sampler, std::enable_if_t<!std::decay_t<Dataset>::is_stateful, int> = 0>
auto make_data_loader(Dataset&& dataset, Sampler sampler, torch::data::DataLoaderOptions options) {
    using Source = std::decay_t<Dataset>;
    const torch::data::FullDataLoaderOptions full(options);
    const auto run = detail::Run::declare<Source, Sampler>(dataset, full);
    const auto watch = [&] { return detail::WatchedDataset<Source>{std::forward<Dataset>(dataset), run}; };
    return std::make_unique<StatelessDataLoader<Source, Sampler>>(
        run, watch, detail::NumberingSampler<Sampler>(std::move(sampler), run, full.drop_last), options);
}

template <
    class Sampler = torch::data::samplers::RandomSampler, class Dataset,
    std::enable_if_t<!std::decay_t<Dataset>::is_stateful && std::is_constructible_v<Sampler, std::size_t>, int> = 0>
auto make_data_loader(Dataset&& dataset, torch::data::DataLoaderOptions options = {}) {
    const auto size = dataset.size();
    TORCH_CHECK(size.has_value(), "A dataset with no size needs a sampler of its own");
    return libtorch::make_data_loader(std::forward<Dataset>(dataset), Sampler(*size), options);
}

template <class Dataset, std::enable_if_t<std::decay_t<Dataset>::is_stateful, int> = 0>
auto make_data_loader(Dataset&& dataset, torch::data::DataLoaderOptions options = {}) {
    using Source = std::decay_t<Dataset>;
    const auto run = detail::Run::declare<Source, void>(dataset, torch::data::FullDataLoaderOptions(options));
    const auto watch = [&] { return detail::WatchedStatefulDataset<Source>{std::forward<Dataset>(dataset), run}; };
    return std::make_unique<StatefulDataLoader<Source>>(run, watch, options);
}

}  // namespace loaderscope::libtorch
