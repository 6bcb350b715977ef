// A wrapper stores its native handle in one field and releases another.
//
// The base class closes `handle_`, but Session keeps what it opened in a field of its own.
// `handle_` stays null, so every session looks closed and none is.

#include "support/loader.h"

using namespace example;

// The native library: a session is a megabyte of working memory.
constexpr std::size_t sessionFloats = 256 * 1024;

class DisposableObject {
public:
    DisposableObject(const DisposableObject&) = delete;
    DisposableObject& operator=(const DisposableObject&) = delete;

protected:
    explicit DisposableObject(const char* type) : self_(type) {}
    ~DisposableObject() {
        if (handle_) self_.free(handle_);
    }

    float* handle_ = nullptr;
    annotate::Object self_;
};

class Session final : public DisposableObject {
public:
    Session() : DisposableObject("Session") { native() = self_.allocate<float>(sessionFloats); }

    float run(std::span<const float> input) {
        self_.write(native(), input.data(), input.size());
        return trainOn({native(), input.size()});
    }

private:
#if FIXED
    // The handle lives in one field, the one that is released.
    float*& native() { return handle_; }
#else
    float*& native() { return session_; }
    float* session_ = nullptr;
#endif
};

int main() {
    const auto read = [](std::size_t index) { return sampleOfLength(index, 784); };
    Loader loader(256, {}, [&](Indices indices) { return stack(readSamples(indices, read)); });

    while (const StackedBatch* batch = loader.next()) {
        Session session;
        session.run(batch->values());
    }
}
