# Built on request, by scripts/compare-pytorch.
if(TARGET classify_core)
    add_library(pytorch_bridge MODULE EXCLUDE_FROM_ALL bridge.cpp)
    target_link_libraries(pytorch_bridge PRIVATE classify_core)
endif()
