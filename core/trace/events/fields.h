#pragma once

#include <tuple>

/// Lists a struct's members in their stored order. New members go last.
#define LOADERSCOPE_FIELDS(...)                                                                                        \
    static constexpr const char* fieldNames() {                                                                        \
        return #__VA_ARGS__;                                                                                           \
    }                                                                                                                  \
    auto fields() {                                                                                                    \
        return std::tie(__VA_ARGS__);                                                                                  \
    }                                                                                                                  \
    auto fields() const {                                                                                              \
        return std::tie(__VA_ARGS__);                                                                                  \
    }
