find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets)
if(NOT TARGET Qt6::GuiPrivate)
  set(QT_NO_PRIVATE_MODULE_WARNING ON)
  find_package(Qt6 REQUIRED COMPONENTS GuiPrivate)
endif()
pkg_check_modules(LOADERSCOPE_WEBP REQUIRED IMPORTED_TARGET libwebp)

# Boost.Beast is headers alone, and slow to compile, so only server.cpp sees it.
loaderscope_add_library(web_server SOURCES access.cpp server.cpp PUBLIC loaderscope::base)

add_library(loaderscope_web OBJECT browser_link.cpp desktop.cpp downloads.cpp frame_encoder.cpp keys.cpp platform.cpp)
target_link_libraries(loaderscope_web
  PUBLIC loaderscope::ui loaderscope::web_server PRIVATE PkgConfig::LOADERSCOPE_WEBP Qt6::GuiPrivate)
target_compile_definitions(loaderscope_web PRIVATE QT_STATICPLUGIN)
set_target_properties(loaderscope_web PROPERTIES AUTOMOC ON AUTORCC ON)
target_sources(loaderscope_web PRIVATE page/page.qrc)
# It compares every pixel of every frame.
set_source_files_properties(frame_encoder.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_UNITY_BUILD_INCLUSION ON)
