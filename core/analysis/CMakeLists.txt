add_subdirectory(findings)

loaderscope_add_library(analysis
  SOURCES batch_detail.cpp detail.cpp flame_graph.cpp history.cpp holders.cpp inspection.cpp lifetimes.cpp max_pyramid.cpp
          epoch_drawing.cpp usage_curve.cpp ledger_chart.cpp
          memory_map.cpp naming.cpp neighbour_lives.cpp node_inspection.cpp node_table.cpp ownership_graph.cpp run_index.cpp timeline.cpp
  PUBLIC loaderscope::findings loaderscope::trace)
