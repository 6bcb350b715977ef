#include "core/workbench/text/tokenizer.h"

#include "core/base/file.h"
#include "core/base/units.h"

#include <bit>
#include <charconv>
#include <nlohmann/json.hpp>

namespace loaderscope::inline workbench {
namespace {

constexpr std::uint64_t mostTokenizerBytes = 256 * MiB;
constexpr std::size_t mostDecoderSteps = 32;
constexpr std::size_t longestReplacement = 4;

void replaceAll(std::string& text, std::string_view from, std::string_view to) {
    for (std::size_t at = 0; !from.empty() && (at = text.find(from, at)) != std::string::npos; at += to.size())
        text.replace(at, from.size(), to);
}

void cleanUpSpaces(std::string& text) {
    for (const std::string_view spaced : {" .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're"})
        replaceAll(text, spaced, spaced == " ' " ? "'" : spaced.substr(1));
}

/// GPT-2 writes the bytes that do not print as the characters from U+0100 on, in order.
std::optional<char> byteOfCharacter(unsigned character, bool isByteLevel) {
    if (!isByteLevel) return character < 256 ? std::optional(static_cast<char>(character)) : std::nullopt;
    if (character < 256) {
        const bool prints = character > 32 && (character < 127 || character > 160) && character != 173;
        return prints ? std::optional(static_cast<char>(character)) : std::nullopt;
    }
    const unsigned place = character - 256;
    if (place > 67) return std::nullopt;
    return static_cast<char>(place <= 32 ? place : place < 67 ? place + 94 : 173);
}

/// An added token, whose characters stand for themselves, is left as it is.
void charactersToBytes(std::string& token, bool isByteLevel) {
    std::string bytes;
    for (std::size_t at = 0; at < token.size(); ++at) {
        unsigned character = static_cast<unsigned char>(token[at]);
        if (character >= 0xe0) return;
        if (character >= 0xc0 && ++at < token.size()) character = (character & 0x1fU) << 6U | (token[at] & 0x3f);
        const std::optional<char> byte = byteOfCharacter(character, isByteLevel);
        if (!byte) return;
        bytes += *byte;
    }
    token = std::move(bytes);
}

void fallBackToByte(std::string& token) {
    unsigned char byte = 0;
    if (token.size() == 6 && token.starts_with("<0x") && token.ends_with('>') &&
        std::from_chars(&token[3], &token[5], byte, 16).ptr == &token[5])
        token.assign(1, static_cast<char>(byte));
}

/// How many bytes at its end begin a character without finishing it.
std::size_t unfinishedBytes(std::string_view text) {
    for (std::size_t back = 1; back <= std::min<std::size_t>(text.size(), 3); ++back) {
        const int ones = std::countl_one(static_cast<unsigned char>(text[text.size() - back]));
        if (ones != 1) return std::cmp_greater(ones, back) ? back : 0;
    }
    return 0;
}

std::optional<std::int64_t> idAt(const nlohmann::json& object, const char* key) {
    return object.contains(key) && object[key].is_number() ? std::optional(object[key].get<std::int64_t>())
                                                           : std::nullopt;
}

}  // namespace

void Tokenizer::addSteps(const nlohmann::json& decoder, int depth) {
    if (steps_.size() == mostDecoderSteps || std::cmp_equal(depth, mostDecoderSteps)) return;
    Step step{decoder.is_null() ? "WordPiece" : decoder.at("type").get<std::string>()};
    if (decoder.is_null()) {
        // Tokens are then joined with spaces.
    } else if (step.type == "Sequence") {
        for (const nlohmann::json& inner : decoder.at("decoders")) addSteps(inner, depth + 1);
        return;
    } else if (step.type == "Replace") {
        step.from = decoder.at("pattern").value("String", "");
        step.to = decoder.at("content");
        // Steps that each lengthen the text could together make it of any size.
        if (step.to.size() > std::min(step.from.size(), longestReplacement)) return;
    } else if (step.type == "Metaspace") {
        step.from = decoder.at("replacement");
        step.flag = decoder.value("prepend_scheme", "always") != "never" && decoder.value("add_prefix_space", true);
    } else if (step.type == "WordPiece") {
        step = {step.type, decoder.at("prefix"), "", decoder.value("cleanup", true)};
    } else if (step.type == "Strip") {
        step = {step.type, decoder.at("content"), "", decoder.value("start", 0) > 0};
    } else if (step.type == "BPEDecoder" || step.type == "CTC") {
        step.from = decoder.at(step.type == "CTC" ? "word_delimiter_token" : "suffix");
    }
    steps_.push_back(std::move(step));
}

void Tokenizer::readVocabulary(const nlohmann::json& file) {
    const nlohmann::json& vocabulary = file.at("model").at("vocab");
    for (const auto& [key, entry] : vocabulary.items()) {
        // A Unigram model lists its tokens, each with a score.
        if (vocabulary.is_array())
            tokens_.emplace(tokens_.size(), entry.at(0));
        else
            tokens_[entry.get<std::int64_t>()] = key;
    }
    if (file.contains("added_tokens")) {
        for (const nlohmann::json& added : file["added_tokens"]) {
            tokens_[added.at("id")] = added.at("content");
            if (added.value("special", false)) special_.insert(added.at("id").get<std::int64_t>());
        }
    }
    if (file.contains("padding")) padding_ = idAt(file["padding"], "pad_id");
    addSteps(file.at("decoder"), 0);
}

Result<Tokenizer::Pointer> Tokenizer::load(const std::filesystem::path& path) {
    std::error_code ignored;
    const std::filesystem::path file = std::filesystem::is_directory(path, ignored) ? path / "tokenizer.json" : path;
    LS_ASSIGN(const Bytes bytes, readWholeFile(file, mostTokenizerBytes));
    auto tokenizer = std::make_shared<Tokenizer>();
    tokenizer->name_ = std::filesystem::absolute(file, ignored).parent_path().filename() / file.filename();
    Error damage{.cause = "it is not the tokenizer.json of Hugging Face's tokenizers",
                 .fix = "write one with tokenizer.save_pretrained(folder)",
                 .kind = ErrorKind::Damaged,
                 .file = file};
    try {
        tokenizer->readVocabulary(nlohmann::json::parse(asText(bytes)));
        return tokenizer;
    } catch (const nlohmann::json::parse_error& error) {
        damage.cause = "it is not JSON, as a tokenizer.json is";
        damage.offsetBytes = error.byte - 1;
    } catch (const nlohmann::json::exception& error) {
        const std::string_view why = error.what();
        damage.cause.append(":").append(why.substr(why.find(']') + 1));
    }
    return fail(damage);
}

Result<Tokenizer::Pointer> Tokenizer::loadBeside(const std::filesystem::path& dataset) {
    std::error_code ignored;
    const std::filesystem::path file =
        (std::filesystem::is_directory(dataset, ignored) ? dataset : dataset.parent_path()) / "tokenizer.json";
    return std::filesystem::is_regular_file(file, ignored) ? load(file) : Pointer();
}

Tokenizer::Pointer Tokenizer::ofRecorded(const nlohmann::json& described) {
    auto tokenizer = std::make_shared<Tokenizer>();
    tokenizer->name_ = described.at("name");
    for (const auto& [id, token] : described.at("tokens").items())
        tokenizer->tokens_[std::strtoll(id.c_str(), nullptr, 10)] = token;
    for (const nlohmann::json& id : described.at("special")) tokenizer->special_.insert(id.get<std::int64_t>());
    tokenizer->stop_ = idAt(described, "stop");
    tokenizer->padding_ = idAt(described, "padding");
    tokenizer->cleansUpSpaces_ = described.value("cleans_up_spaces", false);
    tokenizer->addSteps(described.at("decoder"), 0);
    return tokenizer;
}

const std::string* Tokenizer::tokenOf(std::int64_t id) const {
    const auto found = tokens_.find(id);
    return found == tokens_.end() ? nullptr : &found->second;
}

std::vector<std::string> Tokenizer::pieces(std::span<const std::int64_t> ids) const {
    std::vector<std::string> found;
    found.reserve(ids.size());
    std::string unfinished;
    bool isFirst = true;
    for (const std::int64_t& id : ids) {
        const std::string* token = tokenOf(id);
        std::string& piece = found.emplace_back(token ? *token : "");
        if (!token) continue;
        const bool isLast = &id == &ids.back();
        for (const auto& [type, from, to, flag] : steps_) {
            if (type == "ByteLevel" || type == "Latin1") charactersToBytes(piece, type == "ByteLevel");
            if (type == "ByteFallback") fallBackToByte(piece);
            if (type == "Replace") replaceAll(piece, from, to);
            if (type == "Metaspace" || type == "CTC") replaceAll(piece, from, isFirst && flag ? "" : " ");
            if (type == "BPEDecoder") replaceAll(piece, from, isLast ? "" : " ");
            if (type == "Strip" && isFirst && flag && piece.starts_with(from)) piece.erase(0, from.size());
            if (type != "WordPiece") continue;
            const bool goesOn = !from.empty() && piece.starts_with(from);
            if (!isFirst) piece.replace(0, goesOn ? from.size() : 0, goesOn ? "" : " ");
            if (flag) cleanUpSpaces(piece);
        }
        isFirst = false;
        piece.insert(0, unfinished);
        unfinished = piece.substr(piece.size() - (isLast ? 0 : unfinishedBytes(piece)));
        piece.resize(piece.size() - unfinished.size());
    }
    return found;
}

std::string Tokenizer::decode(std::span<const std::int64_t> ids) const {
    std::string text;
    for (const std::string& piece : pieces(ids)) text += piece;
    // A row may be cut inside a character. Where bytes are tokens of their own, each then counts as one bad character.
    if (const std::size_t cut = unfinishedBytes(text); std::ranges::count(steps_, "ByteFallback", &Step::type) > 0) {
        text.resize(text.size() - cut);
        for (std::size_t byte = 0; byte < cut; ++byte) text += "�";
    }
    if (cleansUpSpaces_) cleanUpSpaces(text);
    return text;
}

}  // namespace loaderscope::inline workbench
