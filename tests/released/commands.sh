#!/usr/bin/env bash
# commands.sh CHECKOUT BENCHDNN: the scripts, presets, variables and benchdnn flags of release 0.1.
set -euo pipefail
trap 'echo "commands.sh:$LINENO: this held in release 0.1" >&2' ERR
checkout=$1
benchdnn=$2
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT

for script in build check-docs check-emulator check-install compare-onednn compare-pytorch \
    count-tiles demo get-onednn get-resnet install-packages lint test tidy; do
    [[ -x $checkout/scripts/$script ]]
done
presets=$(cmake -S "$checkout" --list-presets)
for preset in release debug library lint asan tsan fuzz; do [[ $presets == *\"$preset\"* ]]; done

passes() { [[ $("$benchdnn" "$@") =~ passed:[1-9].*failed:0 ]]; }
lists() { [[ $("$benchdnn" --mode=L "$@") =~ listed:[1-9] ]]; }
layer=mb1ic16ih6oc16kh3ph1

for isa in SSE41 AVX AVX2 AVX2_VNNI AVX512_CORE AVX512_CORE_VNNI AVX512_CORE_BF16 AVX512_CORE_AMX; do
    KILN_MAX_CPU_ISA=$isa passes --conv $layer
done
KILN_MAX_CPU_ISA=SSE41 passes --expect-impl='^ref' --conv $layer
lines=$(KILN_VERBOSE=1 "$benchdnn" --conv $layer)
for event in chosen create exec; do [[ $lines == *kiln_verbose,$event,convolution* ]]; done
if grep -q avx2 /proc/cpuinfo; then
    KILN_JIT_DUMP=1 KILN_JIT_PROFILE=1 "$benchdnn" --conv $layer >/dev/null &
    wait $!
    rm kiln_*.bin "/tmp/perf-$!.map"
fi

"$benchdnn" --help >/dev/null
passes -v --mode=C --isa=all --conv --sweep=3 --seed=7
passes --emulate=avx512_core_amx --conv --dt=u8:s8:u8 $layer
"$benchdnn" --mode=R --conv $layer >/dev/null
"$benchdnn" --mode=P --peer=reorders --max-ms-per-prb=1 --csv=times.csv --conv $layer >/dev/null
[[ -s times.csv ]]
for batch in resnet50 resnext50 mobilenet_v2 vgg16 unet dcgan wav2vec2 networks assorted glue \
    hard_shapes hard_crossed hard_corners glue_corners large_tensors; do
    lists --batch=$batch
done
lists --matmul --batch=linear
echo "--reset --match=one --conv ${layer}none ${layer}ntwo" >./batch
passes --batch=batch

passes --conv --dir=FWD_B,FWD_I,FWD_D,BWD_D,BWD_W,BWD_WB --alg=direct,wino,auto --mb=2 $layer
passes --deconv --dt=bf16 --bia-dt=f32 --stag=axb/view2 --wtag=OIx16i16o --dtag=aBx16b $layer
passes --conv --dt=u8:s8:u8 --attr-scales=src:common:0.5+wei:per_oc+dst:common:2 \
    --attr-zero-points=src:common:3+wei:per_oc+dst:per_dim_1 \
    --attr-post-ops=sum:0.5+relu+add:f32:per_oc+prelu:per_oc --attr-scratchpad=user,library \
    --attr-fpmath=strict --attr-deterministic=true --fill=full,extreme,bell,ends --threads=3 $layer
passes --conv --guard=after,before,odd,none --stag=nchw --wtag=abx --dtag=any $layer
passes --matmul --dt=f32 --bia-dt=f32 --bia_mask=4 --runtime_dims_masks=2:0 --stag=abc --wtag=abc --dtag=abc 2x8x16:1x16x4
passes --matmul --strides=20x1:4x1:4x1 8x16:16x4
passes --ip --dir=FWD_I --dt=f32 --stag=axb --mb=3 mb2ic16ih3oc10
passes --reorder --sdt=f32 --ddt=s8 --stag=abx --dtag=axb 2x16x7x7
passes --eltwise --dir=FWD_D,BWD_D --dt=f16 --tag=axb --alg=linear --alpha=2 --beta=1 --inplace=false 2x16x7x7
passes --binary --sdt=f32:u8 --ddt=f32 --stag=abx:axb --dtag=abx --alg=add --inplace=true 2x16x7:1x16x1
passes --sum --sdt=f32:s32 --ddt=f32 --stag=abx --dtag=abx --scales=2:3 --inplace=false 2x16x7x7
passes --concat --sdt=f32 --ddt=f32 --stag=abx --dtag=axb --axis=1 2x8x7:2x5x7
passes --pool --dir=FWD_I --dt=f32 --tag=axb --dtag=abx --mb=2 --alg=max,avg_p,avg_np mb1ic8ih9kh3sh2
passes --resampling --dir=FWD_I --sdt=f32 --ddt=f32 --tag=axb --dtag=abx --mb=2 --alg=nearest,linear mb1ic8ih4oh8
passes --bnorm --dir=FWD_I --dt=f32 --tag=axb --mb=2 --flags=GCHR --inplace=true mb1ic8ih4eps0.01
passes --softmax --dir=FWD_I --sdt=f32 --ddt=f32 --stag=abx --dtag=abx --axis=1 --inplace=true --alg=softmax,logsoftmax 8x1000
