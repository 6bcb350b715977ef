#include "ui/memory/account_card.h"

#include "ui/memory/role_colours.h"
#include "ui/widgets/page_choice.h"

namespace loaderscope::ui {
namespace {

constexpr double textPitch = 20;
constexpr double barPitch = 32;
constexpr double nameWidth = 124;
constexpr double sizeWidth = 84;

}  // namespace

AccountCard::AccountCard(Workbench& workbench, const PageChoice& pages)
    : RunView(workbench, "Where the memory is", Backdrop::Card) {
    setMinimumHeight(120);
    addHeaderWidget(pages.makeChips());
}

int AccountCard::heightFor(const AccountView& account) {
    constexpr int frameHeight = 56;
    return frameHeight +
           qRound(3 * textPitch + barPitch * static_cast<double>(std::max<std::size_t>(account.places.size(), 1)));
}

double AccountCard::paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) {
    if (!run.memory || !run.memory->account) return 0;
    const AccountView& account = *run.memory->account;
    if (account.places.empty()) {
        drawHint(painter, area,
                 run.hasOwners
                     ? "Nothing is held at the cursor. Step to another moment."
                     : "Owners are counted for a recorded program, and inferred for a snapshot. See the Map.");
        return 0;
    }
    QRectF line(area.topLeft(), QSizeF(area.width(), textPitch - 2));
    drawText(painter, line, qs(account.summary), Face::Strong, theme().text);
    line.translate(0, textPitch);
    drawText(painter, line, qs(account.note), Face::Small, theme().muted);
    addHotspot({line.adjusted(0, -textPitch, 0, 0), qs(account.summary + ". " + account.note)});

    std::set<MemoryRole> roles;
    // The host's bars share one scale and the GPUs' another, since either may dwarf the other.
    std::array<std::uint64_t, 2> longestBytes{1, 1};
    for (const AccountPlace& place : account.places) {
        std::uint64_t& longest = longestBytes.at(place.gpu == SpaceId::None ? 0 : 1);
        longest = std::max(longest, place.bytes);
        for (std::size_t role = 0; role < memoryRoleCount; ++role) {
            if (500 * place.byRole.at(role) > place.bytes) roles.insert(static_cast<MemoryRole>(role));
        }
    }
    drawRoleLegend(painter, line.translated(0, textPitch + 1), roles);
    QRectF row(area.left(), line.top() + 2 * textPitch + 6, area.width(), barPitch - 6);
    for (const AccountPlace& place : account.places) {
        drawText(painter, {row.topLeft(), QSizeF(nameWidth, row.height())}, qs(place.name), Face::Strong, theme().text);
        drawText(painter, {row.left() + nameWidth, row.top(), sizeWidth - 12, row.height()},
                 qs(formatBytes(place.bytes)), Face::MonoSmall, theme().muted, Qt::AlignRight);
        const QRectF track = row.adjusted(nameWidth + sizeWidth, 0, 0, 0);
        paintBar(painter, track, place,
                 track.width() / static_cast<double>(longestBytes.at(place.gpu == SpaceId::None ? 0 : 1)), account);
        row.translate(0, barPitch);
    }
    return row.top() - 6 - area.top();
}

void AccountCard::paintBar(QPainter& painter, const QRectF& track, const AccountPlace& place, double pixelsPerByte,
                           const AccountView& account) {
    double left = track.left();
    for (std::size_t number = 0; number < memoryRoleCount; ++number) {
        const auto role = static_cast<MemoryRole>(number);
        const std::uint64_t bytes = place.byRole.at(number);
        const QRectF box(left, track.top(), pixelsPerByte * static_cast<double>(bytes), track.height());
        left = box.right();
        if (box.width() < 0.5) continue;
        const QRectF shape(box.topLeft(), QSizeF(std::max(box.width() - 2, 1.0), box.height()));
        fillRounded(painter, shape, colourOf(role), shape.width() > 8 ? 4 : 0);
        const QString size = qs(formatBytes(bytes));
        const QString words = qs(nameOf(role)) + ", " + size;
        const QRectF room = shape.adjusted(8, 0, -4, 0);
        if (!drawTextIfItFits(painter, room, words, Face::Small, inkOn(colourOf(role))))
            drawTextIfItFits(painter, room, size, Face::Small, inkOn(colourOf(role)));
        const auto isHere = [&](const OwnerRow& row) {
            return row.depth == 0 && row.role == role && row.where.find(place.shortName) != std::string::npos;
        };
        auto largest = std::ranges::find_if(account.owners, isHere);
        if (largest == account.owners.end()) largest = std::ranges::find(account.owners, role, &OwnerRow::role);
        addHotspot({box, qs(place.name) + ": " + words,
                    largest == account.owners.end() ? nullptr : selecting(Selection::ofOwner(largest->key))});
    }
}

}  // namespace loaderscope::ui
