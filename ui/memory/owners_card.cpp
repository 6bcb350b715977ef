#include "ui/memory/owners_card.h"

#include "ui/memory/role_colours.h"
#include "ui/widgets/chip.h"

namespace loaderscope::ui {
namespace {

constexpr int growthColumn = 2;
constexpr int placeColumn = 3;

RowLook lookOf(const OwnerRow& owner, const std::string& since, bool isOpen) {
    const std::string growth = owner.growthBytes ? formatGrowth(*owner.growthBytes) : "";
    const std::string remark = owner.isInferred ? "inferred" : owner.remark.substr(0, owner.remark.find(", a "));
    std::string description = owner.name + ": " + formatBytes(owner.bytes) + " of " + std::string(nameOf(owner.role));
    if (owner.isInferred) description += ", inferred";
    if (!growth.empty()) description += ", " + growth + " since " + since;
    if (!owner.remark.empty()) description += ". " + owner.remark;
    const auto growthBytes = static_cast<double>(owner.growthBytes.value_or(0));
    return {.key = qs(owner.key),
            .description = qs(description),
            .cells = {{qs(owner.label), Face::Mono},
                      {qs(formatBytes(owner.bytes)), Face::MonoSmall, &Theme::text, static_cast<double>(owner.bytes)},
                      {qs(growth), Face::MonoSmall, growthBytes > 0 ? &Theme::warning : &Theme::muted, growthBytes},
                      {qs(owner.where), Face::Small, &Theme::muted}},
            .aside = {qs(remark), Face::Small, &Theme::muted},
            .swatch = colourOf(owner.role),
            .depth = owner.depth,
            .isOpen = isOpen};
}

}  // namespace

OwnersCard::OwnersCard(Workbench& workbench)
    : RowCard(workbench, "Owners", Backdrop::Card, {"Owner", "Holds", "Growth", "Where"}),
      compare_(new Chip("Compare from here", [this] { this->workbench().compareFromCursor(!isComparing_); })),
      hostPeak_(new Chip("Host peak", [this] { this->workbench().seekEvent(peaks_.onHost.value_or(0)); })),
      gpuPeak_(new Chip("GPU peak", [this] { this->workbench().seekEvent(peaks_.onGpu.value_or(0)); })) {
    setMinimumSize(380, 110);
    compare_->setToolTip("Counts growth from the cursor's moment. Then move to another, and see who grew.");
    hostPeak_->setToolTip("Moves to the count that found the most on the host.");
    gpuPeak_->setToolTip("Moves to the moment when the most was live on a GPU.");
    for (Chip* chip : {compare_, hostPeak_, gpuPeak_}) addHeaderWidget(chip);
}

void OwnersCard::resizeEvent(QResizeEvent* event) {
    rowView().setColumnHidden(placeColumn, width() < 470);
    RowCard::resizeEvent(event);
}

void OwnersCard::present(const ViewStatePointer& viewState) {
    RowCard::present(viewState);
    const RunViewState& run = *viewState->run;
    const AccountView& account = *run.memory->account;
    peaks_ = account.peaks;
    isComparing_ = account.isSinceChosen;
    compare_->setActive(isComparing_);
    compare_->setLabel(isComparing_ ? "Stop comparing" : "Compare from here");
    hostPeak_->setVisible(peaks_.onHost.has_value());
    gpuPeak_->setVisible(peaks_.onGpu.has_value());
    rowView().setColumnHidden(growthColumn, account.since.empty());
    rowView().setColumnTitle(growthColumn, qs("Since " + account.since));

    std::uint64_t totalBytes = 0;
    for (const AccountPlace& place : account.places) totalBytes += place.bytes;
    std::vector<Row> rows;
    for (const OwnerRow& owner : account.owners) {
        // A model's layers and the libraries' parts would push the other owners out of sight.
        const bool isOpen =
            (owner.role == MemoryRole::Dataset || owner.role == MemoryRole::Variables ||
             owner.role == MemoryRole::Files || (owner.role == MemoryRole::Activations && owner.depth < 2)) &&
            10 * owner.bytes >= totalBytes;
        rows.push_back({lookOf(owner, account.since, isOpen), selecting(Selection::ofOwner(owner.key))});
    }
    showRows(std::move(rows), "Nothing is held at the cursor.");
    rowView().select(qs(run.selection.owner));
}

}  // namespace loaderscope::ui
