#include "core/engine/loader/ownership.h"

namespace loaderscope::inline engine {
namespace {

void recordLink(EventSink& sink, NodeId holder, NodeId target, Relation relation) {
    if (holder != NodeId::None && target != NodeId::None) sink.record(event::Linked{holder, target, relation});
}

void recordUnlink(EventSink& sink, NodeId holder, NodeId target) {
    if (holder != NodeId::None && target != NodeId::None) sink.record(event::Unlinked{holder, target});
}

}  // namespace

DeclaredObject::DeclaredObject(std::shared_ptr<LoaderMemory> loaderMemory, Role role, std::string type,
                               std::string name, BatchId batch)
    : loaderMemory_(std::move(loaderMemory)), id_(loaderMemory_->sink().newId<NodeId>()) {
    loaderMemory_->sink().record(event::ObjectCreated{
        .object = id_, .role = role, .type = std::move(type), .name = std::move(name), .batch = batch});
}

DeclaredObject::~DeclaredObject() {
    if (!loaderMemory_) return;
    recordUnlink(loaderMemory_->sink(), holder_, id_);
    loaderMemory_->sink().record(event::ObjectDestroyed{id_});
}

void DeclaredObject::handTo(NodeId holder, Relation relation) {
    if (holder == holder_) return;
    recordLink(loaderMemory_->sink(), holder, id_, relation);
    recordUnlink(loaderMemory_->sink(), std::exchange(holder_, holder), id_);
}

Result<Holding> Holding::acquire(std::shared_ptr<LoaderMemory> loaderMemory, NodeId holder,
                                 const std::function<Result<Buffers>()>& allocate) {
    Holding holding;
    holding.loaderMemory_ = std::move(loaderMemory);
    holding.holder_ = holder;
    const auto settled = holding.loaderMemory_->settled();
    LS_ASSIGN(holding.buffers_, allocate());
    for (const auto& buffer : holding.buffers_) {
        recordLink(holding.loaderMemory_->sink(), holder, buffer->id(), Relation::Owns);
    }
    return holding;
}

Holding& Holding::operator=(Holding&& other) noexcept {
    if (this == &other) return *this;
    release();
    loaderMemory_ = std::move(other.loaderMemory_);
    holder_ = other.holder_;
    buffers_ = std::exchange(other.buffers_, {});
    return *this;
}

void Holding::release() {
    if (buffers_.empty()) return;
    const auto settled = loaderMemory_->settled();
    for (auto& buffer : buffers_) {
        recordUnlink(loaderMemory_->sink(), holder_, buffer->id());
        buffer.reset();
    }
    buffers_.clear();
}

}  // namespace loaderscope::inline engine
