#include "core/workbench/text/batch_text.h"
#include "core/workbench/text/conversation.h"
#include "tests/support/suite.h"

#include <fmt/format.h>
#include <random>

namespace loaderscope::test {
namespace {

constexpr std::int64_t stopId = 300;

/// As Llama's: a token for each byte, from id 0 on, and a few words.
std::string byteFallbackFile() {
    std::string vocabulary = R"("▁the": 256, "▁sea": 257, "s": 258)";
    for (int byte = 0; byte < 256; ++byte) vocabulary += fmt::format(R"(, "<0x{:02X}>": {})", byte, byte);
    return R"({"model": {"type": "BPE", "vocab": {)" + vocabulary + R"(}}, "padding": null,
        "added_tokens": [{"id": 300, "content": "</s>", "special": true}],
        "decoder": {"type": "Sequence", "decoders": [{"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
            {"type": "ByteFallback"}, {"type": "Fuse"}, {"type": "Strip", "content": " ", "start": 1, "stop": 0}]}})";
}

Sample tokenSample(const std::vector<std::int64_t>& ids, const std::vector<std::int64_t>& labels) {
    return {
        .fields = {numberField("input_ids", {std::ssize(ids)}, ids), numberField("labels", {std::ssize(ids)}, labels)}};
}

}  // namespace

class ReadingTextTest : public QObject {
    Q_OBJECT

    Folder folder_;
    Tokenizer::Pointer tokenizer_ = valueOf(Tokenizer::load(folder_.write("tokenizer.json", byteFallbackFile())));

private Q_SLOTS:
    void aCharacterGoesToTheTokenThatEndsIt() {
        const std::vector<std::int64_t> ids{256, 257, 258, 0xE6, 0xB8, 0xAF, 999, stopId};
        QCOMPARE(tokenizer_->pieces(ids), (std::vector<std::string>{"the", " sea", "s", "", "", "港", "", "</s>"}));
    }

    void anyTextSurvivesItsBytes() {
        std::mt19937 random(3);
        for (int round = 0; round < 200; ++round) {
            std::string text = "x";
            while (random() % 12 != 0) text += std::array{"a", " ", "ö", "港", "🙂", "\n"}[random() % 6];
            std::vector<std::int64_t> ids;
            for (const char byte : text) ids.push_back(static_cast<unsigned char>(byte));
            QCOMPARE(tokenizer_->decode(ids), text);
            for (const std::string& piece : tokenizer_->pieces(ids))
                QCOMPARE(QString::fromStdString(piece).toStdString(), piece);
        }
    }

    void aBadFileIsNamedWithItsCause() {
        VERIFY_FAILS(Tokenizer::load(folder_.write("cut.json", "{\"model\": {\"vo")),
                     "cut.json, byte 14: it is not JSON");
        VERIFY_FAILS(Tokenizer::load(folder_.write("config.json", R"({"bos_token": "<s>"})")), "key 'model' not found");
        VERIFY_FAILS(Tokenizer::load(folder_ / "absent.json"), "absent.json");
        QVERIFY(valueOf(Tokenizer::loadBeside(folder_ / "train.bin")) != nullptr);
        QVERIFY(valueOf(Tokenizer::loadBeside(folder_ / "other/train.bin")) == nullptr);
    }

    void damageToTheFileNeverCrashes() {
        std::mt19937 random(4);
        const std::string whole = byteFallbackFile();
        int loaded = 0;
        for (int round = 0; round < 300; ++round) {
            std::string damaged = whole;
            damaged[damaged.size() - 1 - random() % 330] = "0\"a[{,-"[random() % 7];
            const Result<Tokenizer::Pointer> tokenizer = Tokenizer::load(folder_.write("damaged.json", damaged));
            if (!tokenizer) continue;
            ++loaded;
            QCOMPARE((*tokenizer)->pieces(std::vector<std::int64_t>{256, 0xE6, stopId}).size(), 3U);
        }
        QVERIFY(loaded > 10 && loaded < 290);
    }

    void rowsShowTheirPrefixAndTheirCut() {
        const std::array samples{tokenSample({256, 257, 258, 'a', stopId}, {-100, -100, -100, 'a', stopId}),
                                 tokenSample({256, 257, 'b', 'c', 'd', 'e'}, std::vector<std::int64_t>(6, -100))};
        const BatchText text = BatchText::ofSamples(samples, tokenizer_);
        QCOMPARE(text.sharedPrefix, 2U);
        QCOMPARE(text.rows[0].summary(), "5 tokens, 2 trained");
        QCOMPARE(tokenizer_->decode(text.rows[0].trainedIds), "a</s>");
        QCOMPARE(text.rows[1].summary(), "6 tokens, none trained: seems cut at the longest length");
    }

    void positionsThatStartAgainBeginADocument() {
        const TextRow row = TextRow::of(
            {.ids = {256, 257, 256, 258, 0}, .mask = {1, 1, 1, 1, 0}, .positions = {0, 1, 0, 1, 0}}, tokenizer_.get());
        QCOMPARE(row.summary(), "4 tokens in 2 documents");
        QVERIFY(row.tokens[2].beginsDocument);
    }

    void shiftedLabelsTrainTheNextToken() {
        const TextRow row =
            TextRow::of({.ids = {256, 257, 258}, .labels = {-1, 258, stopId}, .isShifted = true}, nullptr);
        QVERIFY(!row.tokens[1].isTrained && row.tokens[2].isTrained);
        QCOMPARE(row.trainedIds, (std::vector<std::int64_t>{258, stopId}));
    }

    void messagesAreFoundInFieldsAndInJson() {
        const auto spelled = [](const std::vector<ChatTurn>& turns) {
            std::string text;
            for (const auto& [role, content] : turns) text += fmt::format("{}: {};", role, content);
            return text;
        };
        const std::array fields{stringField("chat.0.from", "human"), stringField("chat.0.value", "Hello"),
                                stringField("chat.1.from", "gpt"), stringField("chat.1.value", "Good day")};
        QCOMPARE(spelled(conversationIn(fields[1], fields)), "human: Hello;gpt: Good day;");
        QCOMPARE(spelled(conversationIn(fields[3], fields)), "");
        const Field json = stringField(
            "json", R"({"messages": [{"role": "user", "content": [{"type": "image"}, {"text": "What?"}]}]})");
        QCOMPARE(spelled(conversationIn(json, {})), "user: [image]\nWhat?;");
        QCOMPARE(spelled(conversationIn(stringField("json", R"([{"role": "cook"}, 3])"), {})), "");
    }
};

LOADERSCOPE_TEST(ReadingTextTest)

}  // namespace loaderscope::test

#include "reading_text_test.moc"
