// A dataset owns a raw array, and the loader takes datasets by value.
//
// Declaring a destructor takes away the move constructor, so each step from map() to the loader
// copies the dataset. A copy copies the pointer, not the array, and its destructor frees it.

#include "by_value_loader.h"

using namespace example;

class CustomDataset : public Dataset<CustomDataset> {
public:
    static constexpr std::size_t valueCount = 1024;
    static constexpr std::size_t sampleLength = 4;

#if FIXED
    // The copies share the array, and the last of them frees it. No destructor is needed.
    CustomDataset() : buffer_(makeBuffer(valueCount)) {
        values_ = buffer_.get();
        self_.shares(values_);
        fill();
    }
#else
    CustomDataset() {
        values_ = self_.allocate<float>(valueCount);
        fill();
    }
    ~CustomDataset() { self_.free(values_); }
#endif

    std::size_t size() const { return valueCount / sampleLength; }

    Sample get(std::size_t index) const {
        Sample sample(sampleLength);
        self_.read(sample.data(), values_ + index * sampleLength, sampleLength);
        return sample;
    }

private:
    void fill() { self_.write(values_, sampleOfLength(0, valueCount).data(), valueCount); }

#if FIXED
    Buffer buffer_;
#endif
    float* values_ = nullptr;
    annotate::Object self_{"CustomDataset"};
};

// The one argument is the number of workers. Like libtorch, the loader has none by default.
int main(int argc, char** argv) {
    const LoaderOptions options{.workers = argc > 1 ? static_cast<unsigned>(std::atoi(argv[1])) : 0};

    CustomDataset dataset;
    const auto loader = makeDataLoader(dataset.map(Stack()), options);
    while (const StackedBatch* batch = loader->next()) trainOn(batch->values());
}
