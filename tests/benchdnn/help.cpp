// The text of --help.
#include "options.hpp"

namespace benchdnn {

const char *const help_text =
    R"(benchdnn checks kiln against a naive reference, and times it, alone or beside oneDNN.

usage: benchdnn [OPTIONS] [--DRIVER] [FLAGS] DESCRIPTOR... | --batch=FILE | --sweep=N | --layers=N

Examples
  benchdnn --conv --dt=u8:s8:u8 --attr-post-ops=relu mb1ic64ih56oc64kh3ph1
  benchdnn --conv --sweep=1000 --seed=7 --isa=all --expect-impl='!^ref'
  benchdnn --conv --sweep=200 --dt=bf16 --dir=BWD_W --emulate=avx512_core_amx
  benchdnn --mode=P --peer=onednn --attr-post-ops=relu --alg=auto --batch=resnet50
  benchdnn --mode=P --peer=onednn --isa=avx2 --match='vgg16:[1-3]\*' --batch=networks
  benchdnn --mode=P --matmul --dt=f32:f16:f32 16x1024:1024x1024
  benchdnn --mode=P --peer=onednn --alg=auto --layers=500 --seed=3
  benchdnn --mode=P --alg=auto --shares=32,64 --batch=resnet50

Options, for the whole run
  --mode=C|P|R|L         check (default), time, run once, or list
  --mode=B|CP|F|I        check and compare two runs, check and time, time briefly, or create
  --isa=ISA,...|all      sse41 avx avx2 avx2_vnni avx512_core avx512_core_vnni
                         avx512_core_bf16 avx512_core_amx; integer outputs must agree
  --emulate=ISA,...|all  the same, emulating the instructions that this CPU lacks
  --sweep=N, --seed=S    N small random cases; the flags that are given stay fixed
  --layers=N             N random layers of realistic sizes: --conv, --deconv or --matmul
  --sample=N             only N of the cases, picked by the seed
  --start=I, --count=N   only N cases, from number I on
  --expect-impl=REGEX    fail unless the implementation matches; !REGEX: if it does
  --library=onednn       run oneDNN in place of kiln
  --peer=onednn          also time oneDNN; the ratio is its time over kiln's
  --peer=reorders        also time channels-last between two reorders
  --max-ms-per-prb=MS    time spent on each problem (100), in 7 rounds or more
  --fix-times-per-prb=N  N rounds in place of that
  --repeats-per-prb=N    run each case N times
  --csv=FILE             also write the timings as CSV
  -v                     print every case

Flags, for the descriptors that follow; a,b,c runs each value
  --batch=FILE           read more of the same. Built in: resnet50 resnext50 mobilenet_v2
                         vgg16 unet dcgan wav2vec2, networks (all seven), assorted, glue,
                         linear, hard_shapes, hard_crossed, hard_corners, glue_corners,
                         large_tensors, weak_layers, pointwise, pointwise_matmuls, vocoder,
                         large_3x3, attention, normalization, hard_geometry, amx_blocking,
                         fast_products, planar, rows
  --reset                restore the defaults
  --match=REGEX          run only the descriptors that match; !REGEX: that do not
  --dir=FWD_B|FWD_I|FWD_D|BWD_D|BWD_W|BWD_WB
  --dt=SRC:WEI:DST       f32 bf16 f16 s32 s8 u8; one type stands for all
  --stag, --wtag, --dtag any, abx, axb, nchw, aBx16b, OIx16i16o, axb/view2, ...
  --attr-scales=src:common:0.5+wei:per_oc+dst:common:2
  --attr-zero-points=src:common:3+wei:per_oc+dst:per_dim_1
  --attr-post-ops=sum:0.5+relu+add:f32:per_oc+prelu:per_oc
  --attr-scratchpad=user|library, --attr-fpmath=MODE, --attr-deterministic=BOOL
    --attr-acc-mode=MODE
  --attr-algorithms=direct|fast, --attr-max-weights-growth=X
                         kiln's own attributes, which oneDNN is not given
  --attr-padding=zeros|reflect|replicate|circular
                         what the padding of --conv holds; oneDNN pads with zeros
  --fill=full|extreme|bell|ends|nonfinite, --guard=after|before|odd|none, --threads=N
  --shares=N             run as N calls of execute_share; --mode=P times each alone
  --cold-cache=wei|all   time with the weights, or all tensors, coming from memory
  --impl=A,B, --skip-impl=A,B
                         skip a case unless, or if, its implementation's name has A or B
  The other flags of oneDNN's benchdnn are read too: docs/benchdnn.md says what they do.

Drivers, each with a descriptor and its own flags
  --conv, --deconv  g2mb1ic8ih9oc16oh5kh3sh2ph1dh0n"net:layer*2"
                    --dir --dt --bia-dt --stag --wtag --dtag --strides --mb --alg=direct|wino|auto
  --matmul          2x8x16:1x16x4
                    --dt --bia-dt --bia_mask --stag --wtag --dtag --strides --runtime_dims_masks
  --ip              mb2ic16ih3oc10    --dir --dt --bia-dt --stag --wtag --dtag --mb
  --attention       1x8x50x64:1x2x70x64: the queries, and the values if they differ
                    --dt=Q:K:V:DST --qtag --ktag --vtag --dtag --scale
                    --mdt --mtag --mask_axes=BITS --causal=none|top_left|bottom_right
  --reorder         2x16x7x7          --sdt --ddt --stag --dtag --strides
  --eltwise         2x16x7x7          --dir --dt --tag --alg --alpha --beta --inplace
  --binary          2x16x7:1x16x1     --sdt=A:B --ddt --stag=A:B --dtag --alg --inplace
  --sum             2x16x7x7          --sdt=A:B:... --ddt --stag --dtag --scales=A:B --inplace
  --concat          2x8x7:2x5x7       --sdt --ddt --stag --dtag --axis
  --pool            mb1ic8ih9kh3sh2   --dir --dt --tag --dtag --mb --alg=max|avg_p|avg_np
  --resampling      mb1ic8ih4oh8      --dir --sdt --ddt --tag --dtag --mb --alg=nearest|linear
  --bnorm           mb1ic8ih4eps0.01  --dir --dt --tag --mb --flags=GCHRA --inplace
  --gnorm           g2mb1ic8ih4       --dir --dt --tag --mb --flags=GCH --inplace
  --lnorm           8x768             --dir --dt --tag --stat_tag --ss_dt --flags=GCHM --inplace
  --lrn             mb1ic8ih4ls5k2    --dir --dt --tag --mb --alg=across|within
  --reduction       8x16:8x1          --sdt --ddt --stag --dtag --p --eps --alg=sum|max|...
  --prelu           8x16:1x16         --dir --sdt --stag --inplace
  --shuffle         1x12x7x7          --dir --dt --tag --dtag --axis --group
  --softmax         8x1000            --dir --sdt --ddt --stag --dtag --axis --inplace
                                      --alg=softmax|logsoftmax
)";

} // namespace benchdnn
