#include "ui/shell/launch_dialog.h"

#include "core/views/naming.h"
#include "ui/data/tool_card.h"
#include "ui/widgets/chip.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>

namespace loaderscope::ui {
namespace {

class LaunchDialog final : public QDialog {
public:
    LaunchDialog(QWidget& window, const LaunchForm& last, std::function<void(const LaunchForm&)> onChosen)
        : QDialog(&window), onChosen_(std::move(onChosen)), command_(new QLineEdit(last.command)),
          folder_(new QLineEdit(last.folder.isEmpty() ? QDir::currentPath() : last.folder)),
          environment_(new QPlainTextEdit(last.environment)), paused_(new QCheckBox("Pause at the first batch")),
          keeps_(new QCheckBox("Keep sample contents in the trace, up to 2 MiB of each batch")),
          keepsSource_(new QCheckBox("Keep the whole text of its source files in the trace")),
          problem_(new FaultNote("Problem", 0, Severity::Error)) {
        setWindowTitle("Record a program");
        setAttribute(Qt::WA_DeleteOnClose);
        setMinimumWidth(640);
        paused_->setChecked(last.startsPaused);
        auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
        buttons->addButton("Record", QDialogButtonBox::AcceptRole)->setDefault(true);
        connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
        connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);

        auto* note = new QLabel("The trace and the program's output are saved in the folder. The program can run on "
                                "after you close the window.");
        note->setFont(fontOf(Face::Small));
        note->setWordWrap(true);
        auto* column = new QVBoxLayout(this);
        column->setContentsMargins(18, 18, 18, 14);
        column->setSpacing(12);
        column->addLayout(makeForm());
        column->addWidget(note);
        column->addWidget(problem_);
        column->addWidget(buttons);
        command_->setFocus();
    }

    void accept() override {
        const LaunchForm form{command_->text(),     folder_->text(),     environment_->toPlainText(),
                              paused_->isChecked(), keeps_->isChecked(), keepsSource_->isChecked()};
        if (const Result<void> checked = checkLaunch(requestFor(form)); !checked)
            return problem_->setText(qs(asSentence(checked.error().message()) + " Fix: " + checked.error().fix + "."));
        QDialog::accept();
        onChosen_(form);
    }

private:
    QFormLayout* makeForm() {
        command_->setPlaceholderText("python train.py --epochs 1");
        environment_->setPlaceholderText("NAME=VALUE, one on each line");
        environment_->setProperty("framed", true);
        environment_->setTabChangesFocus(true);
        environment_->setFixedHeight(76);
        auto* folderRow = new QHBoxLayout;
        folderRow->addWidget(folder_);
        folderRow->addWidget(new Chip("Choose…", [this] {
            const QString chosen = QFileDialog::getExistingDirectory(this, "The program's folder", folder_->text());
            if (!chosen.isEmpty()) folder_->setText(chosen);
        }));
        for (const auto& [field, name] : std::initializer_list<std::pair<QWidget*, const char*>>{
                 {command_, "Command"}, {folder_, "Folder"}, {environment_, "Environment"}}) {
            field->setAccessibleName(name);
            field->setFont(fontOf(Face::Mono));
        }
        auto* form = new QFormLayout;
        form->setSpacing(10);
        form->addRow("Command", command_);
        form->addRow("Folder", folderRow);
        form->addRow("Environment", environment_);
        form->addRow("", paused_);
        form->addRow("", keeps_);
        form->addRow("", keepsSource_);
        return form;
    }

    std::function<void(const LaunchForm&)> onChosen_;
    QLineEdit* command_;
    QLineEdit* folder_;
    QPlainTextEdit* environment_;
    QCheckBox* paused_;
    QCheckBox* keeps_;
    QCheckBox* keepsSource_;
    FaultNote* problem_;
};

}  // namespace

LaunchRequest requestFor(const LaunchForm& form) {
    QString folder = form.folder.trimmed();
    if (folder == "~" || folder.startsWith("~/")) folder.replace(0, 1, QDir::homePath());
    LaunchRequest request{.commandLine = form.command.toStdString(),
                          .folder = QFile::encodeName(folder).toStdString(),
                          .startsPaused = form.startsPaused,
                          .keepsContents = form.keepsContents,
                          .keepsSource = form.keepsSource};
    for (const QString& line : form.environment.split('\n')) {
        if (const QString entry = line.trimmed(); !entry.isEmpty()) request.environment.push_back(entry.toStdString());
    }
    return request;
}

void askForProgram(QWidget& window, const LaunchForm& last, std::function<void(const LaunchForm&)> onChosen) {
    (new LaunchDialog(window, last, std::move(onChosen)))->open();
}

}  // namespace loaderscope::ui
