#pragma once

#include "core/workbench/text/batch_text.h"

#include <QString>

/// Sets a row of tokens in lines.
namespace loaderscope::ui {

enum class TokenForm { Text, Vocabulary, Ids };

struct TextPiece {
    enum class Kind { Token, Padding, Fold, Document, Cut };

    Kind kind = Kind::Token;
    QString text;
    std::size_t token = 0;  ///< In its row; for padding, the first.
    bool isMatch = false;
    int line = 0;
    double left = 0;
    double width = 0;
};

struct TextLayoutRequest {
    TokenForm form = TokenForm::Text;
    double width = 0;
    QString search;
    bool isUnfolded = false;
    std::size_t hiddenPrefix = 0;  ///< In attended tokens.
};

struct TextLayout {
    static TextLayout of(const TextRow& row, const Tokenizer* tokenizer, const TextLayoutRequest& request);

    std::vector<TextPiece> pieces;  ///< Empty if a search has found nothing.
    int lines = 0;
};

/// As the vocabulary has it, with white space made visible.
QString spellingOf(std::int64_t id, const Tokenizer* tokenizer);

}  // namespace loaderscope::ui
