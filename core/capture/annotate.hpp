#pragma once

#include "core/capture/annotate.h"

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

/// annotate.h for C++17 and later: objects and scopes that end by themselves.
namespace loaderscope::annotate {

/// A member that stands for the object around it in the ownership graph.
///
/// It is copied and moved the way a raw pointer or a shared_ptr beside it is: a copy holds what the original holds, and
/// a move takes that over. A class that copies deeply gives its copy a new Object instead.
class Object {
public:
    explicit Object(std::string type, std::string name = {}, ls_role role = LS_ROLE_OWNER)
        : type_(std::move(type)), name_(std::move(name)), role_(role), id_(create(LS_ORIGIN_NEW, 0)) {}
    Object(const Object& other)
        : type_(other.type_), name_(other.name_), role_(other.role_), id_(create(LS_ORIGIN_COPY, other.id_)) {
        holdAllOf(other);
    }
    Object(Object&& other) noexcept
        : type_(other.type_), name_(other.name_), role_(other.role_), id_(create(LS_ORIGIN_MOVE, other.id_)) {
        holdAllOf(other);
        other.dropAll();
    }
    Object& operator=(const Object& other) {
        if (this == &other) return *this;
        dropAll();
        holdAllOf(other);
        return *this;
    }
    Object& operator=(Object&& other) noexcept {
        *this = other;
        if (this != &other) other.dropAll();
        return *this;
    }
    ~Object() { ls_destroy(id_); }

    ls_id id() const { return id_; }

    /// A block, by any address inside it, or another object.
    struct Target {
        Target(const void* memory) : id(ls_block_of(memory)) {}
        Target(const Object& object) : id(object.id_) {}
        ls_id id;
    };

    void owns(Target target) { holds(target, LS_OWNS); }
    void shares(Target target) { holds(target, LS_SHARES); }
    void borrows(Target target) { holds(target, LS_BORROWS); }
    void holds(Target target, ls_relation relation) { link(target.id, relation); }
    void drops(Target target) {
        if (forget(target.id)) ls_unlink(id_, target.id);
    }
    void dropAll() {
        for (const Link& held : std::exchange(links_, {})) ls_unlink(id_, held.target);
    }

    /// Uninitialised memory that this object owns, or null if there is none to be had.
    template <class T> T* allocate(std::size_t count) {
        void* memory = count > SIZE_MAX / sizeof(T) ? nullptr : ls_malloc(count * sizeof(T));
        owns(memory);
        return static_cast<T*>(memory);
    }
    void free(void* memory) {
        forget(ls_block_of(memory));
        ls_free(memory, id_);
    }
    template <class T> bool read(T* to, const T* checkedFrom, std::size_t count = 1) const {
        return ls_read(to, checkedFrom, count * sizeof(T), id_);
    }
    template <class T> bool write(T* checkedTo, const T* from, std::size_t count = 1) const {
        return ls_write(checkedTo, from, count * sizeof(T), id_);
    }

    /// One dense array. With a `field` name, it is that field of the thread's batch, a sample along the first axis.
    void describe(ls_dtype dtype, const std::vector<std::int64_t>& shape, const void* data, const char* field = nullptr,
                  const char* layout = nullptr) const {
        const ls_tensor tensor{field, dtype, layout, shape.size(), shape.data(), data};
        ls_describe(id_, &tensor);
    }
    /// A field of the thread's batch whose samples keep their own shapes.
    void describeList(ls_dtype dtype, const std::vector<ls_sample>& samples, const char* field,
                      const char* layout = nullptr) const {
        const auto count = static_cast<std::int64_t>(samples.size());
        const ls_tensor tensor{field, dtype, layout, 1, &count, nullptr};
        ls_describe_ragged(id_, &tensor, LS_COLLATION_LIST, samples.data());
    }

private:
    struct Link {
        ls_id target;
        ls_relation relation;
    };

    ls_id create(ls_origin origin, ls_id source) const {
        return ls_create(role_, type_.c_str(), name_.c_str(), origin, source);
    }
    void link(ls_id target, ls_relation relation) {
        if (target == 0) return;
        forget(target);
        links_.push_back({target, relation});
        ls_link(id_, target, relation);
    }
    bool forget(ls_id target) {
        for (Link& held : links_) {
            if (held.target != target) continue;
            held = links_.back();
            links_.pop_back();
            return true;
        }
        return false;
    }
    void holdAllOf(const Object& other) {
        links_ = other.links_;
        for (const Link& held : links_) ls_link(id_, held.target, held.relation);
    }

    std::string type_;
    std::string name_;
    ls_role role_;
    ls_id id_;
    std::vector<Link> links_;
};

class Scope {
public:
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

protected:
    Scope() = default;
    ~Scope() = default;
};

/// The thread makes one batch, which is ready at the end of the scope.
class BatchScope : Scope {
public:
    BatchScope(ls_id loader, std::uint32_t epoch, std::uint64_t number, std::int32_t worker = LS_UNKNOWN)
        : id_(ls_batch_begin(loader, epoch, number, worker)) {}
    ~BatchScope() { ls_batch_ready(); }
    ls_id id() const { return id_; }

private:
    ls_id id_;
};

/// The thread loads one sample of its batch.
class SampleScope : Scope {
public:
    explicit SampleScope(std::uint64_t index) { ls_sample_begin(index); }
    ~SampleScope() { ls_sample_end(); }
};

/// Times one step of work. The name must outlive it.
class StageScope : Scope {
public:
    explicit StageScope(const char* name) : name_(name), began_(ls_stage_begin(name)) {}
    ~StageScope() { ls_stage_end(name_, began_); }

private:
    const char* name_;
    std::int64_t began_;
};

}  // namespace loaderscope::annotate
