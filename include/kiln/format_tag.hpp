// Names for the layouts of dense tensors.
#pragma once

// clang-format off

// A tag lists the axes (a is axis 0) from the slowest to the fastest. A capital marks an axis that
// is cut into blocks, and the sizes of the blocks follow: aBcd8b is [a][b / 8][c][d][b % 8]. The
// library reads the layout from the spelling.
#define KILN_DETAIL_SPELLED_TAGS \
    a, ab, ba, abc, acb, bac, bca, cab, cba, abcd, abdc, acbd, acdb, adbc, adcb, bacd, bcad, \
    bcda, cabd, cdab, cdba, dabc, dcab, abcde, abced, abdec, acbde, acdeb, adecb, bacde, bcdea, \
    cdeab, cdeba, decab, abcdef, abcdfe, abdefc, abdfce, acbdef, adefcb, defcab, abcdefg, \
    abcdegf, abcdefgh, abcdefhg, abcdefghi, abcdefgih, abcdefghij, abcdefghji, abcdefghijk, \
    abcdefghikj, abcdefghijkl, abcdefghijlk, AB16b16a, AB16b16a2b, AB16b16a4b, AB16b32a, \
    AB16b64a, AB4b16a4b, AB8b16a2b, AB8b8a, BA16a16b, BA16a16b2a, BA16a16b4a, BA16a32b, \
    BA16a32b2a, BA16a32b4a, BA16a48b, BA16a48b2a, BA16a48b4a, BA16a64b, BA16a64b2a, BA16a64b4a, \
    Abc16a, ABc16a16b, aBc16b, ABc16b16a, ABc16b16a2b, ABc16b16a4b, ABc16b32a, ABc16b64a, \
    ABc2b8a4b, aBc32b, aBc4b, ABc4b16a4b, ABc4b4a, ABc8a8b, aBc8b, ABc8b16a2b, ABc8b8a, Acb16a, \
    aCB16b16c, aCB16b16c2b, aCB16b16c4b, aCB16b32c, aCB16b32c2b, aCB16b32c4b, aCB16b48c, \
    aCB16b48c2b, aCB16b48c4b, aCB16b64c, aCB16b64c2b, aCB16b64c4b, Acb32a, Acb64a, Acb8a, \
    BAc16a16b, Abcd16a, ABcd16a16b, aBcd16b, ABcd16b16a, ABcd16b16a2b, ABcd16b16a4b, aBCd16b16c, \
    ABcd16b32a, ABcd16b64a, aBCd16c16b, aBCd16c16b2c, aBCd16c16b4c, ABcd2b8a4b, aBCd2c8b4c, \
    aBcd32b, aBcd4b, ABcd4b16a4b, ABcd4b4a, aBCd4c16b4c, aBCd4c4b, Abcd8a, ABcd8a8b, aBcd8b, \
    ABcd8b16a2b, ABcd8b8a, aBCd8b8c, aBCd8c16b2c, aBCd8c8b, aBdc16b, aBdc32b, aBdc64b, aBdc8b, \
    aCBd16b16c, Acdb16a, Acdb32a, Acdb64a, Acdb8a, BAcd16a16b, Abcde16a, ABcde16a16b, aBcde16b, \
    ABcde16b16a, ABcde16b16a2b, ABcde16b16a4b, aBCde16b16c, ABcde16b32a, ABcde16b64a, \
    aBCde16c16b, aBCde16c16b2c, aBCde16c16b4c, ABcde2b8a4b, aBCde2c8b4c, aBcde32b, aBcde4b, \
    ABcde4b16a4b, ABcde4b4a, aBCde4c16b4c, aBCde4c4b, Abcde8a, ABcde8a8b, aBcde8b, ABcde8b16a2b, \
    ABcde8b8a, aBCde8b8c, aBCde8c16b2c, aBCde8c8b, aBdec16b, aBdec32b, aBdec64b, aBdec8b, \
    aCBde16b16c, Acdeb16a, Acdeb32a, Acdeb64a, Acdeb8a, BAcde16a16b, Abcdef16a, aBcdef16b, \
    aBCdef16b16c, aBCdef16c16b, aBCdef16c16b2c, aBCdef16c16b4c, aBCdef2c8b4c, aBCdef4c16b4c, \
    aBCdef4c4b, aBCdef8b8c, aBCdef8c16b2c, aBCdef8c8b, aBdefc16b, aBdefc32b, aBdefc64b, \
    aBdefc8b, aCBdef16b16c

namespace kiln::detail {

/// Known to users as memory::format_tag.
enum class format_tag {
    /// No layout.
    undef,
    /// The primitive chooses; query its descriptor for the result.
    any,
    KILN_DETAIL_SPELLED_TAGS,

    // Plain layouts by the role of each axis: batch n, channels c, groups g, outputs o, inputs i,
    // and depth d, height h and width w.
    x = a, nc = ab, cn = ba, tn = ab, nt = ba, ncw = abc, nwc = acb, nchw = abcd, nhwc = acdb,
    chwn = bcda, ncdhw = abcde, ndhwc = acdeb, oi = ab, io = ba, oiw = abc, owi = acb, wio = cba,
    iwo = bca, oihw = abcd, hwio = cdba, ohwi = acdb, ihwo = bcda, iohw = bacd, oidhw = abcde,
    dhwio = cdeba, odhwi = acdeb, iodhw = bacde, idhwo = bcdea, goiw = abcd, gowi = abdc,
    wigo = dcab, gohwi = abdec, goihw = abcde, hwigo = decab, giohw = acbde, goidhw = abcdef,
    giodhw = acbdef, godhwi = abdefc, dhwigo = defcab, tnc = abc, ntc = bac, ldnc = abcd,
    ldigo = abcde, ldgoi = abdec, ldio = abcd, ldoi = abdc, ldgo = abcd, gwio = adcb,
    ghwio = adecb, gdhwio = adefcb, woi = cab, hwoi = cdab, dhwoi = cdeab,

    // Blocked activations.
    nCdhw16c = aBcde16b, nCdhw4c = aBcde4b, nCdhw8c = aBcde8b, nChw16c = aBcd16b, nChw4c = aBcd4b,
    nChw8c = aBcd8b, nCw16c = aBc16b, nCw4c = aBc4b, nCw8c = aBc8b, NCw16n16c = ABc16a16b,
    NChw16n16c = ABcd16a16b, NCdhw16n16c = ABcde16a16b, nCdhw32c = aBcde32b, nChw32c = aBcd32b,
    nCw32c = aBc32b,

    // Blocked weights.
    Goidhw16g = Abcdef16a, Goihw16g = Abcde16a, Goihw8g = Abcde8a, Goiw16g = Abcd16a,
    Goiw8g = Abcd8a, IOdhw16o16i = BAcde16a16b, IOhw16o16i = BAcd16a16b, IOw16o16i = BAc16a16b,
    OI16i16o = AB16b16a, OI16i16o2i = AB16b16a2b, OI16i16o4i = AB16b16a4b, OI16i32o = AB16b32a,
    OI16i64o = AB16b64a, OI4i16o4i = AB4b16a4b, OI8i16o2i = AB8b16a2b, OI8i8o = AB8b8a,
    OIdhw16i16o = ABcde16b16a, OIdhw16i16o2i = ABcde16b16a2b, OIdhw16i16o4i = ABcde16b16a4b,
    OIdhw16i32o = ABcde16b32a, OIdhw16i64o = ABcde16b64a, OIdhw16o16i = ABcde16a16b,
    OIdhw2i8o4i = ABcde2b8a4b, OIdhw4i16o4i = ABcde4b16a4b, OIdhw4i4o = ABcde4b4a,
    OIdhw8i16o2i = ABcde8b16a2b, OIdhw8i8o = ABcde8b8a, OIdhw8o8i = ABcde8a8b,
    OIhw16i16o = ABcd16b16a, OIhw16i16o2i = ABcd16b16a2b, OIhw16i16o4i = ABcd16b16a4b,
    OIhw16i32o = ABcd16b32a, OIhw16i64o = ABcd16b64a, OIhw16o16i = ABcd16a16b,
    OIhw2i8o4i = ABcd2b8a4b, OIhw4i16o4i = ABcd4b16a4b, OIhw4i4o = ABcd4b4a,
    OIhw8i16o2i = ABcd8b16a2b, OIhw8i8o = ABcd8b8a, OIhw8o8i = ABcd8a8b, OIw16i16o = ABc16b16a,
    OIw16i16o2i = ABc16b16a2b, OIw16i16o4i = ABc16b16a4b, OIw16i32o = ABc16b32a,
    OIw16i64o = ABc16b64a, OIw16o16i = ABc16a16b, OIw2i8o4i = ABc2b8a4b, OIw4i16o4i = ABc4b16a4b,
    OIw4i4o = ABc4b4a, OIw8i16o2i = ABc8b16a2b, OIw8i8o = ABc8b8a, OIw8o8i = ABc8a8b,
    Odhwi16o = Acdeb16a, Odhwi32o = Acdeb32a, Odhwi64o = Acdeb64a, Odhwi8o = Acdeb8a,
    Ohwi16o = Acdb16a, Ohwi32o = Acdb32a, Ohwi64o = Acdb64a, Ohwi8o = Acdb8a, Oidhw16o = Abcde16a,
    Oihw16o = Abcd16a, Oiw16o = Abc16a, Owi16o = Acb16a, Owi32o = Acb32a, Owi64o = Acb64a,
    Owi8o = Acb8a, gIOdhw16o16i = aCBdef16b16c, gIOhw16o16i = aCBde16b16c, gIOw16o16i = aCBd16b16c,
    gOIdhw16i16o = aBCdef16c16b, gOIdhw16i16o2i = aBCdef16c16b2c, gOIdhw16i16o4i = aBCdef16c16b4c,
    gOIdhw16o16i = aBCdef16b16c, gOIdhw2i8o4i = aBCdef2c8b4c, gOIdhw4i16o4i = aBCdef4c16b4c,
    gOIdhw4i4o = aBCdef4c4b, gOIdhw8i16o2i = aBCdef8c16b2c, gOIdhw8i8o = aBCdef8c8b,
    gOIdhw8o8i = aBCdef8b8c, gOIhw16i16o = aBCde16c16b, gOIhw16i16o2i = aBCde16c16b2c,
    gOIhw16i16o4i = aBCde16c16b4c, gOIhw16o16i = aBCde16b16c, gOIhw2i8o4i = aBCde2c8b4c,
    gOIhw4i16o4i = aBCde4c16b4c, gOIhw4i4o = aBCde4c4b, gOIhw8i16o2i = aBCde8c16b2c,
    gOIhw8i8o = aBCde8c8b, gOIhw8o8i = aBCde8b8c, gOIw16i16o = aBCd16c16b,
    gOIw16i16o2i = aBCd16c16b2c, gOIw16i16o4i = aBCd16c16b4c, gOIw16o16i = aBCd16b16c,
    gOIw2i8o4i = aBCd2c8b4c, gOIw4i16o4i = aBCd4c16b4c, gOIw4i4o = aBCd4c4b,
    gOIw8i16o2i = aBCd8c16b2c, gOIw8i8o = aBCd8c8b, gOIw8o8i = aBCd8b8c, gOdhwi16o = aBdefc16b,
    gOdhwi32o = aBdefc32b, gOdhwi64o = aBdefc64b, gOdhwi8o = aBdefc8b, gOhwi16o = aBdec16b,
    gOhwi32o = aBdec32b, gOhwi64o = aBdec64b, gOhwi8o = aBdec8b, gOidhw16o = aBcdef16b,
    gOihw16o = aBcde16b, gOiw16o = aBcd16b, gOwi16o = aBdc16b, gOwi32o = aBdc32b,
    gOwi64o = aBdc64b, gOwi8o = aBdc8b,
};

} // namespace kiln::detail

// clang-format on
