#include "tests/support/suite.h"
#include "ui/theme/theme.h"

#include <QApplication>

int main(int argc, char** argv) {
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    loaderscope::ui::applyTheme(loaderscope::ui::ThemeChoice::Dark);
    return loaderscope::test::runTests(argc, argv);
}
