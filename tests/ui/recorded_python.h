#pragma once

#include "tests/support/suite.h"

namespace loaderscope::test {

/// Empty unless LOADERSCOPE_TEST_PYTHON names a Python with PyTorch.
std::string testPython();

/// Records it to its end, and returns the trace. Throws if the program fails.
std::filesystem::path recordPython(const Folder& folder, const std::filesystem::path& script,
                                   const std::vector<std::string>& arguments = {});

}  // namespace loaderscope::test

#define SKIP_WITHOUT_PYTORCH()                                                                                         \
    if (::loaderscope::test::testPython().empty()) QSKIP("LOADERSCOPE_TEST_PYTHON is not set; see scripts/test")
