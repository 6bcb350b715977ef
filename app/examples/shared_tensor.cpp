// A tensor is borrowed, then reshaped by its owner while the borrower still reads.
//
// As in early Caffe2, a tensor allocates on first use and drops its buffer when its size changes.
// Here that happens only at an epoch's short last batch, so the first fifteen steps go well.

#include "support/loader.h"

#include <algorithm>

using namespace example;

class Tensor {
public:
    Tensor(const char* name, ls_role role) : self_("Tensor", name, role) {}
    const annotate::Object& annotation() const { return self_; }

    void reshape(const Shape& shape) {
        if (elementCount(shape) != elementCount(shape_)) {
            self_.dropAll();
            buffer_.reset();
            data_ = nullptr;
        }
        shape_ = shape;
    }

    float* mutableData() {
        if (data_) return data_;
        buffer_ = makeBuffer(elementCount(shape_));
        data_ = buffer_.get();
        self_.owns(data_);
        self_.describe(LS_FLOAT32, shape_, data_);
        return data_;
    }

    void shareData(const Tensor& source) {
        self_.dropAll();
        shape_ = source.shape_;
        data_ = source.data_;
#if FIXED
        // Holding the buffer keeps it alive, whatever its first owner does.
        buffer_ = source.buffer_;
        self_.shares(data_);
#else
        self_.borrows(data_);
#endif
        self_.describe(LS_FLOAT32, shape_, data_);
    }

    float largest() const {
        if (!data_) return 0;
        std::vector<float> values(elementCount(shape_));
        self_.read(values.data(), data_, values.size());
        return std::ranges::max(values);
    }

private:
    Shape shape_;
    Buffer buffer_;
    float* data_ = nullptr;
    annotate::Object self_;
};

// A named slot of a workspace, which makes its tensor when first asked for it.
class Blob {
public:
    Blob(const char* name, ls_role role) : name_(name), role_(role), self_("Blob", name) {}

    Tensor& getMutable() {
        if (!tensor_) {
            tensor_ = std::make_unique<Tensor>(name_, role_);
            self_.owns(tensor_->annotation());
        }
        return *tensor_;
    }

private:
    const char* name_;
    ls_role role_;
    std::unique_ptr<Tensor> tensor_;
    annotate::Object self_;
};

int main() {
    const auto read = [](std::size_t index) { return sampleOfLength(index, 784); };
    Loader loader(250, {}, [&](Indices indices) { return stack(readSamples(indices, read)); });
    Blob inputBlob("input", LS_ROLE_TENSOR);
    Blob monitorBlob("monitor", LS_ROLE_VIEW);

    float peak = 0;
    while (const StackedBatch* batch = loader.next()) {
        Tensor& input = inputBlob.getMutable();
        Tensor& monitor = monitorBlob.getMutable();
        input.reshape(batch->shape());
        peak = std::max(peak, monitor.largest());  // Of the step before.

        std::ranges::copy(batch->values(), input.mutableData());
        trainOn({input.mutableData(), batch->values().size()});
        monitor.shareData(input);
    }
    return peak <= 1 ? 0 : 1;
}
