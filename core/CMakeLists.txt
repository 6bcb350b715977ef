# The layers. Each includes only those before it, which scripts/check_layers.py enforces from this list.
foreach(layer base trace capture datasets engine findings sources views output workbench)
  add_subdirectory(${layer})
endforeach()
