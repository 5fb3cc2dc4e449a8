// How the headers of the C API declare things, so that they serve C99 and C++ alike.
#pragma once

#define KILN_DETAIL_PRAGMA(text) _Pragma(#text)

#ifdef __cplusplus
#define KILN_DETAIL_EXTERN extern "C"
// Any int is then a value of the enumeration, as in C.
#define KILN_DETAIL_INT : int
#else
#define KILN_DETAIL_EXTERN extern
#define KILN_DETAIL_INT
#endif

// Starts the declaration of a function. Its symbol is kiln_<name>, so that another part of the
// process can still call oneDNN's function of the same name. Only libdnnl.so.3 exports <name>.
#define KILN_C(result, name)                                                                       \
    KILN_DETAIL_PRAGMA(redefine_extname name kiln_##name)                                          \
    KILN_DETAIL_EXTERN __attribute__((visibility("default"))) result name
