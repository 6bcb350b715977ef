#pragma once

#include "core/engine/data/tensor.h"
#include "core/trace/events/object_events.h"

namespace loaderscope::inline engine {

/// How a batch's samples lie now. Contiguous is one buffer, in index order, with no gaps.
enum class Contiguity { Contiguous, Noncontiguous };
/// Which of those states a batch may be in.
enum class ContiguityPolicy { Auto, Contiguous, Noncontiguous };

/// Memory that no allocator of ours made, on the device of the batch that is given it.
struct OutsideMemory {
    std::span<std::byte> bytes;
    std::shared_ptr<void> owner;  ///< Held for as long as anything uses the bytes.
};

/// Samples of one type and rank, each with a shape of its own. A call that fails leaves the batch unchanged. It is
/// move-only, and const calls alone may run on several threads at once. docs/contributing/engine.md has the contract.
class Batch {
public:
    static constexpr std::size_t maxSamples = std::size_t{1} << 24;
    static constexpr std::size_t maxRank = 64;

    /// Empty and untyped, with the policy Auto. `Batch({memory})` is in pageable host memory.
    explicit Batch(Residence residence);
    /// Leaves the source as reset() does.
    Batch(Batch&& other) noexcept;
    Batch& operator=(Batch&& other) noexcept;
    ~Batch() = default;

    const Residence& residence() const { return residence_; }
    DType dtype() const { return contents_.dtype; }
    std::optional<std::size_t> rank() const { return contents_.rank; }
    const std::string& layout() const { return contents_.layout; }
    ContiguityPolicy policy() const { return policy_; }
    bool isContiguous() const { return contents_.contiguous; }
    Contiguity state() const { return isContiguous() ? Contiguity::Contiguous : Contiguity::Noncontiguous; }
    bool isAllocated() const;
    std::size_t size() const { return contents_.shapes.size(); }
    const std::vector<Shape>& shapes() const { return contents_.shapes; }
    /// Of the samples.
    std::uint64_t bytes() const { return contents_.bytes(); }
    /// Of every buffer that the batch keeps alive, each once and in full.
    std::uint64_t capacity() const { return contents_.capacity(Shares::Count); }
    /// Those buffers, in order of first use.
    std::vector<std::shared_ptr<Buffer>> buffers() const { return contents_.buffers(Shares::Count); }
    /// Where each sample lies and how it is held. A batch knows of no padding, so extents are whole shapes.
    std::vector<SamplePlacement> placements() const;

    // The first four fail on a change once the batch is allocated.
    Result<void> setDevice(DeviceSide device);
    Result<void> setPinned(bool pinned);
    Result<void> setType(DType dtype);
    Result<void> setRank(std::size_t rank);
    /// Empty, or one letter per axis.
    Result<void> setLayout(std::string layout);
    /// The new order waits for the old one.
    Result<void> setOrder(std::shared_ptr<Stream> order);
    /// Fails if allocated storage is in the other state.
    Result<void> setPolicy(ContiguityPolicy policy);
    /// Blocks until the work on the batch's stream has ended.
    Result<void> synchronize() const;

    /// Allocates only where the storage does not fit, and then at least a tenth more than it had. Contents are
    /// unspecified afterwards. Bytes and strings are held as arrays of single bytes.
    Result<void> resize(std::vector<Shape> shapes, DType dtype, std::optional<Contiguity> state = {});
    /// Leaves the batch noncontiguous, and the other samples where they are.
    Result<void> resizeSample(std::size_t index, Shape shape);
    /// Keeps the first `count` samples and adds empty ones.
    Result<void> setSize(std::size_t count);
    /// Makes room in one buffer. Samples keep their values, as they do in the next four calls.
    Result<void> reserve(std::uint64_t bytes);
    /// Makes room in a buffer for each of `count` samples, present or to come.
    Result<void> reserve(std::uint64_t bytesEach, std::size_t count);
    /// Gives up spare room, and buffers that aliases only partly use. Shares stay.
    Result<void> shrinkToFit();
    Result<void> makeContiguous();
    /// Copies nothing: each sample goes on holding its slice.
    Result<void> makeNoncontiguous();
    /// Drops storage, type, shapes and layout. Residence and policy stay.
    void reset();

    Result<SampleView> sample(std::size_t index);
    Result<ConstSampleView> sample(std::size_t index) const;
    /// The sample as a tensor that keeps its whole buffer alive. Writes show through.
    Result<Tensor> sampleAsTensor(std::size_t index) const;
    /// Likewise for samples of equal shape that lie back to back in one buffer, with the count as the first axis.
    Result<Tensor> asTensor() const;
    /// Takes any shapes, if they have as many elements in all as `shape`.
    Result<Tensor> asTensor(Shape shape) const;

    /// Shares the source's memory, and leaves the batch noncontiguous. Type, rank, device and pinnedness must match,
    /// and so must the layout unless the source has none.
    Result<void> setSample(std::size_t index, const Tensor& source);
    Result<void> setSample(std::size_t index, const Batch& source, std::size_t sourceIndex);
    /// Takes the source's residence, properties, state and buffers. The policy stays.
    Result<void> shareData(const Batch& source);
    /// Lays the samples out contiguously in outside memory.
    Result<void> shareData(OutsideMemory memory, std::vector<Shape> shapes, DType dtype);

    // Copies cross devices and pinnedness, and are ready in this batch's order: see copyBytes().

    /// Type, rank and layout must match as for setSample(). In a contiguous batch the element count must too.
    Result<void> copySample(std::size_t index, const Tensor& source);
    Result<void> copySample(std::size_t index, const Batch& source, std::size_t sourceIndex);
    /// Resizes to the source's shapes and type, and takes its layout and values.
    Result<void> copyFrom(const Batch& source);

private:
    enum class Shares { Count, Skip };

    /// The memory that a sample, or a contiguous batch, may use.
    struct Storage {
        BufferSlice slice;
        std::uint64_t roomBytes = 0;
        Relation relation = Relation::Owns;

        bool isShare() const { return relation == Relation::Shares; }
    };

    /// All that reset() drops. A call that can fail prepares new contents on the side, and moves them in last.
    struct Contents {
        DType dtype = DType::None;
        std::optional<std::size_t> rank;
        std::string layout;
        std::vector<Shape> shapes;
        std::vector<std::uint64_t> sampleBytes;
        /// By sample. A noncontiguous batch keeps spare storage past the last one.
        std::vector<Storage> storage;
        bool contiguous = false;
        Storage whole;  ///< Only while contiguous.

        /// Checks the shapes, and gives them no storage yet.
        Result<Contents> withShapes(std::vector<Shape> newShapes, DType newType) const;
        /// Checks a shape that is meant for sample `index`.
        Result<std::uint64_t> bytesFor(std::size_t index, const Shape& shape) const;
        std::uint64_t bytes() const;
        std::vector<std::shared_ptr<Buffer>> buffers(Shares shares) const;
        std::uint64_t capacity(Shares shares) const;
        SampleView view(std::size_t index) const {
            return {{storage[index].slice.data(), sampleBytes[index]}, shapes[index], dtype};
        }
        /// Becomes contiguous.
        void layOutIn(Storage buffer);
        /// Becomes noncontiguous, with every sample where it was.
        void dissolve();
        void replaceSample(std::size_t index, Shape shape, std::uint64_t bytes, Storage held);
    };

    static Result<void> checkRankLimit(std::size_t rank);
    static Result<void> checkSizeLimit(std::size_t count);
    static Result<void> checkCanGrow(const Storage& storage, std::uint64_t bytes, std::size_t index);
    static Error sourceMismatch(std::size_t index, std::string_view property, std::string_view expected,
                                std::string_view actual);
    Result<void> checkIndex(std::size_t index) const;
    Result<void> checkPolicyAllows(Contiguity state) const;
    Result<void> checkUnallocated(std::string_view property, std::string_view present, std::string_view asked) const;
    Result<void> checkSampleSource(std::size_t index, const Tensor& source) const;

    Result<Storage> allocate(std::uint64_t bytes) const;
    /// The same storage if `bytes` fit in it, and otherwise a new buffer.
    Result<Storage> withRoom(const Storage& storage, std::uint64_t bytes, std::size_t index) const;
    /// Chooses the state of `next` and finds its storage, in that of `old` where it fits.
    Result<void> place(Contents& next, const Contents& old, std::optional<Contiguity> asked) const;
    Result<void> placeTogether(Contents& next, Storage whole, std::uint64_t oldCapacity) const;
    Result<void> placeApart(Contents& next, const Contents& old) const;
    /// Places new shapes and takes them, without values.
    Result<void> adopt(Contents next, std::optional<Contiguity> asked);
    /// Takes contents that are placed already, and brings the present samples' values along.
    Result<void> moveTo(Contents next);
    Result<void> moveToOneBuffer(std::uint64_t bytes);
    Result<void> copyValues(const Contents& to, const Batch& from) const;
    bool sharesMemoryWith(const Batch& other) const;
    Result<Tensor> tensorOver(BufferSlice slice, Shape shape, std::string layout) const;

    Residence residence_;
    ContiguityPolicy policy_ = ContiguityPolicy::Auto;
    Contents contents_;
};

}  // namespace loaderscope::inline engine
