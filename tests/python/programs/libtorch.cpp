// Faulty and healthy libtorch datasets. The first argument picks one. Tests find a line by the [label] in its comment.

#include <cstdio>
#include <torch/data/dataloader.h>
#include <torch/data/datasets/base.h>
#include <torch/data/datasets/map.h>
#include <torch/data/transforms/stack.h>

constexpr std::int64_t width = 2000;
std::string scenario;

class Rows : public torch::data::datasets::Dataset<Rows> {
public:
    Rows() {
        if (scenario == "copied") table_ = new float[width];  // [table-new]
    }
    ~Rows() override { delete[] table_; }  // [table-delete]

    torch::data::Example<> get(std::size_t index) override {
        return {row(static_cast<float>(index)), torch::full({1}, static_cast<float>(index))};
    }
    torch::optional<std::size_t> size() const override { return 32; }

private:
    static torch::Tensor row(float value) {
        if (scenario == "small") {
            std::vector<float> few(8, value);
            return torch::from_blob(few.data(), {8}).slice(0, 2, 6);  // [small-view]
        }
        std::vector<float> values(width, value);                                                   // [values]
        if (scenario == "dangling") return torch::from_blob(values.data(), {width});               // [view]
        if (scenario == "overrun") return torch::from_blob(values.data(), {2, width})[0].clone();  // [overrun]
        if (value < 16) return torch::from_blob(values.data(), {width}).clone();
        const auto kept = std::make_shared<std::vector<float>>(std::move(values));
        return torch::from_blob(kept->data(), {width}, [kept](void*) {});
    }

    float* table_ = nullptr;
};

int main(int, char** argv) {
    scenario = argv[1];
    Rows rows;
    const auto loader = torch::data::make_data_loader(rows.map(torch::data::transforms::Stack<>()),
                                                      torch::data::DataLoaderOptions(8).workers(2));
    std::int64_t wrong = 0;
    for (const auto& batch : *loader) wrong += batch.data.ne(batch.target).any(1).sum().item<std::int64_t>();
    std::printf("%d wrong\n", static_cast<int>(wrong));
}
