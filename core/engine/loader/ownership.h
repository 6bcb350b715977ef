#pragma once

#include "core/engine/memory/memory_system.h"
#include "core/trace/events/object_events.h"

/// The loader's side of the ownership graph. What is declared lasts exactly as long as the C++ object that declares it.
namespace loaderscope::inline engine {

/// The memory and the sink that all parts of one loader share.
class LoaderMemory {
public:
    explicit LoaderMemory(std::shared_ptr<MemorySystem> memory) : memory_(std::move(memory)) {}

    const std::shared_ptr<MemorySystem>& memory() const { return memory_; }
    EventSink& sink() const { return memory_->host().sink(); }

    /// Allocating a block and linking it are two events, as are unlinking and freeing. Both pairs are recorded under
    /// this lock, so whoever holds it sees every live block with its holder.
    std::unique_lock<std::mutex> settled() { return std::unique_lock(mutex_); }

private:
    std::shared_ptr<MemorySystem> memory_;
    std::mutex mutex_;
};

/// An object of the graph, with at most one holder.
class DeclaredObject {
public:
    DeclaredObject(std::shared_ptr<LoaderMemory> loaderMemory, Role role, std::string type, std::string name,
                   BatchId batch = BatchId::None);
    DeclaredObject(DeclaredObject&&) noexcept = default;
    DeclaredObject& operator=(DeclaredObject&&) = delete;
    ~DeclaredObject();

    NodeId id() const { return id_; }
    /// Takes the object from its present holder, which must still exist. None leaves it unheld.
    void handTo(NodeId holder, Relation relation = Relation::Owns);

private:
    std::shared_ptr<LoaderMemory> loaderMemory_;
    NodeId id_;
    NodeId holder_{};
};

/// Buffers that an object of the graph owns. Other references to them should go first.
class Holding {
public:
    using Buffers = std::vector<std::shared_ptr<Buffer>>;

    Holding() = default;
    /// Calls `allocate`, and links what it returns to `holder`.
    static Result<Holding> acquire(std::shared_ptr<LoaderMemory> loaderMemory, NodeId holder,
                                   const std::function<Result<Buffers>()>& allocate);
    Holding(Holding&&) noexcept = default;
    Holding& operator=(Holding&& other) noexcept;
    ~Holding() { release(); }

    const Buffers& buffers() const { return buffers_; }

private:
    void release();

    std::shared_ptr<LoaderMemory> loaderMemory_;
    NodeId holder_{};
    Buffers buffers_;
};

}  // namespace loaderscope::inline engine
