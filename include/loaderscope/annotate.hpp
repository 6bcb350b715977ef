#pragma once

#include "annotate.h"

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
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
    explicit Object(std::string_view type, std::string_view name = {}, ls_role role = LS_ROLE_OWNER) {
        if (ls_is_recording()) create({std::string(type), std::string(name), role}, LS_ORIGIN_NEW, 0);
    }
    Object(const Object& other) { createFrom(other, LS_ORIGIN_COPY); }
    Object(Object&& other) noexcept {
        createFrom(other, LS_ORIGIN_MOVE);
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
    ~Object() { ls_destroy(id()); }

    ls_id id() const { return record_ ? record_->id : 0; }

    /// A block, by any address inside it, or another object.
    struct Target {
        Target(const void* memory) : id(ls_block_of(memory)) {}
        Target(const Object& object) : id(object.id()) {}
        ls_id id;
    };

    void owns(Target target) { holds(target, LS_OWNS); }
    void shares(Target target) { holds(target, LS_SHARES); }
    void borrows(Target target) { holds(target, LS_BORROWS); }
    void holds(Target target, ls_relation relation) { link(target.id, relation); }
    void drops(Target target) {
        if (forget(target.id)) ls_unlink(id(), target.id);
    }
    void dropAll() {
        if (!record_) return;
        for (const Link& held : std::exchange(record_->links, {})) ls_unlink(id(), held.target);
    }

    /// Uninitialised memory that this object owns, or null if there is none to be had.
    template <class T> T* allocate(std::size_t count) {
        void* memory = count > SIZE_MAX / sizeof(T) ? nullptr : ls_malloc(count * sizeof(T));
        owns(memory);
        return static_cast<T*>(memory);
    }
    void free(void* memory) {
        forget(ls_block_of(memory));
        ls_free(memory, id());
    }
    template <class T> bool read(T* to, const T* checkedFrom, std::size_t count = 1) const {
        return ls_read(to, checkedFrom, count * sizeof(T), id());
    }
    template <class T> bool write(T* checkedTo, const T* from, std::size_t count = 1) const {
        return ls_write(checkedTo, from, count * sizeof(T), id());
    }

    /// One dense array. With a `field` name, it is that field of the thread's batch, a sample along the first axis.
    void describe(ls_dtype dtype, const std::vector<std::int64_t>& shape, const void* data, const char* field = nullptr,
                  const char* layout = nullptr) const {
        const ls_tensor tensor{field, dtype, layout, shape.size(), shape.data(), data, nullptr, nullptr};
        ls_describe(id(), &tensor);
    }
    /// A field of the thread's batch whose samples keep their own shapes.
    void describeList(ls_dtype dtype, const std::vector<ls_sample>& samples, const char* field,
                      const char* layout = nullptr) const {
        const auto count = static_cast<std::int64_t>(samples.size());
        const ls_tensor tensor{field, dtype, layout, 1, &count, nullptr, nullptr, nullptr};
        ls_describe_ragged(id(), &tensor, LS_COLLATION_LIST, samples.data());
    }

private:
    struct Link {
        ls_id target;
        ls_relation relation;
    };

    struct Record {
        std::string type;
        std::string name;
        ls_role role;
        ls_id id = 0;
        std::vector<Link> links = {};
    };

    void create(Record record, ls_origin origin, ls_id source) {
        record.id = ls_create(record.role, record.type.c_str(), record.name.c_str(), origin, source);
        record_ = std::make_unique<Record>(std::move(record));
    }
    void createFrom(const Object& other, ls_origin origin) {
        if (!other.record_) return;
        create({other.record_->type, other.record_->name, other.record_->role}, origin, other.id());
        holdAllOf(other);
    }
    void link(ls_id target, ls_relation relation) {
        if (target == 0 || !record_) return;
        forget(target);
        record_->links.push_back({target, relation});
        ls_link(id(), target, relation);
    }
    bool forget(ls_id target) {
        if (!record_) return false;
        for (Link& held : record_->links) {
            if (held.target != target) continue;
            held = record_->links.back();
            record_->links.pop_back();
            return true;
        }
        return false;
    }
    void holdAllOf(const Object& other) {
        if (!record_ || !other.record_) return;
        record_->links = other.record_->links;
        for (const Link& held : record_->links) ls_link(id(), held.target, held.relation);
    }

    std::unique_ptr<Record> record_;  ///< Null unless the program is being recorded.
};

/// The type's name as it is written in the source. It needs no RTTI.
template <class T> constexpr std::string_view typeName() {
#ifdef __GNUC__
    // "... typeName() [with T = Rows; ...]" from GCC, and "... typeName() [T = Rows]" from Clang.
    std::string_view name = __PRETTY_FUNCTION__;
    name.remove_prefix(name.find("T = ") + 4);
    name = name.substr(0, name.find(';') < name.size() ? name.find(';') : name.size() - 1);
    for (const std::string_view unnamed : {"{anonymous}::", "(anonymous namespace)::"}) {
        if (name.substr(0, unnamed.size()) == unnamed) name.remove_prefix(unnamed.size());
    }
    return name;
#else
    return "object";
#endif
}

/// A base class that shows each construction, copy, move and destruction of a `Self`, under that class's name.
/// A copy or move constructor that is written by hand must call this one's, or its object counts as new.
template <class Self> class Tracked {
public:
    Tracked() : annotation_(type_) {}  // NOLINT(bugprone-crtp-constructor-accessibility): Self may be an aggregate
    /// `name` tells it from others of its class.
    explicit Tracked(std::string_view name)  // NOLINT(bugprone-crtp-constructor-accessibility)
        : annotation_(type_, name) {}

    /// For saying what the object holds.
    Object& annotation() { return annotation_; }
    const Object& annotation() const { return annotation_; }

private:
    static constexpr std::string_view type_ = typeName<Self>();
    Object annotation_;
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
