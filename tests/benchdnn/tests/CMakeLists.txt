# The harness's own tests, and the library's tests that run through the harness.
find_package(GTest REQUIRED)

add_executable(test_benchdnn test_checking.cpp test_grammar.cpp test_parser.cpp)
target_link_libraries(test_benchdnn PRIVATE benchdnn_core GTest::gtest_main)
add_test(NAME benchdnn COMMAND test_benchdnn)

function(add_benchdnn_test name)
    add_test(NAME benchdnn_${name} COMMAND ${ARGN})
    # The sweeps start teams larger than the machine, whose threads must not spin.
    set_tests_properties(benchdnn_${name} PROPERTIES
        ENVIRONMENT OMP_WAIT_POLICY=passive SKIP_RETURN_CODE 77)
endfunction()

# Sanitizer builds leave these out with `ctest -LE slow`.
function(add_slow_benchdnn_test name)
    add_benchdnn_test(${name} ${ARGN})
    set_tests_properties(benchdnn_${name} PROPERTIES LABELS slow)
endfunction()

function(skip_benchdnn_test name reason)
    add_benchdnn_test(${name} sh -c "echo '${reason}' && exit 77")
endfunction()

set(benchdnn $<TARGET_FILE:benchdnn>)
set(generated --expect-impl=^jit)

# Each entry is a driver and the number of cases that it runs on every native ISA.
foreach(entry conv:2000 deconv:800 matmul:500 ip:200 reorder:800 eltwise:300 binary:300 sum:100
              concat:100 pool:200 resampling:120 bnorm:120 softmax:200 lnorm:120 gnorm:120
              reduction:150 lrn:60 prelu:40 shuffle:60 attention:150)
    string(REPLACE ":" ";" entry ${entry})
    list(POP_FRONT entry driver cases)
    add_slow_benchdnn_test(${driver}
        ${benchdnn} --${driver} --sweep=${cases} --seed=6 --isa=all ${generated})
    math(EXPR few "${cases} / 20")
    add_benchdnn_test(${driver}_quick ${benchdnn} --${driver} --sweep=${few} --seed=4
        --isa=all ${generated})
    add_benchdnn_test(${driver}_portable ${benchdnn} --${driver} --sweep=10 --seed=5
        --isa=sse41 --expect-impl=^ref)
endforeach()
foreach(driver conv deconv)
    add_slow_benchdnn_test(${driver}_winograd
        ${benchdnn} --${driver} --sweep=300 --seed=8 --alg=wino --isa=all ${generated})
endforeach()
add_slow_benchdnn_test(hard_shapes
    ${benchdnn} --isa=all ${generated} --batch=hard_shapes --batch=hard_crossed)
add_slow_benchdnn_test(large_tensors ${benchdnn} --isa=all ${generated} --batch=large_tensors)
add_benchdnn_test(glue_corners ${benchdnn} --isa=all ${generated} --batch=glue_corners)
add_benchdnn_test(hard_corners ${benchdnn} --isa=all ${generated} --batch=hard_corners)
add_benchdnn_test(fast_products ${benchdnn} ${generated} --batch=fast_products)
add_benchdnn_test(planar ${benchdnn} --isa=all --expect-impl=^jit_planar --batch=planar)
add_benchdnn_test(rows ${benchdnn} --isa=all --expect-impl=^jit_conv_rows --batch=rows)
add_benchdnn_test(shares ${benchdnn} --sweep=60 --seed=9 --dir=FWD_B --shares=5)
add_benchdnn_test(drawn_layers ${benchdnn} --layers=500 --mode=I ${generated})
set(timed_batches attention normalization weak_layers pointwise vocoder large_3x3
    pointwise_matmuls)
list(TRANSFORM timed_batches PREPEND "--reset;--batch=")
add_benchdnn_test(timed_batches ${benchdnn} --mode=I ${timed_batches})
add_benchdnn_test(trailing_flag sh -c "\"$0\" mb1ic8ih8oc8kh3 --dt=nonsense\ntest $? = 2"
    ${benchdnn})
add_benchdnn_test(empty_reduction ${benchdnn} --ip mb2ic4ih0oc4 mb2ic0oc4 --matmul 4x0:0x4)

# The types that have instructions of their own, on every ISA, native or not. Integer outputs must
# be the same bytes on all of them.
if(TARGET kiln_emulator)
    foreach(driver conv deconv matmul)
        add_slow_benchdnn_test(${driver}_emulated ${benchdnn} --${driver} --sweep=100 --seed=2
            --dt=u8:s8:u8,s8:s8:s32,bf16 --emulate=all ${generated})
    endforeach()
    add_benchdnn_test(amx_blocking ${benchdnn} --emulate=avx512_core_amx --expect-impl=conv.*amx
        --threads=1,3 --batch=amx_blocking)
    # Without the long rows, which would take millions of traps.
    add_slow_benchdnn_test(hard_shapes_emulated
        ${benchdnn} --emulate=all ${generated} --match=!iw[0-9]{5} --batch=hard_shapes)
else()
    skip_benchdnn_test(emulated "the emulator was not built")
endif()

# An older CPU faults on any wider instruction that leaks into its path. QEMU also faults on the
# masked-off lanes of vmaskmovps, as no CPU does, so these run without guard pages.
find_program(KILN_QEMU qemu-x86_64)
if(KILN_QEMU)
    foreach(driver conv deconv matmul reorder eltwise binary pool resampling softmax)
        add_slow_benchdnn_test(${driver}_on_haswell ${KILN_QEMU} -cpu Haswell
            ${benchdnn} --${driver} --sweep=40 --seed=3 --guard=none ${generated})
    endforeach()
    # Not f16: attention flushes denormals, which QEMU applies to vcvtps2ph and no CPU does.
    add_slow_benchdnn_test(attention_on_haswell ${KILN_QEMU} -cpu Haswell
        ${benchdnn} --attention --dt=f32,bf16 --sweep=20 --seed=3 --guard=none ${generated})
    foreach(driver conv reorder softmax)
        add_slow_benchdnn_test(${driver}_on_nehalem ${KILN_QEMU} -cpu Nehalem
            ${benchdnn} --${driver} --sweep=8 --seed=3 --expect-impl=^ref)
    endforeach()
else()
    skip_benchdnn_test(on_older_cpus "qemu-x86_64 was not found")
endif()

if(TARGET benchdnn_onednn)
    # The reference agrees with a library that shares nothing with it or with kiln.
    add_slow_benchdnn_test(agrees_with_onednn ${benchdnn} --library=onednn --dir=FWD_B,BWD_D,BWD_WB
        --stag=abx --dtag=abx mb2ic5ih9oc7kh3sh2ph1dh1 --deconv g2mb2ic6iw5oc4ow10kw3sw2pw1)
    add_slow_benchdnn_test(times_onednn ${benchdnn} --mode=P --peer=onednn --max-ms-per-prb=1
        mb1ic128ih32oc64kh3ph1 mb1ic8ih8oc8kh1)
    set_tests_properties(benchdnn_times_onednn PROPERTIES
        PASS_REGULAR_EXPRESSION "worst layer.*tests:2 passed:2")
    add_slow_benchdnn_test(compare_onednn ${PROJECT_SOURCE_DIR}/scripts/compare-onednn quick
        compared --benchdnn ${benchdnn} --network mobilenet_v2 --type int8 --ms 1)
    add_benchdnn_test(forget_comparison ${CMAKE_COMMAND} -E rm -rf compared)
    set_tests_properties(benchdnn_forget_comparison PROPERTIES FIXTURES_SETUP no_comparison)
    set_tests_properties(benchdnn_compare_onednn PROPERTIES FIXTURES_REQUIRED no_comparison
        PASS_REGULAR_EXPRESSION "Measured on .*family [0-9]+.*oneDNN v3.*mobilenet_v2 . [0-9]")
else()
    skip_benchdnn_test(beside_onednn "oneDNN was not found: see scripts/get-onednn")
endif()

# libFuzzer needs Clang, and CMAKE_CXX_FLAGS=-fsanitize=fuzzer-no-link to see into the parser.
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    add_executable(fuzz_benchdnn EXCLUDE_FROM_ALL fuzz_parser.cpp)
    target_link_libraries(fuzz_benchdnn PRIVATE benchdnn_core -fsanitize=fuzzer)
endif()
