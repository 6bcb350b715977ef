#include "core/datasets/survey/filter.h"

#include "tests/fuzz/fuzz_support.h"

using namespace loaderscope;

LOADERSCOPE_FUZZ(input) {
    static const SampleFacts facts{
        .sample = {.origin = {.key = "a"},
                   .fields = {numberField("label", {}, std::vector<std::int64_t>{1}),
                              numberField("x", {2, 2}, std::vector<float>{0, 1, 2, 3}),
                              numberField("empty", {0}, std::vector<double>{}), bytesField("text", {std::byte{'7'}})}},
        .pictures = std::vector<std::optional<ImageHeader>>(4)};
    Schema schema;
    schema.add(facts);
    const auto filter = Filter::parse(asText(input), schema, {"cat", "dog"});
    if (!filter)
        return fuzz::require(filter.error().offsetBytes + filter.error().sizeBytes <= input.size(),
                             "an error lies in the text");
    filter->matches([](const Measure& measure) { return evaluate(measure, facts); });
}
