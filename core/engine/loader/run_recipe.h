#pragma once

#include "core/datasets/dataset.h"
#include "core/engine/loader/settings.h"

namespace loaderscope::inline engine {

/// What a TrainingRun's SourceDeclared says about it.
struct RunRecipe {
    std::filesystem::path datasetPath;  ///< Absolute, or else what --dataset named.
    OpenOptions openedWith;
    std::string fingerprint;  ///< Empty until the run has declared it, which may be after its first batch.
    LoaderSettings settings;
    bool wasOfPython = false;  ///< As read back. `openedWith.python` never is, so that no file can run code.
};

/// Leaves out an empty fingerprint.
std::vector<Attribute> toAttributes(const RunRecipe& recipe);
Attribute fingerprintAttribute(std::string fingerprint);
/// Absent if the attributes come from another kind of source.
std::optional<RunRecipe> recipeFromAttributes(const std::vector<Attribute>& attributes);

}  // namespace loaderscope::inline engine
