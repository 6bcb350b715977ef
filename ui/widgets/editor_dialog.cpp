#include "ui/widgets/editor_dialog.h"

#include "ui/widgets/plain_label.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFileInfo>
#include <QLineEdit>
#include <QProcess>
#include <QStandardPaths>

namespace loaderscope::ui {
namespace {

bool isInstalledProgram(const QString& program) {
    const QFileInfo file(program);
    return program.contains('/') ? file.isFile() && file.isExecutable()
                                 : !QStandardPaths::findExecutable(program).isEmpty();
}

QString firstInstalled(std::initializer_list<const char*> commands) {
    const auto* found = std::ranges::find_if(
        commands, [](const QString& command) { return isInstalledProgram(command.section(' ', 0, 0)); });
    return found == commands.end() ? QString() : *found;
}

/// Those named by VISUAL or EDITOR come first.
QStringList installedEditors() {
    const std::pair<const char*, QStringList> withWindows[] = {
        {"--goto {file}:{line}", {"code", "codium", "cursor"}},
        {"--line {line} {file}", {"pycharm", "pycharm-community", "clion", "kate", "geany"}},
        {"{file}:{line}", {"zed", "subl"}},
        {"+{line} {file}", {"emacs", "gvim", "gedit", "gnome-text-editor"}}};
    const QString terminal =
        firstInstalled({"gnome-terminal --", "konsole -e", "xfce4-terminal -x", "alacritty -e", "kitty", "xterm -e"});
    QStringList preferred;
    QStringList others;
    const auto offer = [&](const QString& program, const QString& command) {
        const auto isNamedBy = [&](const char* variable) {
            return qEnvironmentVariable(variable).section(' ', 0, 0).section('/', -1) == program;
        };
        if (isInstalledProgram(program)) (isNamedBy("VISUAL") || isNamedBy("EDITOR") ? preferred : others) << command;
    };
    for (const auto& [arguments, programs] : withWindows) {
        for (const QString& program : programs) offer(program, program + ' ' + arguments);
    }
    for (const char* program : {"nvim", "vim", "nano"}) {
        if (!terminal.isEmpty()) offer(program, terminal + ' ' + program + " +{line} {file}");
    }
    return preferred + others;
}

}  // namespace

QString problemWithEditor(const QString& command) {
    const QStringList words = QProcess::splitCommand(command);
    if (words.isEmpty()) return "Type a command.";
    if (words.front().contains("{file}")) return "The command must begin with the editor, not with the file.";
    if (!isInstalledProgram(words.front())) return "There is no program called " + words.front() + ".";
    return command.contains("{file}") ? "" : "Put {file} where the file's path goes.";
}

void askForEditor(QWidget& window, const QString& command, const QString& problem,
                  std::function<void(const QString&)> onChosen) {
    auto* dialog = new QDialog(&window);
    dialog->setWindowTitle("Choose the editor");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    auto* choice = new QComboBox;
    choice->setAccessibleName("Editor command");
    choice->setEditable(true);
    choice->setInsertPolicy(QComboBox::NoInsert);
    choice->setCompleter(nullptr);
    choice->addItems(installedEditors());
    choice->lineEdit()->setPlaceholderText("code --goto {file}:{line}");
    if (!command.isEmpty()) choice->setEditText(command);
    QLabel* complaint = plainLabel(problem);
    complaint->setAccessibleName("Problem");
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);

    auto* column = new QVBoxLayout(dialog);
    column->setContentsMargins(18, 16, 18, 14);
    column->setSpacing(10);
    column->addWidget(plainLabel("Which command opens a source file? {file} stands for its path and {line} for the "
                                 "line. It runs without a shell; put words that hold spaces in double quotes."));
    column->addWidget(choice);
    column->addWidget(complaint);
    column->addWidget(buttons);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, [=, onChosen = std::move(onChosen)] {
        const QString typed = choice->currentText().trimmed();
        complaint->setText(problemWithEditor(typed));
        if (!complaint->text().isEmpty()) return;
        dialog->accept();
        onChosen(typed);
    });
    dialog->setMinimumWidth(520);
    choice->setFocus();
    dialog->open();
}

}  // namespace loaderscope::ui
