#include "core/datasets/io/digest.h"

#include <array>
#include <fmt/format.h>
#include <openssl/evp.h>
#include <stdexcept>

namespace loaderscope::inline datasets {
namespace {

bool startDigest(EVP_MD_CTX* context, const std::string& algorithm) {
    return context && EVP_DigestInit_ex(context, EVP_get_digestbyname(algorithm.c_str()), nullptr) == 1;
}

}  // namespace

bool Digest::exists(const std::string& algorithm) {
    return startDigest(decltype(context_)(EVP_MD_CTX_new(), EVP_MD_CTX_free).get(), algorithm);
}

Digest::Digest(const std::string& algorithm) : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
    if (!startDigest(context_.get(), algorithm)) throw std::runtime_error("OpenSSL cannot compute " + algorithm);
}

void Digest::add(ByteSpan bytes) {
    EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
}

std::string Digest::finish() {
    std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
    unsigned size = 0;
    EVP_DigestFinal_ex(context_.get(), digest.data(), &size);
    return fmt::format("{:02x}", fmt::join(std::span(digest).first(size), ""));
}

}  // namespace loaderscope::inline datasets
