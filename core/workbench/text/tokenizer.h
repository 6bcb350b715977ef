#pragma once

#include "core/base/result.h"

#include <filesystem>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <unordered_map>
#include <unordered_set>

namespace loaderscope::inline workbench {

/// Turns ids back into text, as the decoders of Hugging Face's tokenizer.json do. It does not encode.
class Tokenizer {
public:
    using Pointer = std::shared_ptr<const Tokenizer>;

    /// A tokenizer.json, or its folder.
    static Result<Pointer> load(const std::filesystem::path& path);
    /// The tokenizer.json in a dataset's folder or beside its file. Null if there is none.
    static Result<Pointer> loadBeside(const std::filesystem::path& dataset);
    /// From what a recorded program has said of the ids in one batch. It throws nlohmann's exceptions.
    static Pointer ofRecorded(const nlohmann::json& described);

    /// What each id adds to the text. A character that takes several goes to the last of them.
    std::vector<std::string> pieces(std::span<const std::int64_t> ids) const;
    std::string decode(std::span<const std::int64_t> ids) const;
    /// As the vocabulary has it. Null for an id that it lacks.
    const std::string* tokenOf(std::int64_t id) const;
    bool isSpecial(std::int64_t id) const { return special_.contains(id); }

    const std::string& name() const { return name_; }
    std::optional<std::int64_t> stop() const { return stop_; }
    std::optional<std::int64_t> padding() const { return padding_; }

private:
    struct Step {
        std::string type;
        std::string from;
        std::string to;
        bool flag = false;  ///< It strips the first token's space or, for WordPiece, cleans up.
    };

    void readVocabulary(const nlohmann::json& file);
    void addSteps(const nlohmann::json& decoder, int depth);

    std::string name_;
    std::unordered_map<std::int64_t, std::string> tokens_;
    std::unordered_set<std::int64_t> special_;
    std::vector<Step> steps_;
    std::optional<std::int64_t> stop_;
    std::optional<std::int64_t> padding_;
    bool cleansUpSpaces_ = false;
};

}  // namespace loaderscope::inline workbench
