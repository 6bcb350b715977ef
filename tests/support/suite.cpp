#include "tests/support/suite.h"

#include <fstream>
#include <map>

namespace loaderscope::test {
namespace {

std::map<std::string, TestFactory>& registry() {
    static std::map<std::string, TestFactory> factories;
    return factories;
}

}  // namespace

bool registerTest(const char* sourceFile, TestFactory factory) {
    const std::string stem = std::filesystem::path(sourceFile).stem();
    return registry().emplace(stem.substr(0, stem.rfind("_test")), factory).second;
}

int runTests(int argc, char** argv) {
    const Folder home;
    qputenv("XDG_CACHE_HOME", (home / "cache").c_str());
    qputenv("XDG_CONFIG_HOME", (home / "config").c_str());
    QStringList arguments(argv, argv + argc);
    const std::string chosen = argc > 1 && argv[1][0] != '-' ? arguments.takeAt(1).toStdString() : "";
    if (!chosen.empty() && !registry().contains(chosen)) {
        qCritical("%s_test.cpp registers no test class", chosen.c_str());
        return 2;
    }
    int failures = 0;
    for (const auto& [name, create] : registry()) {
        if (chosen.empty() || chosen == name) failures += QTest::qExec(create().get(), arguments);
    }
    return failures == 0 ? 0 : 1;
}

std::filesystem::path Folder::write(const std::filesystem::path& name, std::string_view content) const {
    std::filesystem::path file = path() / name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << content;
    return file;
}

}  // namespace loaderscope::test
