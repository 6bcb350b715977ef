#include "core/datasets/opening/foreign_files.h"
#include "core/datasets/opening/shard_names.h"
#include "core/datasets/opening/splits.h"
#include "tests/fuzz/fuzz_support.h"

using namespace loaderscope;

LOADERSCOPE_FUZZ(input) {
    explainForeignFile(input);
    // A pattern, then the names of a folder's files, with a slash after each.
    std::vector<std::string> names{""};
    for (const char letter : asText(input)) letter == '/' ? names.push_back("") : names.back().push_back(letter);
    std::ignore = expandBraces(names.front());
    for (const std::string& name : names)
        fuzz::require(naturalLess(name, names.back()) + naturalLess(names.back(), name) == (name != names.back()),
                      "of two different names, one comes first");
    findMissingShards({}, names);
    std::ignore = selectParts({}, names, {.prefix = names.front()});
    std::vector<std::filesystem::path> files(names.begin(), names.end());
    DatasetLocation source;
    fuzz::require(keepOneSplit(files, source) && !files.empty(), "the default split has files");
}
