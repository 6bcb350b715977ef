#pragma once

#include "core/base/bytes.h"

#include <memory>
#include <string>

struct evp_md_ctx_st;

namespace loaderscope::inline datasets {

class Digest {
public:
    /// Whether OpenSSL has an algorithm of that name, such as "sha1" or "md5".
    static bool exists(const std::string& algorithm);

    explicit Digest(const std::string& algorithm);

    void add(ByteSpan bytes);
    /// In lower-case hexadecimal. Nothing may be added afterwards.
    std::string finish();

private:
    std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

}  // namespace loaderscope::inline datasets
