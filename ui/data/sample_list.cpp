#include "ui/data/sample_list.h"

#include "ui/theme/painting.h"

namespace loaderscope::ui {

QString describeSample(std::uint64_t sample, const SampleSummary* summary) {
    constexpr std::size_t mostFieldsNamed = 8;
    std::string text = "Sample " + formatCount(sample);
    if (!summary) return qs(text);
    if (summary->error) return qs(text + " is damaged: " + summary->error->cause);
    for (const FieldSummary& field :
         std::span(summary->fields).first(std::min(summary->fields.size(), mostFieldsNamed))) {
        text += "\n" + field.name + ": " + (field.value.empty() ? field.type : field.value);
    }
    return qs(text);
}

}  // namespace loaderscope::ui
