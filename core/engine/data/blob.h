#pragma once

#include "core/base/result.h"

#include <memory>
#include <typeinfo>

namespace loaderscope::inline engine {

/// Owns one object of any type, even one that cannot be copied or moved. Empty after reset() or a move.
class Blob {
public:
    bool empty() const { return !held_; }
    template <class T> bool holds() const { return held_ && held_->type() == typeid(T); }
    /// As C++ spells it, or "nothing".
    std::string typeName() const;

    /// Fails on any other type, naming both.
    template <class T> Result<const T*> get() const {
        if (!holds<T>()) return fail(wrongType(typeid(T)));
        return &static_cast<const Holder<T>&>(*held_).object;
    }

    /// Like get(), except that it creates a T in an empty blob.
    template <class T> Result<T*> getMutable() {
        if constexpr (std::is_default_constructible_v<T>) {
            if (empty()) return &emplace<T>();
        }
        if (!holds<T>()) return fail(wrongType(typeid(T)));
        return &static_cast<Holder<T>&>(*held_).object;
    }

    /// Replaces the object. The old one goes only once the new one exists.
    template <class T, class... Arguments> T& emplace(Arguments&&... arguments) {
        auto holder = std::make_unique<Holder<T>>(std::in_place, std::forward<Arguments>(arguments)...);
        T& object = holder->object;
        held_ = std::move(holder);
        return object;
    }

    void reset() { held_.reset(); }

private:
    struct Held {
        virtual ~Held() = default;
        virtual const std::type_info& type() const = 0;
    };
    template <class T> struct Holder final : Held {
        // typeid ignores const, so a Holder<const T> would pass for a Holder<T>.
        static_assert(std::is_same_v<T, std::remove_cvref_t<T>>, "name the plain type");
        template <class... Arguments>
        explicit Holder(std::in_place_t, Arguments&&... arguments) : object(std::forward<Arguments>(arguments)...) {}
        const std::type_info& type() const override { return typeid(T); }
        T object;
    };

    Error wrongType(const std::type_info& asked) const;

    std::unique_ptr<Held> held_;
};

}  // namespace loaderscope::inline engine
