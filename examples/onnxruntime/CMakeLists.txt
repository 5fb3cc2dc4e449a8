# Built with KILN_ONNXRUNTIME, where ONNX Runtime's library stands beside its headers.
if(KILN_ONNXRUNTIME)
    string(REGEX REPLACE "/include(/onnxruntime)?(/core/session)?/?$" "" prefix ${ONNXRUNTIME_INCLUDE_DIR})
    find_library(ONNXRUNTIME_LIBRARY onnxruntime HINTS ${prefix}/lib ${prefix}/lib64)
endif()
if(KILN_ONNXRUNTIME AND ONNXRUNTIME_LIBRARY)
    add_executable(run_onnx run_onnx.cpp)
    target_include_directories(run_onnx SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})
    target_link_libraries(run_onnx PRIVATE ${ONNXRUNTIME_LIBRARY})
    # conda-forge's library needs the newer libstdc++ beside it, which the loader will find there.
    target_link_options(run_onnx PRIVATE LINKER:--allow-shlib-undefined)
endif()
