#include "core/trace/events/codec.h"
#include "tests/trace/random_run.h"

#include <random>

namespace loaderscope::test {

class CodecTest : public QObject {
    Q_OBJECT

    static Result<Event> decoded(std::string_view record) { return decodeRecord(record); }

    static std::string withPayload(std::uint16_t kind, std::string_view payload) {
        const ls_record_header header{.size = static_cast<std::uint32_t>(sizeof header + payload.size()), .kind = kind};
        return std::string(reinterpret_cast<const char*>(&header), sizeof header).append(payload);
    }

private Q_SLOTS:
    void fieldsLieAsTheWireHeaderSays() {
        const Event event({}, event::SampleRead{BatchId{7}, 2, 300, "ab", 0, 5, true, 3, 8, "k"});
        QCOMPARE(encoded(event), withPayload(100, "\x07\x02\xac\x02\x02\x61\x62\x01\x05\x01\x04\x09\x01k"));
    }

    void nestedFieldsAndTheStampComeBack() {
        const event::TensorDescribed tensor{
            .field = "é", .strides = {-1, 4}, .samples = {{NodeId{9}, 1ULL << 40, {3, 0}}}};
        const Event event = valueOf(decoded(encoded(Event({-5, 11, 12, StackId{13}}, tensor))));
        QCOMPARE(std::tuple(event.stamp.timeNs, event.stamp.process, event.stamp.thread, event.stamp.stack),
                 std::tuple(-5, 11, 12, StackId{13}));
        const auto& back = *event.as<event::TensorDescribed>();
        QCOMPARE(back.field, tensor.field);
        QCOMPARE(back.strides, tensor.strides);
        QCOMPARE(back.samples.at(0).offsetBytes, 1ULL << 40);
        QCOMPARE(back.samples.at(0).extent, (Shape{3, 0}));
    }

    void groupsComeBackWhereTheirLengthsTakeAnotherByte() {
        for (const std::size_t step : {std::size_t{128}, std::size_t{128} * 128}) {
            for (std::size_t letters = step - 16; letters <= step; ++letters) {
                const event::StackDefined stack{StackId{1},
                                                {{.function = std::string(letters, 'f')}, {.function = "main"}}};
                const Event event = valueOf(decoded(encoded(Event({}, stack))));
                QCOMPARE(event.as<event::StackDefined>()->frames.at(0).function, stack.frames[0].function);
                QCOMPARE(event.as<event::StackDefined>()->frames.at(1).function, "main");
            }
        }
    }

    void recordsOfOtherReleasesStillRead() {
        QVERIFY(valueOf(decoded(withPayload(900, "anything"))).as<std::monostate>());
        QCOMPARE(valueOf(decoded(withPayload(104, "\x07\x01\x02"))).as<event::BatchReady>()->batch, BatchId{7});
        QVERIFY(valueOf(decoded(withPayload(98, "\x01\x02"))).as<event::EpochEnded>()->complete);
    }

    void lengthsThatLieAreRefused() {
        VERIFY_FAILS(decoded(withPayload(104, "\x07").substr(0, 32)), "length");
        VERIFY_FAILS(decoded(withPayload(3, "\xff\xff\xff\xff\x7f")), "malformed");
    }

    void whateverDecodesEncodesToAFixedPoint() {
        std::mt19937 random(1);
        int accepted = 0;
        for (int round = 0; round < 20'000; ++round) {
            std::string payload(random() % 24, '\0');
            for (char& byte : payload) byte = static_cast<char>(random() % 4 == 0 ? random() : random() % 3);
            const Result<Event> event = decoded(withPayload(static_cast<std::uint16_t>(random() % 128), payload));
            if (!event) continue;
            ++accepted;
            QCOMPARE(encoded(valueOf(decoded(encoded(*event)))), encoded(*event));
        }
        QVERIFY(accepted > 1000 && accepted < 20'000);
    }
};

LOADERSCOPE_TEST(CodecTest)

}  // namespace loaderscope::test

#include "codec_test.moc"
