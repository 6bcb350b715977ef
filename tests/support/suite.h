#pragma once

#include "core/base/result.h"

#include <QTemporaryDir>
#include <QTest>
#include <filesystem>
#include <memory>

extern "C" const char* loaderscope_tests_folder;

namespace loaderscope::test {

/// The checkout's tests/.
inline std::filesystem::path testsFolder() {
    return loaderscope_tests_folder;
}

using TestFactory = std::unique_ptr<QObject> (*)();
bool registerTest(const char* sourceFile, TestFactory factory);

/// `PROGRAM [NAME] [Qt Test's arguments]` runs the class in NAME_test.cpp, or all classes. The user's cache and
/// settings folders are replaced by empty ones.
int runTests(int argc, char** argv);

/// An empty folder that is removed afterwards.
class Folder {
public:
    std::filesystem::path path() const { return folder_.path().toStdString(); }
    std::filesystem::path operator/(const std::filesystem::path& name) const { return path() / name; }
    /// Creates the file, and the folders above it.
    std::filesystem::path write(const std::filesystem::path& name, std::string_view content) const;

private:
    QTemporaryDir folder_;
};

/// The value of a Result that must hold one. Otherwise it throws, which fails the test with the error's text.
template <class T> T valueOf(Result<T> result) {
    if (!result) throw std::runtime_error(result.error().describe());
    if constexpr (!std::is_void_v<T>) return std::move(*result);
}

template <class T> std::string failureOf(const Result<T>& result) {
    return result ? "(it succeeded)" : result.error().describe();
}

}  // namespace loaderscope::test

#define LOADERSCOPE_TEST(Class)                                                                                        \
    [[maybe_unused]] static const bool registered##Class = ::loaderscope::test::registerTest(                          \
        __FILE__, []() -> std::unique_ptr<QObject> { return std::make_unique<Class>(); });

#define VERIFY_OK(...)                                                                                                 \
    do {                                                                                                               \
        const auto& verified = (__VA_ARGS__);                                                                          \
        QVERIFY2(verified.has_value(), ::loaderscope::test::failureOf(verified).c_str());                              \
    } while (false)

#define VERIFY_CONTAINS(text, part)                                                                                    \
    do {                                                                                                               \
        const std::string searched{std::string_view(text)};                                                            \
        QVERIFY2(searched.find(part) != std::string::npos, searched.c_str());                                          \
    } while (false)

/// The Result must be an error whose description holds `part`.
#define VERIFY_FAILS(result, part) VERIFY_CONTAINS(::loaderscope::test::failureOf(result), part)

namespace QTest {
template <> inline char* toString(const std::string& text) {
    return qstrdup(text.c_str());
}
}  // namespace QTest
