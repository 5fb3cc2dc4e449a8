# Built on request, by scripts/compare_pytorch.
add_library(pytorch_bridge MODULE EXCLUDE_FROM_ALL bridge.cpp)
target_link_libraries(pytorch_bridge PRIVATE kiln::kiln)
