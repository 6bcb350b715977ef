find_package(Qt6 6.4 REQUIRED COMPONENTS Svg Widgets)

add_library(loaderscope_ui_common INTERFACE)
target_link_libraries(loaderscope_ui_common INTERFACE loaderscope_common Qt6::Svg Qt6::Widgets)
target_compile_definitions(loaderscope_ui_common INTERFACE QT_NO_KEYWORDS LOADERSCOPE_VERSION="${PROJECT_VERSION}")
loaderscope_add_precompiled_header(loaderscope_ui_pch LINKS loaderscope_ui_common HEADERS ${LOADERSCOPE_COMMON_HEADERS}
  <QAbstractButton> <QApplication> <QBoxLayout> <QKeyEvent> <QMenu> <QPainter> <QPainterPath> <QWidget>)

loaderscope_find_sources(sources)
add_library(loaderscope_ui STATIC ${sources})
add_library(loaderscope::ui ALIAS loaderscope_ui)
target_link_libraries(loaderscope_ui PUBLIC loaderscope::workbench loaderscope_ui_common)
target_precompile_headers(loaderscope_ui REUSE_FROM loaderscope_ui_pch)
set_target_properties(loaderscope_ui PROPERTIES OPTIMIZE_DEPENDENCIES ON)
