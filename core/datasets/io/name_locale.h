#pragma once

#include <clocale>

namespace loaderscope::inline datasets {

/// libarchive converts names to and from the thread's locale, which this sets while it lives. In "C" a name passes
/// through as bytes, but one that a zip marks as UTF-8 is lost.
class NameLocale {
public:
    explicit NameLocale(bool isUtf8) {
        static const locale_t plain = ::newlocale(LC_CTYPE_MASK, "C", nullptr);
        static const locale_t unicode = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
        previous_ = ::uselocale(isUtf8 ? unicode : plain);
    }
    NameLocale(const NameLocale&) = delete;
    ~NameLocale() { ::uselocale(previous_); }

private:
    locale_t previous_;
};

}  // namespace loaderscope::inline datasets
