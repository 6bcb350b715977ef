#include "ui/data/reading_dialog.h"

#include "ui/data/tool_card.h"

#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>
#include <QRegularExpressionValidator>

namespace loaderscope::ui {
namespace {

class ReadingDialog final : public QDialog {
public:
    ReadingDialog(QWidget& window, const OpenOptions& current, std::function<void(const OpenOptions&)> onChosen)
        : QDialog(&window), current_(current), onChosen_(std::move(onChosen)), form_(new QFormLayout(this)) {
        setWindowTitle("Read the dataset differently");
        setAttribute(Qt::WA_DeleteOnClose);
        setMinimumWidth(440);
        form_->setContentsMargins(18, 18, 18, 14);
        form_->setSpacing(10);
        Choices formats;
        for (const std::string& name : formatNames()) formats.emplace_back(qs(name), name);
        format_ = addChoices("Format", "Detect it", formats, current.format);
        header_ = addChoices("First row of a CSV", "Guess", {{"Names the columns", "yes"}, {"Is a sample", "no"}},
                             current.hasHeader ? std::optional<std::string>(*current.hasHeader ? "yes" : "no")
                                               : std::nullopt);
        delimiter_ = addChoices("Delimiter", "Guess",
                                {{"Comma", ","}, {"Tab", "\t"}, {"Semicolon", ";"}, {"Pipe", "|"}, {"Space", " "}},
                                current.delimiter);
        encoding_ = addRow("Text encoding", new QLineEdit(qs(current.encoding.value_or(""))));
        encoding_->setPlaceholderText("UTF-8, or such as windows-1252");
        tokenType_ =
            addChoices("Type of flat tokens", "None",
                       {{"uint16", "uint16"}, {"uint32", "uint32"}, {"int32", "int32"}, {"int64", "int64"}},
                       current.tokenDtype ? std::optional<std::string>(nameOf(*current.tokenDtype)) : std::nullopt);
        length_ = addRow("Tokens in a sample",
                         new QLineEdit(current.sequenceLength ? QString::number(*current.sequenceLength) : ""));
        length_->setValidator(new QRegularExpressionValidator(QRegularExpression("[0-9]{0,12}"), length_));

        auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
        buttons->addButton("Open again", QDialogButtonBox::AcceptRole)->setDefault(true);
        connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
        connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
        form_->addRow(buttons);
    }

    void accept() override {
        OpenOptions options = current_;
        options.format = chosenIn(*format_);
        // Another format has other splits.
        if (options.format != current_.format) options.split.reset();
        options.hasHeader = chosenIn(*header_) ? std::optional(chosenIn(*header_) == "yes") : std::nullopt;
        options.delimiter = chosenIn(*delimiter_);
        const QString encoding = encoding_->text().trimmed();
        options.encoding = encoding.isEmpty() ? std::nullopt : std::optional(encoding.toStdString());
        options.tokenDtype = dtypeNamed(chosenIn(*tokenType_).value_or(""));
        options.sequenceLength =
            length_->text().isEmpty() ? std::nullopt : std::optional<std::uint64_t>(length_->text().toULongLong());
        QDialog::accept();
        onChosen_(options);
    }

private:
    using Choices = std::vector<std::pair<QString, std::string>>;

    static std::optional<std::string> chosenIn(const QComboBox& box) {
        return box.currentIndex() > 0 ? std::optional(box.currentData().toString().toStdString()) : std::nullopt;
    }

    template <class Widget> Widget* addRow(const QString& name, Widget* widget) {
        widget->setAccessibleName(name);
        form_->addRow(name, widget);
        return widget;
    }

    QComboBox* addChoices(const QString& name, const QString& unset, const Choices& choices,
                          const std::optional<std::string>& chosen) {
        QComboBox* box = addRow(name, new QComboBox);
        box->addItem(unset);
        for (const auto& [label, value] : choices) box->addItem(label, qs(value));
        if (chosen && box->findData(qs(*chosen)) < 0) box->addItem(qs(*chosen), qs(*chosen));
        box->setCurrentIndex(chosen ? box->findData(qs(*chosen)) : 0);
        return box;
    }

    const OpenOptions current_;
    std::function<void(const OpenOptions&)> onChosen_;
    QFormLayout* form_;
    QComboBox* format_;
    QComboBox* header_;
    QComboBox* delimiter_;
    QLineEdit* encoding_;
    QComboBox* tokenType_;
    QLineEdit* length_;
};

}  // namespace

void askHowToRead(QWidget& window, const OpenOptions& current, std::function<void(const OpenOptions&)> onChosen) {
    (new ReadingDialog(window, current, std::move(onChosen)))->open();
}

}  // namespace loaderscope::ui
