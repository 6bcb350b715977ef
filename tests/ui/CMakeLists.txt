loaderscope_add_precompiled_header(loaderscope_ui_test_pch LINKS loaderscope_test_common loaderscope_ui_common
  HEADERS ${LOADERSCOPE_COMMON_HEADERS} <QAbstractButton> <QApplication> <QMainWindow> <QMenu> <QPainter> <QTest>)
target_compile_options(loaderscope_ui_test_pch PRIVATE -O0)

loaderscope_add_tests(window_tests
  SOURCES data_workspace_test.cpp driven_window.cpp holders_test.cpp ledger_test.cpp live_program_test.cpp
          opening_test.cpp recorded_python.cpp sharing_test.cpp snapshot_window_test.cpp stepping_test.cpp workspaces_test.cpp
          item_views_test.cpp source_test.cpp trainer_test.cpp fed_values_test.cpp owners_test.cpp slow_loader_test.cpp
          ../sources/snapshot/made_snapshot.cpp
  LINKS loaderscope::ui
  NEEDS loaderscope-gui capture_scenarios loaderscope_examples loaderscope_preload fake_nvml
  LABEL window MAIN main.cpp PCH loaderscope_ui_test_pch)
# A program's memory is counted only as often as its time allows, which is too seldom if it shares the cores.
set_tests_properties(ui/owners PROPERTIES RUN_SERIAL ON)
