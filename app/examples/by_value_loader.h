#pragma once

// Datasets and loaders that take their arguments by value, step for step as libtorch's do.
// Every std::move below is a copy for a class that has no move constructor.

#include "support/loader.h"

namespace example {

struct Stack {
    std::unique_ptr<Batch> operator()(const std::vector<Sample>& samples) const { return stack(samples); }
};

template <class Source, class Transform> class MapDataset {
public:
    MapDataset(Source source, Transform transform) : source_(std::move(source)), transform_(std::move(transform)) {}

    std::size_t size() const { return source_.size(); }
    std::unique_ptr<Batch> getBatch(Indices indices) const {
        return transform_(readSamples(indices, [this](std::size_t index) { return source_.get(index); }));
    }

private:
    Source source_;
    Transform transform_;
};

template <class Source, class Transform> MapDataset<Source, Transform> map(Source source, Transform transform) {
    return {std::move(source), std::move(transform)};
}

template <class Self> class Dataset {
public:
    template <class Transform> auto map(Transform transform) & {
        return example::map(static_cast<Self&>(*this), std::move(transform));
    }

private:
    Dataset() = default;
    friend Self;
};

template <class Source> class DataLoader final : public Loader {
public:
    DataLoader(Source dataset, const LoaderOptions& options) : Loader(dataset.size(), options) {
        for (unsigned worker = 0; worker < options.workers; ++worker) {
            workers_.emplace_back(
                [this, worker, dataset] { serve(worker, [&](Indices indices) { return dataset.getBatch(indices); }); });
        }
        if (options.workers > 0) return;
        dataset_ = std::make_unique<Source>(std::move(dataset));
        fetchInLoop_ = [this](Indices indices) { return dataset_->getBatch(indices); };
    }

private:
    std::unique_ptr<Source> dataset_;
};

template <class Source> std::unique_ptr<Loader> makeSequentialLoader(Source dataset, const LoaderOptions& options) {
    return std::make_unique<DataLoader<Source>>(std::move(dataset), options);
}

template <class Source> std::unique_ptr<Loader> makeDataLoader(Source dataset, const LoaderOptions& options) {
    return makeSequentialLoader(std::move(dataset), options);
}

}  // namespace example
