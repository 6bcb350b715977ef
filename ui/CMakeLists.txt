find_package(Qt6 6.4 REQUIRED COMPONENTS Svg Widgets)

add_library(loaderscope_ui_common INTERFACE)
target_link_libraries(loaderscope_ui_common INTERFACE loaderscope_common Qt6::Svg Qt6::Widgets)
target_compile_definitions(loaderscope_ui_common INTERFACE QT_NO_KEYWORDS LOADERSCOPE_VERSION="${PROJECT_VERSION}")
loaderscope_add_precompiled_header(loaderscope_ui_pch LINKS loaderscope_ui_common HEADERS ${LOADERSCOPE_COMMON_HEADERS}
  <QAbstractButton> <QApplication> <QBoxLayout> <QKeyEvent> <QMenu> <QPainter> <QPainterPath> <QWidget>)

add_library(loaderscope_ui STATIC
  batches/batches_workspace.cpp batches/layout_card.cpp batches/pipeline_strip.cpp batches/settings_bar.cpp
  batches/ledger_card.cpp batches/slot_cards.cpp
  data/bytes_pane.cpp data/cell_grid.cpp data/column_scroll.cpp data/data_workspace.cpp data/histogram_view.cpp
  data/numbers_pane.cpp data/overview_card.cpp data/picture_pane.cpp data/problem_list.cpp data/sample_browser.cpp
  data/sample_browser_grid.cpp data/sample_browser_table.cpp data/sample_pane.cpp data/sample_viewer.cpp
  data/schema_view.cpp data/search_bar.cpp data/text_pane.cpp data/tool_card.cpp
  memory/allocation_map_card.cpp memory/gpu_card.cpp memory/lifetimes_card.cpp memory/memory_workspace.cpp
  memory/flame_card.cpp memory/sites_card.cpp memory/space_choice.cpp memory/usage_tiles.cpp
  memory/what_if_card.cpp
  ownership/graph_card.cpp ownership/lives_card.cpp ownership/ownership_workspace.cpp
  shell/banner.cpp shell/breakpoint_menu.cpp shell/findings_panel.cpp shell/inspector_panel.cpp shell/main_window.cpp
  shell/main_window_menus.cpp shell/preferences.cpp shell/start_screen.cpp shell/top_bar.cpp shell/transport.cpp
  shell/workspace_rail.cpp shell/launch_dialog.cpp shell/program_bar.cpp shell/comparison_dialog.cpp
  shell/view_pictures.cpp
  batches/output_card.cpp batches/tensors_card.cpp batches/values_page.cpp
  theme/icons.cpp theme/painting.cpp theme/text_shaping.cpp theme/theme.cpp
  timeline/timeline_panel.cpp
  widgets/editor.cpp widgets/editor_dialog.cpp widgets/page_choice.cpp
  widgets/canvas.cpp widgets/chip.cpp widgets/menu_fields.cpp widgets/source_card.cpp widgets/workspace_page.cpp)
add_library(loaderscope::ui ALIAS loaderscope_ui)
target_link_libraries(loaderscope_ui PUBLIC loaderscope::workbench loaderscope_ui_common)
target_precompile_headers(loaderscope_ui REUSE_FROM loaderscope_ui_pch)
set_target_properties(loaderscope_ui PROPERTIES OPTIMIZE_DEPENDENCIES ON)
