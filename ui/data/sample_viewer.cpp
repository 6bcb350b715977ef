#include "ui/data/sample_viewer.h"

#include "core/views/naming.h"
#include "ui/data/bytes_pane.h"
#include "ui/data/numbers_pane.h"
#include "ui/data/picture_pane.h"
#include "ui/data/sound_pane.h"
#include "ui/data/text_pane.h"
#include "ui/widgets/box_format_chip.h"
#include "ui/widgets/chip.h"
#include "ui/widgets/menu_fields.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QFileDialog>
#include <QLineEdit>
#include <QMenu>
#include <QStackedWidget>

namespace loaderscope::ui {
namespace {

constexpr std::array fieldViewNames{"Image",   "Frames", "Classes", "Heat map", "Sound", "Tokens",
                                    "Numbers", "Chat",   "JSON",    "Text",     "Bytes"};
constexpr std::size_t mostFieldsInMenu = 200;

QString channelName(std::optional<int> channel, std::int64_t channels) {
    constexpr std::array colours{"Red", "Green", "Blue", "Alpha"};
    if (!channel) return "All channels";
    return channels > 2 ? colours.at(*channel) : *channel == 0 ? "Grey" : "Alpha";
}

/// What reads as text or a chat, else a picture that is no mask, else the largest.
std::size_t mainFieldOf(const SampleContents& contents) {
    const std::vector<Field>& fields = contents.facts.sample.fields;
    const auto weightOf = [&](const Field& field) {
        const FieldContents& details = contents.fields[&field - fields.data()];
        const bool isDecoded = !details.conversation.empty() || (isNumeric(field.dtype) && details.text);
        const bool isPicture = isEncodedImage(field);
        return std::tuple(isDecoded, field.name == contents.mainField, isPicture,
                          !isCalledMask(field.name, contents.hints) && !details.isClassMask,
                          isPicture ? 0 : field.data.size());
    };
    return std::ranges::max_element(fields, {}, weightOf) - fields.begin();
}

}  // namespace

SampleViewer::SampleViewer(Workbench& workbench, std::function<void(bool)> onEnlarged)
    : ToolCard("Sample viewer"), workbench_(workbench), onEnlarged_(std::move(onEnlarged)),
      heading_(new TextLine("Sample on show", Face::Heading)), fieldChip_(new Chip("Field")),
      fault_(new FaultNote("Damage", 14, Severity::Error)), picture_(new PicturePane(workbench.pool())),
      numbers_(new NumbersPane), sound_(new SoundPane(workbench.pool())), text_(new TextPane), bytes_(new BytesPane),
      sliceField_(new QLineEdit), boxFormat_(new BoxFormatChip), channelChip_(new Chip("Channel")),
      zoomChip_(new Chip("Zoom")), loading_(*this, workbench.pool()) {
    setContextMenuPolicy(Qt::ActionsContextMenu);
    column_->insertWidget(1, fault_);
    for (SamplePane* pane : {bytes_, static_cast<SamplePane*>(picture_), numbers_, sound_, text_}) {
        views_->addWidget(pane);
        pane->onStatusChanged = [this] { refreshControls(); };
    }
    addViewCommands();
    addDetailCommands();
    addOutputCommands();
    footer_->addWidget(enlargeChip_);
    refreshControls();
}

QAction* SampleViewer::addCommand(const QString& name, const QKeySequence& key, std::function<bool()> possible,
                                  std::function<void()> act) {
    return commands_.emplace_back(addAction(name, key, this, std::move(act)), std::move(possible)).first;
}

void SampleViewer::addViewCommands() {
    header_->addWidget(heading_);
    header_->addWidget(fieldChip_);
    header_->addStretch();
    for (const char* name : fieldViewNames) {
        const auto view = static_cast<FieldView>(viewChips_.size());
        header_->addWidget(viewChips_.emplace_back(new Chip(name, [this, view] { chooseView(view); })));
    }
    auto* fields = new QMenu("Field", this);
    fieldChip_->setMenu(fields);
    fillWhenShown(*fields, [this](QMenu& menu) {
        const std::size_t first = shown_.position - std::min(shown_.position, mostFieldsInMenu / 2);
        for (std::size_t at = first; at < std::min(contents_->fields.size(), first + mostFieldsInMenu); ++at) {
            const std::string& name = contents_->facts.sample.fields[at].name;
            addChoice(menu, qs(name).simplified().left(80) + "\t" + qs(contents_->fields[at].type),
                      at == shown_.position, [this, name] { chooseField(name); });
        }
    });

    enlargeChip_ = new Chip(
        *addCommand(
            "Enlarge or shrink the sample", Qt::Key_F, [] { return true; }, [this] { setEnlarged(!enlarged_); }),
        Glyph::None);
    const auto severalFields = [this] { return contents_->fields.size() > 1; };
    addCommand("Next field", Qt::Key_Period, severalFields, [this] { stepField(1); });
    addCommand("Previous field", Qt::Key_Comma, severalFields, [this] { stepField(-1); });
    addCommand(
        "Next view of the field", Qt::Key_V, [this] { return shown_.views().size() > 1; },
        [this] {
            const std::vector<FieldView> views = shown_.views();
            chooseView(views[(std::ranges::find(views, shown_.view) - views.begin() + 1) % views.size()]);
        });
}

void SampleViewer::addDetailCommands() {
    addAction("")->setSeparator(true);
    auto* zooms = new QMenu("Zoom", this);
    const auto zoomable = [this] { return showsPicture(); };
    zooms->addAction(addCommand("Zoom in", Qt::Key_Plus, zoomable, [this] { picture_->zoomBy(2); }));
    zooms->actions().front()->setShortcuts({Qt::Key_Plus, Qt::Key_Equal});
    zooms->addAction(addCommand("Zoom out", Qt::Key_Minus, zoomable, [this] { picture_->zoomBy(0.5); }));
    zooms->addAction(addCommand("Fit the image", Qt::Key_0, zoomable, [this] { picture_->setZoom(std::nullopt); }));
    zooms->addAction(addCommand("Actual size", Qt::Key_1, zoomable, [this] { picture_->setZoom(1); }));
    zoomChip_->setMenu(zooms);

    addCommand(
        "Next channel", Qt::Key_C, [this] { return channelCount() > 1; },
        [this] {
            const int next = shown_.channel.value_or(-1) + 1;
            setChannel(next < channelCount() ? std::optional(next) : std::nullopt);
        });
    auto* channels = new QMenu("Channel", this);
    channelChip_->setMenu(channels);
    fillWhenShown(*channels, [this](QMenu& menu) {
        for (int number = -1; number < channelCount(); ++number) {
            const std::optional<int> channel = number < 0 ? std::nullopt : std::optional(number);
            addChoice(menu, channelName(channel, channelCount()), channel == shown_.channel,
                      [this, channel] { setChannel(channel); });
        }
    });

    sliceField_->setAccessibleName("Slice");
    sliceField_->setToolTip("The part of the array to show, as in NumPy: [0, :, 10:20]");
    sliceField_->setFont(fontOf(Face::MonoSmall));
    connect(sliceField_, &QLineEdit::returnPressed, this, &SampleViewer::enterSlice);
    footer_->addWidget(sliceField_);
    addCommand(
        "Choose a slice…", Qt::Key_Slash, [this] { return showsSlice(); },
        [this] {
            sliceField_->setFocus();
            sliceField_->selectAll();
        });
    for (const auto& [name, key, glyph, direction] :
         {std::tuple("Previous slice", Qt::Key_BracketLeft, Glyph::Back, -1),
          std::tuple("Next slice", Qt::Key_BracketRight, Glyph::Forward, 1)}) {
        QAction* step = addCommand(
            name, key, [this] { return showsSlice() && shown_.slice.canStep(); },
            [this, towards = direction] { setSlice(shown_.slice.stepped(towards)); });
        footer_->addWidget(sliceChips_.emplace_back(new Chip(*step, glyph)));
        sliceChips_.back()->setFixedSize(26, 26);
    }
    footer_->addWidget(boxFormat_);
    footer_->addWidget(channelChip_);
    footer_->addWidget(zoomChip_);
}

void SampleViewer::addOutputCommands() {
    addAction("")->setSeparator(true);
    addCommand(
        "Copy the value", QKeySequence::Copy, [] { return true; },
        [this] { QApplication::clipboard()->setText(paneFor(shown_.view).valueText()); });
    addCommand(
        "Save the field as…", QKeySequence("Ctrl+Shift+S"), [this] { return contents_->isSample && shown_.stored(); },
        [this] { save(false); });
    addCommand(
        "Save the sample as…", QKeySequence("Ctrl+Alt+S"),
        [this] { return contents_->isSample && (shown_.stored() || !contents_->stored.empty()); },
        [this] { save(true); });
}

void SampleViewer::reset() {
    chosenField_.reset();
    chosenView_.reset();
    sampleShownAsBytes_.reset();
    chosenSlice_.clear();
    chosenChannel_.reset();
    requested_ = {};
    loading_.drop();
    take(std::make_shared<SampleContents>(SampleContents{.isSample = false}));
    setEnlarged(false);
}

void SampleViewer::showSample(const std::shared_ptr<const Contents>& contents, std::uint64_t index) {
    const std::pair wanted(&contents->dataset(), index);
    if (std::exchange(requested_, wanted) == wanted) return;
    loading_.run(
        [contents, index] { return SampleContents::load(contents->dataset(), index, contents->tokenizer().get()); },
        std::bind_front(&SampleViewer::take, this));
}

void SampleViewer::showValues(const QString& heading, const std::function<SampleContents()>& load) {
    loading_.run(load, [this, heading](const std::shared_ptr<const SampleContents>& contents) {
        take(contents);
        heading_->setText(heading);
    });
}

void SampleViewer::showProblem(const Error& problem) {
    requested_ = {};
    loading_.run([problem] { return SampleContents::around(problem); }, std::bind_front(&SampleViewer::take, this));
}

void SampleViewer::take(const std::shared_ptr<const SampleContents>& contents) {
    contents_ = contents;
    const std::optional<Error>& error = contents->facts.error;
    heading_->setText(contents->isSample ? qs("SAMPLE " + formatCount(contents->facts.sample.index))
                      : error            ? "AROUND THE PROBLEM"
                                         : "NO SAMPLE");
    fault_->setText(!error ? ""
                           : qs(asSentence(error->cause) + (error->fix.empty() ? "" : " Fix: " + error->fix + ".")));
    refresh();
    if (onLoaded) onLoaded(contents);
}

void SampleViewer::showBytesOnce(std::uint64_t sample) {
    sampleShownAsBytes_ = sample;
    refresh();
}

void SampleViewer::chooseField(const std::string& name) {
    chosenField_ = name;
    chosenView_ = chosenView_ == FieldView::Bytes ? chosenView_ : std::nullopt;
    chosenSlice_.clear();
    refresh();
}

void SampleViewer::stepField(int direction) {
    const std::vector<Field>& fields = contents_->facts.sample.fields;
    chooseField(fields[(shown_.position + fields.size() + direction) % fields.size()].name);
}

void SampleViewer::chooseView(FieldView view) {
    chosenView_ = view;
    sampleShownAsBytes_.reset();
    refresh();
}

void SampleViewer::setChannel(std::optional<int> channel) {
    chosenChannel_ = channel;
    refresh();
}

void SampleViewer::setSlice(const TensorSlice& slice) {
    chosenSlice_ = slice.text();
    refresh();
}

void SampleViewer::enterSlice() {
    const Result<TensorSlice> slice = TensorSlice::parse(sliceField_->text().toStdString(), shown_.slice.shape());
    if (!slice) return markInvalid(*sliceField_, qs(asSentence(slice.error().cause)));
    setSlice(*slice);
    focusView();
}

void SampleViewer::setEnlarged(bool enlarged) {
    if (std::exchange(enlarged_, enlarged) == enlarged) return;
    picture_->setZoom(std::nullopt);
    refresh();
    onEnlarged_(enlarged);
}

ShownField SampleViewer::choose() const {
    ShownField shown{
        contents_,
        (chosenField_ ? contents_->facts.positionOf(*chosenField_) : std::nullopt).value_or(mainFieldOf(*contents_))};
    const std::vector<FieldView> views = shown.views();
    const bool planar = views.front() == FieldView::Picture || views.front() == FieldView::HeatMap;
    const bool hasAnnotations = std::ranges::any_of(contents_->facts.sample.fields, [this](const Field& field) {
        return isCalledAnnotation(field.name, contents_->hints);
    });
    if (sampleShownAsBytes_ == contents_->facts.sample.index)
        shown.view = FieldView::Bytes;
    else if (chosenView_ && std::ranges::count(views, *chosenView_) > 0)
        shown.view = *chosenView_;
    else if (!planar)
        shown.view = views.front();
    else if (shown.details().pixels)
        shown.view =
            enlarged_ || hasAnnotations ? FieldView::Picture : FieldView::Bytes;  // The grid shows it small already.
    else
        shown.view = valueCount(*shown.numbers()) <= 64 ? FieldView::Numbers : views.front();
    if (!shown.numbers() || shown.numbers()->data.empty()) return shown;

    const Shape& shape = shown.numbers()->shape;
    shown.slice = shown.details().pixels ? *TensorSlice::parse(":, :, 0", shape) : TensorSlice(shape);
    if (!chosenSlice_.empty() && shape.size() > 1)
        shown.slice = TensorSlice::parse(chosenSlice_, shape).value_or(shown.slice);
    if (shown.view == FieldView::Picture && chosenChannel_ < shown.plane().channels) shown.channel = chosenChannel_;
    return shown;
}

SamplePane& SampleViewer::paneFor(FieldView view) const {
    if (view <= FieldView::HeatMap) return *picture_;
    if (view == FieldView::Sound) return *sound_;
    if (view == FieldView::Tokens || view == FieldView::Numbers) return *numbers_;
    return view == FieldView::Bytes ? *bytes_ : *text_;
}

bool SampleViewer::showsSlice() const {
    return (shown_.view == FieldView::HeatMap || shown_.view == FieldView::Numbers) && shown_.slice.shape().size() > 1;
}

std::int64_t SampleViewer::channelCount() const {
    return shown_.view == FieldView::Picture ? shown_.plane().channels : 0;
}

void SampleViewer::refresh() {
    const ShownField next = choose();
    if (std::exchange(shown_, next) != next) {
        paneFor(shown_.view).present(shown_);
        views_->setCurrentWidget(&paneFor(shown_.view));
        if (onFieldShown && shown_.stored()) onFieldShown(shown_.stored()->name);
    }
    sliceField_->setText(qs(shown_.slice.text()));
    sliceField_->setFixedWidth(qRound(textWidth(sliceField_->text(), Face::MonoSmall)) + 32);
    refreshControls();
}

void SampleViewer::refreshControls() {
    const std::vector<FieldView> views = shown_.views();
    for (std::size_t place = 0; place < viewChips_.size(); ++place) {
        const auto view = static_cast<FieldView>(place);
        viewChips_[place]->setVisible(views.size() > 1 && std::ranges::count(views, view) > 0);
        viewChips_[place]->setProminent(view == shown_.view);
    }
    fieldChip_->setVisible(shown_.stored() != nullptr);
    if (shown_.stored())
        fieldChip_->setLabel(
            QFontMetricsF(fontOf(Face::Small)).elidedText(qs(shown_.stored()->name).left(200), Qt::ElideMiddle, 120));
    sliceField_->setVisible(showsSlice());
    for (Chip* chip : sliceChips_) chip->setVisible(showsSlice() && shown_.slice.canStep());
    channelChip_->setVisible(channelCount() > 1);
    channelChip_->setLabel(channelName(shown_.channel, channelCount()));
    zoomChip_->setVisible(showsPicture());
    boxFormat_->present(showsPicture() ? picture_->marks() : nullptr);
    zoomChip_->setLabel(picture_->zoom() ? qs(formatPercent(*picture_->zoom())) : "Fit");
    enlargeChip_->setLabel(enlarged_ ? "Shrink" : "Enlarge");
    enlargeChip_->setActive(enlarged_);
    status_->setText(paneFor(shown_.view).status());
    for (const auto& [action, possible] : commands_) action->setEnabled(contents_ && isVisible() && possible());
}

void SampleViewer::showEvent(QShowEvent*) {
    refreshControls();
}

void SampleViewer::hideEvent(QHideEvent*) {
    for (const auto& [action, possible] : commands_) action->setEnabled(false);
}

void SampleViewer::save(bool wholeSample) {
    SaveRequest request{contents_->facts.sample.index, SaveRequest::Part::Record};
    std::vector<std::tuple<SaveRequest::Part, QString, QString>> kinds;
    if (!wholeSample) {
        request.field = shown_.stored()->name;
        kinds.emplace_back(SaveRequest::Part::Field, "The field", qs(fileSuffixFor(*shown_.stored())));
    }
    if (wholeSample && shown_.stored()) kinds.emplace_back(SaveRequest::Part::Sample, "All fields, for NumPy", "npz");
    if (wholeSample && !contents_->stored.empty())
        kinds.emplace_back(SaveRequest::Part::Record, "The record as stored", "bin");

    QFileDialog dialog(this, wholeSample ? "Save the sample" : "Save the field");
    QStringList filters;
    for (const auto& [part, name, suffix] : kinds) filters << QString("%1 (*.%2)").arg(name, suffix);
    const auto kindOf = [&](const QString& filter) -> const auto& {
        return kinds[std::max<qsizetype>(filters.indexOf(filter), 0)];
    };
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setNameFilters(filters);
    dialog.setDefaultSuffix(std::get<2>(kinds.front()));
    connect(&dialog, &QFileDialog::filterSelected, &dialog,
            [&](const QString& filter) { dialog.setDefaultSuffix(std::get<2>(kindOf(filter))); });
    dialog.selectFile(QString("sample-%1.%2").arg(request.sample).arg(dialog.defaultSuffix()));
    if (dialog.exec() != QDialog::Accepted) return;
    request.part = std::get<0>(kindOf(dialog.selectedNameFilter()));
    request.path = QFile::encodeName(dialog.selectedFiles().front()).toStdString();
    workbench_.saveSample(request);
}

}  // namespace loaderscope::ui
