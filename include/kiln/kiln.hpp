// All of kiln's primitives. docs/api.md is the guide to them.
#pragma once

#include "kiln/attention.hpp"
#include "kiln/concat.hpp"
#include "kiln/convolution.hpp"
#include "kiln/elementwise.hpp"
#include "kiln/gemm.hpp"
#include "kiln/matmul.hpp"
#include "kiln/normalization.hpp"
#include "kiln/pooling.hpp"
#include "kiln/reduction.hpp"
#include "kiln/reorder.hpp"
#include "kiln/runtime.hpp"
#include "kiln/shuffle.hpp"
#include "kiln/threadpool.hpp"
