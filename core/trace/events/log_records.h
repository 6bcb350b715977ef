#pragma once

#include "core/base/wire/log.h"
#include "core/trace/events/census_events.h"
#include "core/trace/events/memory_events.h"

/// Records that exist only in a process's log. They know blocks, stacks and GPUs as the process does, by address and
/// index, and the recorder turns them into events. No trace holds them, so they can change freely.
namespace loaderscope::inline trace::logged {

/// Comes before the first stack that enters it.
struct ModuleMapped {
    static constexpr EventDeclaration declaration{1024};
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::uint64_t fileOffset = 0;
    std::string path;
    LOADERSCOPE_FIELDS(start, end, fileOffset, path)
};

/// It holds plain 64-bit words: a slot, then return addresses and frames' tokens, innermost first.
struct StackStored {
    static constexpr EventDeclaration declaration{1025};
    LOADERSCOPE_FIELDS()
};

struct FrameNamed {
    static constexpr EventDeclaration declaration{1026};
    std::uint64_t token = 0;
    std::uint32_t line = 0;
    std::string file;
    std::string function;
    LOADERSCOPE_FIELDS(token, line, file, function)
};

struct HeapAllocated {
    static constexpr EventDeclaration declaration{1027};
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    AllocatorFamily family{};
    bool isShared = false;
    BatchId batch{};
    std::optional<std::uint64_t> sample;
    LOADERSCOPE_FIELDS(address, bytes, family, isShared, batch, sample)
};

struct HeapFreed {
    static constexpr EventDeclaration declaration{1028};
    std::uint64_t address = 0;
    AllocatorFamily family{};
    AllocatorFamily allocatedWith{};
    std::uint32_t priorState = 0;  ///< An ls_block_state.
    LOADERSCOPE_FIELDS(address, family, allocatedWith, priorState)
};

struct Unmapped {
    static constexpr EventDeclaration declaration{1029};
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    std::uint64_t movedTo = 0;
    std::uint64_t movedBytes = 0;
    LOADERSCOPE_FIELDS(address, bytes, movedTo, movedBytes)
};

/// A tensor is made over memory that it does not own. `storage` is the address of its storage object.
struct AliasMade {
    static constexpr EventDeclaration declaration{1030};
    std::uint64_t storage = 0;
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    BatchId batch{};
    bool isHeapBypassed = false;
    LOADERSCOPE_FIELDS(storage, address, bytes, batch, isHeapBypassed)
};

/// Comes before the block's release.
struct AliasOrphaned {
    static constexpr EventDeclaration declaration{1031};
    std::uint64_t storage = 0;
    std::uint64_t blockAddress = 0;
    std::uint64_t blockBytes = 0;
    LOADERSCOPE_FIELDS(storage, blockAddress, blockBytes)
};

struct AliasUsed {
    static constexpr EventDeclaration declaration{1032};
    std::uint64_t storage = 0;
    std::uint64_t offsetBytes = 0;
    bool isWrite = false;
    LOADERSCOPE_FIELDS(storage, offsetBytes, isWrite)
};

struct AliasEnded {
    static constexpr EventDeclaration declaration{1033};
    std::uint64_t storage = 0;
    LOADERSCOPE_FIELDS(storage)
};

struct FileOpened {
    static constexpr EventDeclaration declaration{1034};
    std::uint32_t descriptor = 0;
    std::string path;
    bool isForReading = false;
    LOADERSCOPE_FIELDS(descriptor, path, isForReading)
};

struct ChildEnded {
    static constexpr EventDeclaration declaration{1035};
    std::uint32_t process = 0;
    std::optional<std::uint32_t> exitCode;
    std::optional<std::uint32_t> signal;
    LOADERSCOPE_FIELDS(process, exitCode, signal)
};

/// A StageEnded and the next StageBegan in one record. Either stage may be empty.
struct StageChanged {
    static constexpr EventDeclaration declaration{1036};
    BatchId batch{};
    std::optional<std::uint32_t> worker;
    std::string ended;
    std::optional<std::uint64_t> endedSample;
    std::uint64_t durationNs = 0;
    std::string begun;
    std::optional<std::uint64_t> begunSample;
    LOADERSCOPE_FIELDS(batch, worker, ended, endedSample, durationNs, begun, begunSample)
};

/// After these fields, each SampleRead has a signed step from the sample before, or from 0, and a group with its fields
/// after `sample`.
struct SamplesPacked {
    static constexpr EventDeclaration declaration{1037};
    BatchId batch{};
    std::uint32_t firstSlot = 0;
    LOADERSCOPE_FIELDS(batch, firstSlot)
};

/// A launcher has told the process that its job spans machines.
struct NodeSeen {
    static constexpr EventDeclaration declaration{1038};
    std::uint32_t node = 0;
    std::uint32_t nodes = 0;
    LOADERSCOPE_FIELDS(node, nodes)
};

/// Comes before anything else names the device, which is CUDA's index.
struct GpuSeen {
    static constexpr EventDeclaration declaration{1280};
    std::uint32_t device = 0;
    bool hasPytorch = false;
    std::string uuid;
    std::optional<std::uint64_t> totalBytes;
    LOADERSCOPE_FIELDS(device, hasPytorch, uuid, totalBytes)
};

// From PyTorch's caching allocator. A stream is known only where the requested size is.

struct GpuSettingsChanged {
    static constexpr EventDeclaration declaration{1281};
    std::string options;
    LOADERSCOPE_FIELDS(options)
};

struct GpuReserved {
    static constexpr EventDeclaration declaration{1282};
    std::uint32_t device = 0;
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    bool isExpandable = false;
    std::uint64_t stream = 0;
    std::optional<std::uint64_t> privatePool;
    LOADERSCOPE_FIELDS(device, address, bytes, isExpandable, stream, privatePool)
};

struct GpuReleased {
    static constexpr EventDeclaration declaration{1283};
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;  ///< 0 for a whole segment, which may be released twice.
    bool isInsideRequest = false;
    bool followsRefusal = false;
    LOADERSCOPE_FIELDS(address, bytes, isInsideRequest, followsRefusal)
};

struct GpuAllocated {
    static constexpr EventDeclaration declaration{1284};
    std::uint32_t device = 0;
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    std::optional<std::uint64_t> requestedBytes;
    std::uint64_t stream = 0;
    std::optional<std::uint64_t> privatePool;
    LOADERSCOPE_FIELDS(device, address, bytes, requestedBytes, stream, privatePool)
};

struct GpuFreed {
    static constexpr EventDeclaration declaration{1285};
    std::uint64_t address = 0;
    bool isDeferred = false;  ///< It comes again once it is complete.
    LOADERSCOPE_FIELDS(address, isDeferred)
};

struct GpuRefused {
    static constexpr EventDeclaration declaration{1286};
    std::uint32_t device = 0;
    std::uint64_t bytes = 0;
    std::optional<std::uint64_t> deviceFreeBytes;
    std::uint64_t stream = 0;
    LOADERSCOPE_FIELDS(device, bytes, deviceFreeBytes, stream)
};

// From PyTorch's pinned allocator.

struct PinnedAllocated {
    static constexpr EventDeclaration declaration{1287};
    std::uint64_t address = 0;
    std::uint64_t requestedBytes = 0;
    std::uint64_t handle = 0;
    LOADERSCOPE_FIELDS(address, requestedBytes, handle)
};

struct PinnedFreed {
    static constexpr EventDeclaration declaration{1288};
    std::uint64_t handle = 0;
    LOADERSCOPE_FIELDS(handle)
};

// From calls to the CUDA runtime.

struct CudaAllocated {
    static constexpr EventDeclaration declaration{1289};
    std::uint32_t device = 0;
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    bool isByPytorch = false;
    LOADERSCOPE_FIELDS(device, address, bytes, isByPytorch)
};

struct CudaRefused {
    static constexpr EventDeclaration declaration{1290};
    std::uint32_t device = 0;
    std::uint64_t bytes = 0;
    bool isByPytorch = false;
    LOADERSCOPE_FIELDS(device, bytes, isByPytorch)
};

struct CudaPinned {
    static constexpr EventDeclaration declaration{1291};
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    bool isSegment = false;
    LOADERSCOPE_FIELDS(address, bytes, isSegment)
};

/// Of GPU or pinned memory.
struct CudaFreed {
    static constexpr EventDeclaration declaration{1292};
    std::uint64_t address = 0;
    LOADERSCOPE_FIELDS(address)
};

struct CudaReset {
    static constexpr EventDeclaration declaration{1293};
    std::uint32_t device = 0;
    LOADERSCOPE_FIELDS(device)
};

struct CudaCopied {
    static constexpr EventDeclaration declaration{1294};
    std::uint32_t device = 0;
    std::uint64_t target = 0;
    std::uint64_t source = 0;
    std::uint64_t bytes = 0;
    bool isPinned = false;
    std::uint64_t durationNs = 0;  ///< 0 if it was not timed.
    LOADERSCOPE_FIELDS(device, target, source, bytes, isPinned, durationNs)
};

/// Of the batch that was just delivered.
struct BatchNotPinned {
    static constexpr EventDeclaration declaration{1295};
    std::string why;
    LOADERSCOPE_FIELDS(why)
};

struct BackwardCalled {
    static constexpr EventDeclaration declaration{1296};
    bool isBeginning = false;  ///< The end is not logged if it throws.
    LOADERSCOPE_FIELDS(isBeginning)
};

struct AutogradThreadSeen {
    static constexpr EventDeclaration declaration{1297};
    LOADERSCOPE_FIELDS()
};

/// A piece of the census that the next CensusEnded ends, laid out as core/base/wire/census.h says.
struct CensusPart {
    static constexpr EventDeclaration declaration{1298};
    bool isOfPages = false;  ///< Or else of claims.
    std::string bytes;
    LOADERSCOPE_FIELDS(isOfPages, bytes)
};

/// Something of the program's that claims memory.
struct NamedOwner {
    std::uint32_t parent = 0;  ///< Counted from 1 among the owners before it; 0 if it has none.
    MemoryRole role = MemoryRole::Variables;
    std::string name;  ///< It goes on from its parent's: ".features".
    std::string remark;
    LoaderId loader{};       ///< If it is that loader's dataset.
    bool isCarried = false;  ///< It was not searched again, so its claims of the census before still stand.
    std::string file;        ///< With the next two, where it is set.
    std::string function;
    std::uint32_t line = 0;
    LOADERSCOPE_FIELDS(parent, role, name, remark, loader, isCarried, file, function, line)
};

struct CensusEnded {
    static constexpr EventDeclaration declaration{1299};
    CensusOccasion occasion = CensusOccasion::Delivery;
    std::vector<NamedOwner> owners;
    std::uint64_t durationNs = 0;
    bool isCutShort = false;
    LOADERSCOPE_FIELDS(occasion, owners, durationNs, isCutShort)
};

}  // namespace loaderscope::inline trace::logged

// clang-format off
#define LOADERSCOPE_EACH_LOG_RECORD(X) \
    X(ModuleMapped) X(StackStored) X(FrameNamed) X(HeapAllocated) X(HeapFreed) X(Unmapped) X(AliasMade) \
    X(AliasOrphaned) X(AliasUsed) X(AliasEnded) X(FileOpened) X(ChildEnded) X(StageChanged) X(SamplesPacked) \
    X(NodeSeen) X(GpuSeen) X(GpuSettingsChanged) X(GpuReserved) X(GpuReleased) X(GpuAllocated) X(GpuFreed) \
    X(GpuRefused) X(PinnedAllocated) X(PinnedFreed) X(CudaAllocated) X(CudaRefused) X(CudaPinned) X(CudaFreed) \
    X(CudaReset) X(CudaCopied) X(BatchNotPinned) X(BackwardCalled) X(AutogradThreadSeen) X(CensusPart) X(CensusEnded)
// clang-format on
