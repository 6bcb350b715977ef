// libtorch loaders under the public headers. The first argument picks one. Tests find a line by its [label].

#include <cstdio>
#include <loaderscope/libtorch.hpp>
#include <torch/data/datasets/map.h>
#include <torch/data/datasets/stateful.h>
#include <torch/data/samplers/stream.h>
#include <torch/data/transforms/stack.h>

namespace data = torch::data;
namespace watched = loaderscope::libtorch;
using Stack = data::transforms::Stack<>;
using Sequential = data::samplers::SequentialSampler;

constexpr std::int64_t width = 2000;
std::string scenario;

class Rows : public data::datasets::Dataset<Rows>, loaderscope::annotate::Tracked<Rows> {
public:
    Rows() {
        if (scenario == "copied") table_ = new float[width];
    }
    ~Rows() override { delete[] table_; }

    data::Example<> get(std::size_t index) override {
        if (scenario == "failing" && index == 13) throw std::runtime_error("row 13 is torn");
        if (scenario == "slow") std::this_thread::sleep_for(std::chrono::milliseconds(4));
        const std::int64_t length = scenario == "unstacked" ? width + index : scenario == "kept" ? 64 * width : width;
        return {torch::full({length}, static_cast<float>(index)), torch::full({}, static_cast<std::int64_t>(index))};
    }
    torch::optional<std::size_t> size() const override { return scenario == "slow" || scenario == "kept" ? 240 : 30; }

private:
    float* table_ = nullptr;
};

struct Pair {
    torch::Tensor left;
};

void describeFields(const Pair& batch, const loaderscope::libtorch::Fields& fields) {
    fields.add("left", batch.left);
}

struct Pairs : data::datasets::StreamDataset<Pairs, Pair> {
    Pair get_batch(std::size_t count) override { return {torch::zeros({5, static_cast<std::int64_t>(count)}).t()}; }
    torch::optional<std::size_t> size() const override { return torch::nullopt; }
};

struct Countdown : data::datasets::StatefulDataset<Countdown, torch::Tensor> {
    torch::optional<torch::Tensor> get_batch(std::size_t count) override {
        if (left-- <= 0) return torch::nullopt;
        return torch::zeros({static_cast<std::int64_t>(count)}, torch::kUInt8);
    }
    torch::optional<std::size_t> size() const override { throw std::logic_error("it has no size"); }
    void reset() override { left = 3; }
    void save(torch::serialize::OutputArchive&) const override {}
    void load(torch::serialize::InputArchive&) override {}
    int left = 0;
};

template <class Loader> void printTargets(Loader& loader) {
    for (const auto& batch : loader) {
        for (std::int64_t slot = 0; slot < batch.target.size(0); ++slot)
            std::printf("%d ", batch.target[slot].template item<int>());
        std::puts("");
    }
}

int main(int, char** argv) {
    scenario = argv[1];
    Rows rows;
    const auto options = data::DataLoaderOptions(8).workers(2);
    if (scenario == "shuffled" || scenario == "copied") {
        const auto loader = watched::make_data_loader(rows.map(Stack()), options);  // [made]
        for (int epoch = 0; epoch < 2; ++epoch) printTargets(*loader);
    } else if (scenario == "failing") {
        try {
            printTargets(*watched::make_data_loader<Sequential>(rows.map(Stack()), options));
        } catch (const data::WorkerException& error) {
            std::puts(error.what());
        }
    } else if (scenario == "unstacked") {
        const auto loader = watched::make_data_loader<Sequential>(rows, data::DataLoaderOptions(8).drop_last(true));
        for (const auto& batch : *loader) std::printf("%zu\n", batch.size());
        for ([[maybe_unused]] const auto& batch : *loader) break;
    } else if (scenario == "streams") {
        const auto pairs = watched::make_data_loader(Pairs(), data::samplers::StreamSampler(12), 4);
        for (const Pair& batch : *pairs) std::printf("%d\n", static_cast<int>(batch.left.numel()));
        const auto countdown = watched::make_data_loader(Countdown(), data::DataLoaderOptions(2).workers(1));
        for (int epoch = 0; epoch < 2; ++epoch) {
            for (const torch::Tensor& batch : *countdown) std::printf("%d\n", static_cast<int>(batch.numel()));
        }
    } else {
        std::vector<torch::Tensor> kept;
        const auto loader = watched::make_data_loader<Sequential>(rows.map(Stack()), 4);
        for (const auto& batch : *loader) {  // [loop]
            if (scenario == "kept") kept.push_back(batch.data[0]);
            std::this_thread::sleep_for(std::chrono::milliseconds(2));
        }
    }
}
