// The release of oneDNN whose API kiln follows.
#pragma once

/// Its three numbers.
#define DNNL_VERSION_MAJOR 3
#define DNNL_VERSION_MINOR 13
#define DNNL_VERSION_PATCH 0
