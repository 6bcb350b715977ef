#include "core/loader/ownership.h"

namespace loaderscope {
namespace {

void recordLink(EventSink& sink, NodeId holder, NodeId target, Relation relation) {
    if (holder != NodeId::None && target != NodeId::None) sink.record(event::Linked{holder, target, relation});
}

void recordUnlink(EventSink& sink, NodeId holder, NodeId target) {
    if (holder != NodeId::None && target != NodeId::None) sink.record(event::Unlinked{holder, target});
}

}  // namespace

DeclaredObject::DeclaredObject(std::shared_ptr<Ledger> ledger, Role role, std::string type, std::string name,
                               BatchId batch)
    : ledger_(std::move(ledger)), id_(ledger_->sink().newId<NodeId>()) {
    ledger_->sink().record(event::ObjectCreated{
        .object = id_, .role = role, .type = std::move(type), .name = std::move(name), .batch = batch});
}

DeclaredObject::~DeclaredObject() {
    if (!ledger_) return;
    recordUnlink(ledger_->sink(), holder_, id_);
    ledger_->sink().record(event::ObjectDestroyed{id_});
}

void DeclaredObject::handTo(NodeId holder, Relation relation) {
    if (holder == holder_) return;
    recordLink(ledger_->sink(), holder, id_, relation);
    recordUnlink(ledger_->sink(), std::exchange(holder_, holder), id_);
}

Result<Holding> Holding::acquire(std::shared_ptr<Ledger> ledger, NodeId holder,
                                 const std::function<Result<Buffers>()>& allocate) {
    Holding holding;
    holding.ledger_ = std::move(ledger);
    holding.holder_ = holder;
    const auto settled = holding.ledger_->settled();
    LS_ASSIGN(holding.buffers_, allocate());
    for (const auto& buffer : holding.buffers_) {
        recordLink(holding.ledger_->sink(), holder, buffer->id(), Relation::Owns);
    }
    return holding;
}

Holding& Holding::operator=(Holding&& other) noexcept {
    if (this == &other) return *this;
    release();
    ledger_ = std::move(other.ledger_);
    holder_ = other.holder_;
    buffers_ = std::exchange(other.buffers_, {});
    return *this;
}

void Holding::release() {
    if (buffers_.empty()) return;
    const auto settled = ledger_->settled();
    for (auto& buffer : buffers_) {
        recordUnlink(ledger_->sink(), holder_, buffer->id());
        buffer.reset();
    }
    buffers_.clear();
}

}  // namespace loaderscope
