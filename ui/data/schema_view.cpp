#include "ui/data/schema_view.h"

#include <fmt/format.h>

namespace loaderscope::ui {

void SchemaView::present(const ViewStatePointer& viewState) {
    RowCard::present(viewState);
    if (std::exchange(shown_, viewState->run->dataset.survey) == viewState->run->dataset.survey) return;
    const Schema& schema = shown_->schema;
    std::vector<Row> rows;
    for (const FieldSchema& field : schema.fields()) {
        const std::uint64_t missing = schema.samples() - std::min(schema.samples(), field.samples);
        const std::uint64_t meanBytes = field.totalBytes / field.samples;
        const std::string description =
            fmt::format("{}: {}, {}{}, {}", field.name, field.describe(), formatBytes(meanBytes),
                        field.totalBytes % field.samples == 0 ? "" : " on average",
                        missing > 0 ? "missing in " + formatCount(missing, "sample") : "in every sample");
        rows.push_back({{.key = qs(field.name),
                         .description = qs(description),
                         .cells = {{qs(field.name), Face::Strong},
                                   {qs(field.describe()), Face::MonoSmall, &Theme::muted},
                                   {qs(formatBytes(meanBytes)), Face::MonoSmall, &Theme::muted, meanBytes},
                                   {qs(formatCount(missing)), Face::MonoSmall,
                                    missing > 0 ? &Theme::warning : &Theme::muted, missing}}},
                        [this, name = field.name] { onField_(name); }});
    }
    showRows(std::move(rows),
             shown_->complete ? "No sample that can be read has a field." : "Fields appear as the scan reads samples.");
}

}  // namespace loaderscope::ui
