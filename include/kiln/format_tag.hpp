// Names for the layouts of dense tensors.
#pragma once

// clang-format off

// A tag lists the axes (a is axis 0) from the slowest to the fastest. A capital marks an axis that
// is cut into blocks, and the sizes of the blocks follow: aBcd8b is [a][b / 8][c][d][b % 8]. The
// library reads the layout from the spelling. Programs hold the values, so new tags go at the end.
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
    aBdefc8b, aCBdef16b16c, \
    \
    AB16a16b, AB16a32b, AB16b32a2b, AB16b32a4b, AB16b48a, AB16b48a2b, AB16b48a4b, AB16b64a2b, \
    AB16b64a4b, AB2a4b, Ab32a, AB32a16b, AB32a32b, AB32a32b8a2b, AB32a32b8a4b, AB48a16b, AB48a32b, \
    Ab4a, AB4b24a4b, AB4b32a4b, AB4b64a4b, AB4b8a4b, Ab8a, AB8a2b, AB8a4b, AB8b16a, AB8b24a, \
    AB8b24a2b, AB8b32a, AB8b32a2b, AB8b64a2b, AB8b8a2b, BA12b8a, BA16b2a, BA16b4a, BA16b8a, \
    BA24b8a, BA2a24b, BA2a8b, BA4b4a, BA4b8a, BA4b8a16b2a, BA4b8a16b4a, BA4b8a8b2a, BA4b8a8b4a, \
    BA8a16b, BA8a24b, BA8a8b, BA8b4a, BA8b8a, ABc16a16b2a, ABc16a4b, aBC16b16c, ABc16b32a2b, \
    ABc16b32a4b, aBC16b32c, ABc16b48a, ABc16b48a2b, ABc16b48a4b, ABc16b64a2b, ABc16b64a4b, \
    ABc2a8b16a2b, ABc2a8b16a4b, ABc2b32a8b, ABc2b8a16b4a, aBC2b8c16b2c, Abc32a, ABc32a16b, \
    ABc32a32b, aBC32b16c, aBC32b32c, ABc40a16b, ABc40a32b, aBC48b16c, aBC48b32c, Abc4a, ABc4a2b, \
    ABc4a4b, ABc4a8b8a2b, ABc4a8b8a4b, ABc4b24a4b, ABc4b32a4b, ABc4b64a4b, ABc4b8a4b, Abc8a, \
    ABc8a16b2a, ABc8a2b, ABc8a4b, ABc8b16a, ABc8b24a, ABc8b24a2b, ABc8b32a, ABc8b32a2b, \
    ABc8b64a2b, ABc8b8a2b, aCB12c8b, AcB16a2b, AcB16a4b, AcB16b16a, AcB16b16a2b, AcB16b16a4b, \
    AcB16b32a, AcB16b32a2b, AcB16b32a4b, AcB16b48a, AcB16b48a2b, AcB16b48a4b, AcB16b64a, \
    AcB16b64a2b, AcB16b64a4b, aCB16c2b, aCB16c4b, aCB16c8b, Acb24a, AcB24a2b, AcB24a4b, aCB24c8b, \
    aCB2b24c, aCB2b8c, AcB32a2b, AcB32a4b, Acb48a, AcB48a2b, AcB48a4b, Acb4a, AcB4b16a4b, \
    AcB4b24a4b, AcB4b32a4b, AcB4b64a4b, AcB4b8a4b, aCB4c8b, aCB4c8b16c2b, aCB4c8b16c4b, \
    aCB4c8b8c2b, aCB4c8b8c4b, AcB64a2b, AcB64a4b, AcB8a2b, AcB8a4b, AcB8b16a, AcB8b16a2b, \
    aCB8b16c, AcB8b24a, AcB8b24a2b, aCB8b24c, AcB8b32a, AcB8b32a2b, AcB8b64a2b, AcB8b8a, \
    AcB8b8a2b, aCB8b8c, aCB8c8b, BAc16b16a, BAc2b8a16b2a, BAc2b8a16b4a, BAc4a4b, BAc4b8a8b2a, \
    BAc4b8a8b4a, BAc8a16b2a, BAc8a8b, BcA16a16b2a, BcA16a16b4a, BcA16a32b2a, BcA16a32b4a, \
    BcA16a48b2a, BcA16a48b4a, BcA16a64b2a, BcA16a64b4a, Bca16b, BcA16b2a, BcA16b4a, Bca24b, \
    BcA24b2a, BcA24b4a, Bca32b, BcA32b2a, BcA32b4a, Bca48b, BcA48b2a, BcA48b4a, Bca64b, BcA64b2a, \
    BcA64b4a, Bca8b, BcA8b2a, BcA8b4a, cBa2b, cBa4b, ABcd16a16b2a, ABcd16a32b, ABcd16a4b, \
    aBCd16b16c2b, ABcd16b32a2b, ABcd16b32a4b, ABcd16b48a, ABcd16b48a2b, ABcd16b48a4b, \
    ABcd16b64a2b, ABcd16b64a4b, ABcd2a8b16a2b, ABcd2a8b16a4b, ABcd2a8b8a2b, ABcd2b32a8b, \
    aBCd2b4c2b, ABcd2b8a16b4a, aBCd2b8c16b2c, aBCd2b8c16b4c, aBCd2c4b2c, aBCd2c8b16c2b, Abcd32a, \
    ABcd32a16b, ABcd32a32b, abCd32c, ABcd40a16b, ABcd40a32b, Abcd4a, ABcd4a2b, ABcd4a4b, \
    ABcd4a8b8a2b, ABcd4a8b8a4b, ABcd4b24a4b, ABcd4b32a4b, aBCd4b4c, ABcd4b64a4b, ABcd4b8a4b, \
    aBCd4b8c2b, aBCd4b8c8b2c, aBCd4b8c8b4c, abCd4c, aBCd4c8b2c, ABcd8a16b2a, ABcd8a2b, ABcd8a4b, \
    ABcd8b16a, aBCd8b16c2b, ABcd8b24a, ABcd8b24a2b, aBCd8b2c, ABcd8b32a, ABcd8b32a2b, aBCd8b4c, \
    ABcd8b64a2b, ABcd8b8a2b, abDC12d8c, aBdC16b2c, aBdC16b4c, aBdC16c16b2c, aBdC16c16b4c, \
    aBdC16c32b2c, aBdC16c32b4c, aBdC16c48b2c, aBdC16c48b4c, aBdC16c64b2c, aBdC16c64b4c, abDc16d, \
    abDC16d4c, abDC16d8c, aBdc24b, aBdC24b2c, aBdC24b4c, abDC24d8c, aBdC32b2c, aBdC32b4c, abDc32d, \
    abDC32d4c, aBdc48b, aBdC48b2c, aBdC48b4c, aBdc4b, abDC4d8c, aBdC64b2c, aBdC64b4c, aBdC8b2c, \
    aBdC8b4c, abDC8d8c, aCBd16c16b, aCBd2c8b16c2b, aCBd4b4c, aCBd4c8b8c2b, aCBd4c8b8c4b, \
    aCBd8b16c2b, aCBd8b8c, AcdB16a2b, AcdB16a4b, AcdB16b16a, AcdB16b16a2b, AcdB16b16a4b, \
    aCdB16b16c2b, aCdB16b16c4b, AcdB16b32a, AcdB16b32a2b, AcdB16b32a4b, aCdB16b32c2b, \
    aCdB16b32c4b, AcdB16b48a, AcdB16b48a2b, AcdB16b48a4b, aCdB16b48c2b, aCdB16b48c4b, AcdB16b64a, \
    AcdB16b64a2b, AcdB16b64a4b, aCdB16b64c2b, aCdB16b64c4b, aCdb16c, aCdB16c2b, aCdB16c4b, \
    Acdb24a, AcdB24a2b, AcdB24a4b, aCdb24c, aCdB24c2b, aCdB24c4b, AcdB32a2b, AcdB32a4b, aCdb32c, \
    aCdB32c2b, aCdB32c4b, Acdb48a, AcdB48a2b, AcdB48a4b, aCdb48c, aCdB48c2b, aCdB48c4b, Acdb4a, \
    AcdB4b16a4b, AcdB4b24a4b, AcdB4b32a4b, AcdB4b64a4b, AcdB4b8a4b, AcdB64a2b, AcdB64a4b, aCdb64c, \
    aCdB64c2b, aCdB64c4b, AcdB8a2b, AcdB8a4b, AcdB8b16a, AcdB8b16a2b, AcdB8b24a, AcdB8b24a2b, \
    AcdB8b32a, AcdB8b32a2b, AcdB8b64a2b, AcdB8b8a, AcdB8b8a2b, aCdb8c, aCdB8c2b, aCdB8c4b, \
    Adcb16a, adCb2c, adCb4c, BAcd16b16a, BAcd2b8a16b2a, BAcd2b8a16b4a, BAcd4a4b, BAcd4b8a8b2a, \
    BAcd4b8a8b4a, BAcd8a16b2a, BAcd8a8b, BcdA16a16b2a, BcdA16a16b4a, BcdA16a32b2a, BcdA16a32b4a, \
    BcdA16a48b2a, BcdA16a48b4a, BcdA16a64b2a, BcdA16a64b4a, Bcda16b, BcdA16b2a, BcdA16b4a, \
    Bcda24b, BcdA24b2a, BcdA24b4a, Bcda32b, BcdA32b2a, BcdA32b4a, Bcda48b, BcdA48b2a, BcdA48b4a, \
    Bcda64b, BcdA64b2a, BcdA64b4a, Bcda8b, BcdA8b2a, BcdA8b4a, cdBa2b, cdBa4b, ABcde16a16b2a, \
    ABcde16a4b, aBCde16b16c2b, ABcde16b32a2b, ABcde16b32a4b, ABcde16b48a, ABcde16b48a2b, \
    ABcde16b48a4b, ABcde16b64a2b, ABcde16b64a4b, ABcde2a8b16a2b, ABcde2a8b16a4b, ABcde2b32a8b, \
    aBCde2b4c2b, ABcde2b8a16b4a, aBCde2b8c16b2c, aBCde2b8c16b4c, aBCde2b8c8b2c, aBCde2c4b2c, \
    aBCde2c8b16c2b, Abcde32a, ABcde32a16b, ABcde32a32b, abCde32c, ABcde40a16b, ABcde40a32b, \
    Abcde4a, ABcde4a2b, ABcde4a4b, ABcde4a8b8a2b, ABcde4a8b8a4b, ABcde4b24a4b, ABcde4b32a4b, \
    aBCde4b4c, ABcde4b64a4b, ABcde4b8a4b, aBCde4b8c2b, aBCde4b8c8b2c, aBCde4b8c8b4c, abCde4c, \
    aBCde4c8b2c, ABcde8a16b2a, ABcde8a2b, ABcde8a4b, ABcde8b16a, aBCde8b16c2b, ABcde8b24a, \
    ABcde8b24a2b, aBCde8b2c, ABcde8b32a, ABcde8b32a2b, aBCde8b4c, ABcde8b64a2b, ABcde8b8a2b, \
    abdCe16c, abdCe32c, abdCE32c2e, aBdeC16b2c, aBdeC16b4c, aBdeC16c16b2c, aBdeC16c16b4c, \
    aBdeC16c32b2c, aBdeC16c32b4c, aBdeC16c48b2c, aBdeC16c48b4c, aBdeC16c64b2c, aBdeC16c64b4c, \
    abdEc16e, abdEC16e4c, aBdec24b, aBdeC24b2c, aBdeC24b4c, aBdeC32b2c, aBdeC32b4c, abdEc32e, \
    abdEC32e2c, abdEC32e4c, aBdec48b, aBdeC48b2c, aBdeC48b4c, aBdec4b, aBdeC64b2c, aBdeC64b4c, \
    abdEC64e2c, abdEC64e4c, aBdeC8b2c, aBdeC8b4c, aBedc16b, aCBde16c16b, aCBde2c8b16c2b, \
    aCBde4b4c, aCBde4c8b8c2b, aCBde4c8b8c4b, aCBde8b16c2b, aCBde8b8c, AcdeB16a2b, AcdeB16a4b, \
    AcdeB16b16a, AcdeB16b16a2b, AcdeB16b16a4b, aCdeB16b16c2b, aCdeB16b16c4b, AcdeB16b32a, \
    AcdeB16b32a2b, AcdeB16b32a4b, aCdeB16b32c2b, aCdeB16b32c4b, AcdeB16b48a, AcdeB16b48a2b, \
    AcdeB16b48a4b, aCdeB16b48c2b, aCdeB16b48c4b, AcdeB16b64a, AcdeB16b64a2b, AcdeB16b64a4b, \
    aCdeB16b64c2b, aCdeB16b64c4b, aCdeb16c, aCdeB16c2b, aCdeB16c4b, Acdeb24a, AcdeB24a2b, \
    AcdeB24a4b, aCdeb24c, aCdeB24c2b, aCdeB24c4b, AcdeB32a2b, AcdeB32a4b, aCdeb32c, aCdeB32c2b, \
    aCdeB32c4b, Acdeb48a, AcdeB48a2b, AcdeB48a4b, aCdeb48c, aCdeB48c2b, aCdeB48c4b, Acdeb4a, \
    AcdeB4b16a4b, AcdeB4b24a4b, AcdeB4b32a4b, AcdeB4b64a4b, AcdeB4b8a4b, AcdeB64a2b, AcdeB64a4b, \
    aCdeb64c, aCdeB64c2b, aCdeB64c4b, AcdeB8a2b, AcdeB8a4b, AcdeB8b16a, AcdeB8b16a2b, AcdeB8b24a, \
    AcdeB8b24a2b, AcdeB8b32a, AcdeB8b32a2b, AcdeB8b64a2b, AcdeB8b8a, AcdeB8b8a2b, aCdeb8c, \
    aCdeB8c2b, aCdeB8c4b, Acedb16a, adeCb2c, adeCb4c, BAcde16b16a, BAcde2b8a16b2a, BAcde2b8a16b4a, \
    BAcde4a4b, BAcde4b8a8b2a, BAcde4b8a8b4a, BAcde8a16b2a, BAcde8a8b, BcdeA16a16b2a, \
    BcdeA16a16b4a, BcdeA16a32b2a, BcdeA16a32b4a, BcdeA16a48b2a, BcdeA16a48b4a, BcdeA16a64b2a, \
    BcdeA16a64b4a, Bcdea16b, BcdeA16b2a, BcdeA16b4a, Bcdea24b, BcdeA24b2a, BcdeA24b4a, Bcdea32b, \
    BcdeA32b2a, BcdeA32b4a, Bcdea48b, BcdeA48b2a, BcdeA48b4a, Bcdea64b, BcdeA64b2a, BcdeA64b4a, \
    Bcdea8b, BcdeA8b2a, BcdeA8b4a, cdeBa2b, cdeBa4b, decbA16a, decbA4a, decbA8a, aBCdef16b16c2b, \
    aBCdef2b4c2b, aBCdef2b8c16b2c, aBCdef2c4b2c, aBCdef2c8b16c2b, Abcdef32a, aBcdef32b, abCdef32c, \
    aBcdef4b, aBCdef4b4c, aBCdef4b8c2b, aBCdef4b8c8b2c, aBCdef4b8c8b4c, abCdef4c, aBCdef4c8b2c, \
    aBcdef8b, aBCdef8b16c2b, aBCdef8b2c, aBCdef8b4c, aBdefC16b2c, aBdefC16b4c, aBdefC16c16b2c, \
    aBdefC16c16b4c, aBdefC16c32b2c, aBdefC16c32b4c, aBdefC16c48b2c, aBdefC16c48b4c, \
    aBdefC16c64b2c, aBdefC16c64b4c, aBdefc24b, aBdefC24b2c, aBdefC24b4c, aBdefC32b2c, aBdefC32b4c, \
    aBdefc48b, aBdefC48b2c, aBdefC48b4c, aBdefc4b, aBdefC64b2c, aBdefC64b4c, aBdefC8b2c, \
    aBdefC8b4c, aBdfec16b, aCBdef16c16b, aCBdef2c8b16c2b, aCBdef4b4c, aCBdef4c8b8c2b, \
    aCBdef4c8b8c4b, aCBdef8b16c2b, aCBdef8b8c, aCdefB16b16c2b, aCdefB16b16c4b, aCdefB16b32c2b, \
    aCdefB16b32c4b, aCdefB16b48c2b, aCdefB16b48c4b, aCdefB16b64c2b, aCdefB16b64c4b, aCdefb16c, \
    aCdefB16c2b, aCdefB16c4b, aCdefb24c, aCdefB24c2b, aCdefB24c4b, aCdefb32c, aCdefB32c2b, \
    aCdefB32c4b, aCdefb48c, aCdefB48c2b, aCdefB48c4b, aCdefb64c, aCdefB64c2b, aCdefB64c4b, \
    aCdefb8c, aCdefB8c2b, aCdefB8c4b, adefCb2c, adefCb4c, defcbA16a, defcbA4a, defcbA8a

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

    // The rarer blockings of oneDNN's kernels. kiln reads and writes them, and never chooses one.
    Goidhw32g = Abcdef32a, Goihw32g = Abcde32a, Goihw4g = Abcde4a, Goiw32g = Abcd32a,
    Goiw4g = Abcd4a, IOdhw16i16o = BAcde16b16a, IOdhw2i8o16i2o = BAcde2b8a16b2a,
    IOdhw2i8o16i4o = BAcde2b8a16b4a, IOdhw4i8o8i2o = BAcde4b8a8b2a, IOdhw4i8o8i4o = BAcde4b8a8b4a,
    IOdhw4o4i = BAcde4a4b, IOdhw8o16i2o = BAcde8a16b2a, IOdhw8o8i = BAcde8a8b,
    IOhw16i16o = BAcd16b16a, IOhw2i8o16i2o = BAcd2b8a16b2a, IOhw2i8o16i4o = BAcd2b8a16b4a,
    IOhw4i8o8i2o = BAcd4b8a8b2a, IOhw4i8o8i4o = BAcd4b8a8b4a, IOhw4o4i = BAcd4a4b,
    IOhw8o16i2o = BAcd8a16b2a, IOhw8o8i = BAcd8a8b, IOw16i16o = BAc16b16a,
    IOw2i8o16i2o = BAc2b8a16b2a, IOw2i8o16i4o = BAc2b8a16b4a, IOw4i8o8i2o = BAc4b8a8b2a,
    IOw4i8o8i4o = BAc4b8a8b4a, IOw4o4i = BAc4a4b, IOw8o16i2o = BAc8a16b2a, IOw8o8i = BAc8a8b,
    IdhwO16i2o = BcdeA16b2a, IdhwO16i4o = BcdeA16b4a, IdhwO16o16i2o = BcdeA16a16b2a,
    IdhwO16o16i4o = BcdeA16a16b4a, IdhwO16o32i2o = BcdeA16a32b2a, IdhwO16o32i4o = BcdeA16a32b4a,
    IdhwO16o48i2o = BcdeA16a48b2a, IdhwO16o48i4o = BcdeA16a48b4a, IdhwO16o64i2o = BcdeA16a64b2a,
    IdhwO16o64i4o = BcdeA16a64b4a, IdhwO24i2o = BcdeA24b2a, IdhwO24i4o = BcdeA24b4a,
    IdhwO32i2o = BcdeA32b2a, IdhwO32i4o = BcdeA32b4a, IdhwO48i2o = BcdeA48b2a,
    IdhwO48i4o = BcdeA48b4a, IdhwO64i2o = BcdeA64b2a, IdhwO64i4o = BcdeA64b4a,
    IdhwO8i2o = BcdeA8b2a, IdhwO8i4o = BcdeA8b4a, Idhwo16i = Bcdea16b, Idhwo24i = Bcdea24b,
    Idhwo32i = Bcdea32b, Idhwo48i = Bcdea48b, Idhwo64i = Bcdea64b, Idhwo8i = Bcdea8b,
    IhwO16i2o = BcdA16b2a, IhwO16i4o = BcdA16b4a, IhwO16o16i2o = BcdA16a16b2a,
    IhwO16o16i4o = BcdA16a16b4a, IhwO16o32i2o = BcdA16a32b2a, IhwO16o32i4o = BcdA16a32b4a,
    IhwO16o48i2o = BcdA16a48b2a, IhwO16o48i4o = BcdA16a48b4a, IhwO16o64i2o = BcdA16a64b2a,
    IhwO16o64i4o = BcdA16a64b4a, IhwO24i2o = BcdA24b2a, IhwO24i4o = BcdA24b4a,
    IhwO32i2o = BcdA32b2a, IhwO32i4o = BcdA32b4a, IhwO48i2o = BcdA48b2a, IhwO48i4o = BcdA48b4a,
    IhwO64i2o = BcdA64b2a, IhwO64i4o = BcdA64b4a, IhwO8i2o = BcdA8b2a, IhwO8i4o = BcdA8b4a,
    Ihwo16i = Bcda16b, Ihwo24i = Bcda24b, Ihwo32i = Bcda32b, Ihwo48i = Bcda48b, Ihwo64i = Bcda64b,
    Ihwo8i = Bcda8b, IwO16i2o = BcA16b2a, IwO16i4o = BcA16b4a, IwO16o16i2o = BcA16a16b2a,
    IwO16o16i4o = BcA16a16b4a, IwO16o32i2o = BcA16a32b2a, IwO16o32i4o = BcA16a32b4a,
    IwO16o48i2o = BcA16a48b2a, IwO16o48i4o = BcA16a48b4a, IwO16o64i2o = BcA16a64b2a,
    IwO16o64i4o = BcA16a64b4a, IwO24i2o = BcA24b2a, IwO24i4o = BcA24b4a, IwO32i2o = BcA32b2a,
    IwO32i4o = BcA32b4a, IwO48i2o = BcA48b2a, IwO48i4o = BcA48b4a, IwO64i2o = BcA64b2a,
    IwO64i4o = BcA64b4a, IwO8i2o = BcA8b2a, IwO8i4o = BcA8b4a, Iwo16i = Bca16b, Iwo24i = Bca24b,
    Iwo32i = Bca32b, Iwo48i = Bca48b, Iwo64i = Bca64b, Iwo8i = Bca8b, NCdhw2c32n8c = ABcde2b32a8b,
    NCdhw32n16c = ABcde32a16b, NCdhw32n32c = ABcde32a32b, NCdhw40n16c = ABcde40a16b,
    NCdhw40n32c = ABcde40a32b, NChw16n32c = ABcd16a32b, NChw2c32n8c = ABcd2b32a8b,
    NChw32n16c = ABcd32a16b, NChw32n32c = ABcd32a32b, NChw40n16c = ABcd40a16b,
    NChw40n32c = ABcd40a32b, NCw2c32n8c = ABc2b32a8b, NCw32n16c = ABc32a16b, NCw32n32c = ABc32a32b,
    NCw40n16c = ABc40a16b, NCw40n32c = ABc40a32b, OI16i32o2i = AB16b32a2b, OI16i32o4i = AB16b32a4b,
    OI16i48o = AB16b48a, OI16i48o2i = AB16b48a2b, OI16i48o4i = AB16b48a4b, OI16i64o2i = AB16b64a2b,
    OI16i64o4i = AB16b64a4b, OI4i24o4i = AB4b24a4b, OI4i32o4i = AB4b32a4b, OI4i64o4i = AB4b64a4b,
    OI4i8o4i = AB4b8a4b, OI8i16o = AB8b16a, OI8i24o = AB8b24a, OI8i24o2i = AB8b24a2b,
    OI8i32o = AB8b32a, OI8i32o2i = AB8b32a2b, OI8i64o2i = AB8b64a2b, OI8i8o2i = AB8b8a2b,
    OIdhw16i32o2i = ABcde16b32a2b, OIdhw16i32o4i = ABcde16b32a4b, OIdhw16i48o = ABcde16b48a,
    OIdhw16i48o2i = ABcde16b48a2b, OIdhw16i48o4i = ABcde16b48a4b, OIdhw16i64o2i = ABcde16b64a2b,
    OIdhw16i64o4i = ABcde16b64a4b, OIdhw16o16i2o = ABcde16a16b2a, OIdhw2i8o16i4o = ABcde2b8a16b4a,
    OIdhw2o8i16o2i = ABcde2a8b16a2b, OIdhw2o8i16o4i = ABcde2a8b16a4b, OIdhw4i24o4i = ABcde4b24a4b,
    OIdhw4i32o4i = ABcde4b32a4b, OIdhw4i64o4i = ABcde4b64a4b, OIdhw4i8o4i = ABcde4b8a4b,
    OIdhw4o4i = ABcde4a4b, OIdhw4o8i8o2i = ABcde4a8b8a2b, OIdhw4o8i8o4i = ABcde4a8b8a4b,
    OIdhw8i16o = ABcde8b16a, OIdhw8i24o = ABcde8b24a, OIdhw8i24o2i = ABcde8b24a2b,
    OIdhw8i32o = ABcde8b32a, OIdhw8i32o2i = ABcde8b32a2b, OIdhw8i64o2i = ABcde8b64a2b,
    OIdhw8i8o2i = ABcde8b8a2b, OIdhw8o16i2o = ABcde8a16b2a, OIdhw8o4i = ABcde8a4b,
    OIhw16i32o2i = ABcd16b32a2b, OIhw16i32o4i = ABcd16b32a4b, OIhw16i48o = ABcd16b48a,
    OIhw16i48o2i = ABcd16b48a2b, OIhw16i48o4i = ABcd16b48a4b, OIhw16i64o2i = ABcd16b64a2b,
    OIhw16i64o4i = ABcd16b64a4b, OIhw16o16i2o = ABcd16a16b2a, OIhw2i8o16i4o = ABcd2b8a16b4a,
    OIhw2o8i16o2i = ABcd2a8b16a2b, OIhw2o8i16o4i = ABcd2a8b16a4b, OIhw2o8i8o2i = ABcd2a8b8a2b,
    OIhw4i24o4i = ABcd4b24a4b, OIhw4i32o4i = ABcd4b32a4b, OIhw4i64o4i = ABcd4b64a4b,
    OIhw4i8o4i = ABcd4b8a4b, OIhw4o4i = ABcd4a4b, OIhw4o8i8o2i = ABcd4a8b8a2b,
    OIhw4o8i8o4i = ABcd4a8b8a4b, OIhw8i16o = ABcd8b16a, OIhw8i24o = ABcd8b24a,
    OIhw8i24o2i = ABcd8b24a2b, OIhw8i32o = ABcd8b32a, OIhw8i32o2i = ABcd8b32a2b,
    OIhw8i64o2i = ABcd8b64a2b, OIhw8i8o2i = ABcd8b8a2b, OIhw8o16i2o = ABcd8a16b2a,
    OIhw8o4i = ABcd8a4b, OIw16i32o2i = ABc16b32a2b, OIw16i32o4i = ABc16b32a4b,
    OIw16i48o = ABc16b48a, OIw16i48o2i = ABc16b48a2b, OIw16i48o4i = ABc16b48a4b,
    OIw16i64o2i = ABc16b64a2b, OIw16i64o4i = ABc16b64a4b, OIw16o16i2o = ABc16a16b2a,
    OIw2i8o16i4o = ABc2b8a16b4a, OIw2o8i16o2i = ABc2a8b16a2b, OIw2o8i16o4i = ABc2a8b16a4b,
    OIw4i24o4i = ABc4b24a4b, OIw4i32o4i = ABc4b32a4b, OIw4i64o4i = ABc4b64a4b,
    OIw4i8o4i = ABc4b8a4b, OIw4o4i = ABc4a4b, OIw4o8i8o2i = ABc4a8b8a2b, OIw4o8i8o4i = ABc4a8b8a4b,
    OIw8i16o = ABc8b16a, OIw8i24o = ABc8b24a, OIw8i24o2i = ABc8b24a2b, OIw8i32o = ABc8b32a,
    OIw8i32o2i = ABc8b32a2b, OIw8i64o2i = ABc8b64a2b, OIw8i8o2i = ABc8b8a2b,
    OIw8o16i2o = ABc8a16b2a, OIw8o4i = ABc8a4b, OdhwI16i16o = AcdeB16b16a,
    OdhwI16i16o2i = AcdeB16b16a2b, OdhwI16i16o4i = AcdeB16b16a4b, OdhwI16i32o = AcdeB16b32a,
    OdhwI16i32o2i = AcdeB16b32a2b, OdhwI16i32o4i = AcdeB16b32a4b, OdhwI16i48o = AcdeB16b48a,
    OdhwI16i48o2i = AcdeB16b48a2b, OdhwI16i48o4i = AcdeB16b48a4b, OdhwI16i64o = AcdeB16b64a,
    OdhwI16i64o2i = AcdeB16b64a2b, OdhwI16i64o4i = AcdeB16b64a4b, OdhwI16o2i = AcdeB16a2b,
    OdhwI16o4i = AcdeB16a4b, OdhwI24o2i = AcdeB24a2b, OdhwI24o4i = AcdeB24a4b,
    OdhwI32o2i = AcdeB32a2b, OdhwI32o4i = AcdeB32a4b, OdhwI48o2i = AcdeB48a2b,
    OdhwI48o4i = AcdeB48a4b, OdhwI4i16o4i = AcdeB4b16a4b, OdhwI4i24o4i = AcdeB4b24a4b,
    OdhwI4i32o4i = AcdeB4b32a4b, OdhwI4i64o4i = AcdeB4b64a4b, OdhwI4i8o4i = AcdeB4b8a4b,
    OdhwI64o2i = AcdeB64a2b, OdhwI64o4i = AcdeB64a4b, OdhwI8i16o = AcdeB8b16a,
    OdhwI8i16o2i = AcdeB8b16a2b, OdhwI8i24o = AcdeB8b24a, OdhwI8i24o2i = AcdeB8b24a2b,
    OdhwI8i32o = AcdeB8b32a, OdhwI8i32o2i = AcdeB8b32a2b, OdhwI8i64o2i = AcdeB8b64a2b,
    OdhwI8i8o = AcdeB8b8a, OdhwI8i8o2i = AcdeB8b8a2b, OdhwI8o2i = AcdeB8a2b, OdhwI8o4i = AcdeB8a4b,
    Odhwi24o = Acdeb24a, Odhwi48o = Acdeb48a, Odhwi4o = Acdeb4a, Odwhi16o = Acedb16a,
    OhwI16i16o = AcdB16b16a, OhwI16i16o2i = AcdB16b16a2b, OhwI16i16o4i = AcdB16b16a4b,
    OhwI16i32o = AcdB16b32a, OhwI16i32o2i = AcdB16b32a2b, OhwI16i32o4i = AcdB16b32a4b,
    OhwI16i48o = AcdB16b48a, OhwI16i48o2i = AcdB16b48a2b, OhwI16i48o4i = AcdB16b48a4b,
    OhwI16i64o = AcdB16b64a, OhwI16i64o2i = AcdB16b64a2b, OhwI16i64o4i = AcdB16b64a4b,
    OhwI16o2i = AcdB16a2b, OhwI16o4i = AcdB16a4b, OhwI24o = Acdb24a, OhwI24o2i = AcdB24a2b,
    OhwI24o4i = AcdB24a4b, OhwI32o = Acdb32a, OhwI32o2i = AcdB32a2b, OhwI32o4i = AcdB32a4b,
    OhwI48o2i = AcdB48a2b, OhwI48o4i = AcdB48a4b, OhwI4i16o4i = AcdB4b16a4b,
    OhwI4i24o4i = AcdB4b24a4b, OhwI4i32o4i = AcdB4b32a4b, OhwI4i64o4i = AcdB4b64a4b,
    OhwI4i8o4i = AcdB4b8a4b, OhwI64o2i = AcdB64a2b, OhwI64o4i = AcdB64a4b, OhwI8i16o = AcdB8b16a,
    OhwI8i16o2i = AcdB8b16a2b, OhwI8i24o = AcdB8b24a, OhwI8i24o2i = AcdB8b24a2b,
    OhwI8i32o = AcdB8b32a, OhwI8i32o2i = AcdB8b32a2b, OhwI8i64o2i = AcdB8b64a2b,
    OhwI8i8o = AcdB8b8a, OhwI8i8o2i = AcdB8b8a2b, OhwI8o2i = AcdB8a2b, OhwI8o4i = AcdB8a4b,
    Ohwi24o = Acdb24a, Ohwi48o = Acdb48a, Ohwi4o = Acdb4a, Oidhw32o = Abcde32a, Oidhw4o = Abcde4a,
    Oidhw8o = Abcde8a, Oihw32o = Abcd32a, Oihw4o = Abcd4a, Oihw8o = Abcd8a, Oiw32o = Abc32a,
    Oiw4o = Abc4a, Oiw8o = Abc8a, OwI16i16o = AcB16b16a, OwI16i16o2i = AcB16b16a2b,
    OwI16i16o4i = AcB16b16a4b, OwI16i32o = AcB16b32a, OwI16i32o2i = AcB16b32a2b,
    OwI16i32o4i = AcB16b32a4b, OwI16i48o = AcB16b48a, OwI16i48o2i = AcB16b48a2b,
    OwI16i48o4i = AcB16b48a4b, OwI16i64o = AcB16b64a, OwI16i64o2i = AcB16b64a2b,
    OwI16i64o4i = AcB16b64a4b, OwI16o2i = AcB16a2b, OwI16o4i = AcB16a4b, OwI24o2i = AcB24a2b,
    OwI24o4i = AcB24a4b, OwI32o2i = AcB32a2b, OwI32o4i = AcB32a4b, OwI48o2i = AcB48a2b,
    OwI48o4i = AcB48a4b, OwI4i16o4i = AcB4b16a4b, OwI4i24o4i = AcB4b24a4b, OwI4i32o4i = AcB4b32a4b,
    OwI4i64o4i = AcB4b64a4b, OwI4i8o4i = AcB4b8a4b, OwI64o2i = AcB64a2b, OwI64o4i = AcB64a4b,
    OwI8i16o = AcB8b16a, OwI8i16o2i = AcB8b16a2b, OwI8i24o = AcB8b24a, OwI8i24o2i = AcB8b24a2b,
    OwI8i32o = AcB8b32a, OwI8i32o2i = AcB8b32a2b, OwI8i64o2i = AcB8b64a2b, OwI8i8o = AcB8b8a,
    OwI8i8o2i = AcB8b8a2b, OwI8o2i = AcB8a2b, OwI8o4i = AcB8a4b, Owhi16o = Adcb16a, Owi24o = Acb24a,
    Owi48o = Acb48a, Owi4o = Acb4a, dhwIo2i = cdeBa2b, dhwIo4i = cdeBa4b, dhwioG16g = defcbA16a,
    dhwioG4g = defcbA4a, dhwioG8g = defcbA8a, gIOdhw16i16o = aCBdef16c16b,
    gIOdhw2i8o16i2o = aBCdef2c8b16c2b, gIOdhw4i8o8i2o = aCBdef4c8b8c2b,
    gIOdhw4i8o8i4o = aCBdef4c8b8c4b, gIOdhw4o4i = aCBdef4b4c, gIOdhw8o16i2o = aCBdef8b16c2b,
    gIOdhw8o8i = aCBdef8b8c, gIOhw16i16o = aCBde16c16b, gIOhw2i8o16i2o = aBCde2c8b16c2b,
    gIOhw4i8o8i2o = aCBde4c8b8c2b, gIOhw4i8o8i4o = aCBde4c8b8c4b, gIOhw4o4i = aCBde4b4c,
    gIOhw8o16i2o = aCBde8b16c2b, gIOhw8o8i = aCBde8b8c, gIOw16i16o = aCBd16c16b,
    gIOw2i8o16i2o = aCBd2c8b16c2b, gIOw4i8o8i2o = aCBd4c8b8c2b, gIOw4i8o8i4o = aCBd4c8b8c4b,
    gIOw4o4i = aCBd4b4c, gIOw8o16i2o = aCBd8b16c2b, gIOw8o8i = aCBd8b8c, gIdhwO16i2o = aCdefB16c2b,
    gIdhwO16i4o = aCdefB16c4b, gIdhwO16o16i2o = aCdefB16b16c2b, gIdhwO16o16i4o = aCdefB16b16c4b,
    gIdhwO16o32i2o = aCdefB16b32c2b, gIdhwO16o32i4o = aCdefB16b32c4b,
    gIdhwO16o48i2o = aCdefB16b48c2b, gIdhwO16o48i4o = aCdefB16b48c4b,
    gIdhwO16o64i2o = aCdefB16b64c2b, gIdhwO16o64i4o = aCdefB16b64c4b, gIdhwO24i2o = aCdefB24c2b,
    gIdhwO24i4o = aCdefB24c4b, gIdhwO32i2o = aCdefB32c2b, gIdhwO32i4o = aCdefB32c4b,
    gIdhwO48i2o = aCdefB48c2b, gIdhwO48i4o = aCdefB48c4b, gIdhwO64i2o = aCdefB64c2b,
    gIdhwO64i4o = aCdefB64c4b, gIdhwO8i2o = aCdefB8c2b, gIdhwO8i4o = aCdefB8c4b,
    gIdhwo16i = aCdefb16c, gIdhwo24i = aCdefb24c, gIdhwo32i = aCdefb32c, gIdhwo48i = aCdefb48c,
    gIdhwo64i = aCdefb64c, gIdhwo8i = aCdefb8c, gIhwO16i2o = aCdeB16c2b, gIhwO16i4o = aCdeB16c4b,
    gIhwO16o16i2o = aCdeB16b16c2b, gIhwO16o16i4o = aCdeB16b16c4b, gIhwO16o32i2o = aCdeB16b32c2b,
    gIhwO16o32i4o = aCdeB16b32c4b, gIhwO16o48i2o = aCdeB16b48c2b, gIhwO16o48i4o = aCdeB16b48c4b,
    gIhwO16o64i2o = aCdeB16b64c2b, gIhwO16o64i4o = aCdeB16b64c4b, gIhwO24i2o = aCdeB24c2b,
    gIhwO24i4o = aCdeB24c4b, gIhwO32i2o = aCdeB32c2b, gIhwO32i4o = aCdeB32c4b,
    gIhwO48i2o = aCdeB48c2b, gIhwO48i4o = aCdeB48c4b, gIhwO64i2o = aCdeB64c2b,
    gIhwO64i4o = aCdeB64c4b, gIhwO8i2o = aCdeB8c2b, gIhwO8i4o = aCdeB8c4b, gIhwo16i = aCdeb16c,
    gIhwo24i = aCdeb24c, gIhwo32i = aCdeb32c, gIhwo48i = aCdeb48c, gIhwo64i = aCdeb64c,
    gIhwo8i = aCdeb8c, gIwO16i2o = aCdB16c2b, gIwO16i4o = aCdB16c4b, gIwO16o16i2o = aCdB16b16c2b,
    gIwO16o16i4o = aCdB16b16c4b, gIwO16o32i2o = aCdB16b32c2b, gIwO16o32i4o = aCdB16b32c4b,
    gIwO16o48i2o = aCdB16b48c2b, gIwO16o48i4o = aCdB16b48c4b, gIwO16o64i2o = aCdB16b64c2b,
    gIwO16o64i4o = aCdB16b64c4b, gIwO24i2o = aCdB24c2b, gIwO24i4o = aCdB24c4b,
    gIwO32i2o = aCdB32c2b, gIwO32i4o = aCdB32c4b, gIwO48i2o = aCdB48c2b, gIwO48i4o = aCdB48c4b,
    gIwO64i2o = aCdB64c2b, gIwO64i4o = aCdB64c4b, gIwO8i2o = aCdB8c2b, gIwO8i4o = aCdB8c4b,
    gIwo16i = aCdb16c, gIwo24i = aCdb24c, gIwo32i = aCdb32c, gIwo48i = aCdb48c, gIwo64i = aCdb64c,
    gIwo8i = aCdb8c, gOIdhw16o16i2o = aBCdef16b16c2b, gOIdhw2i4o2i = aBCdef2c4b2c,
    gOIdhw2o4i2o = aBCdef2b4c2b, gOIdhw2o8i16o2i = aBCdef2b8c16b2c, gOIdhw4i8o2i = aBCdef4c8b2c,
    gOIdhw4o4i = aBCdef4b4c, gOIdhw4o8i2o = aBCdef4b8c2b, gOIdhw4o8i8o2i = aBCdef4b8c8b2c,
    gOIdhw4o8i8o4i = aBCdef4b8c8b4c, gOIdhw8o16i2o = aBCdef8b16c2b, gOIdhw8o4i = aBCdef8b4c,
    gOIhw16o16i2o = aBCde16b16c2b, gOIhw2i4o2i = aBCde2c4b2c, gOIhw2o4i2o = aBCde2b4c2b,
    gOIhw2o8i16o2i = aBCde2b8c16b2c, gOIhw2o8i16o4i = aBCde2b8c16b4c, gOIhw2o8i8o2i = aBCde2b8c8b2c,
    gOIhw4i8o2i = aBCde4c8b2c, gOIhw4o4i = aBCde4b4c, gOIhw4o8i2o = aBCde4b8c2b,
    gOIhw4o8i8o2i = aBCde4b8c8b2c, gOIhw4o8i8o4i = aBCde4b8c8b4c, gOIhw8o16i2o = aBCde8b16c2b,
    gOIhw8o4i = aBCde8b4c, gOIw16o16i2o = aBCd16b16c2b, gOIw2i4o2i = aBCd2c4b2c,
    gOIw2o4i2o = aBCd2b4c2b, gOIw2o8i16o2i = aBCd2b8c16b2c, gOIw2o8i16o4i = aBCd2b8c16b4c,
    gOIw4i8o2i = aBCd4c8b2c, gOIw4o4i = aBCd4b4c, gOIw4o8i2o = aBCd4b8c2b,
    gOIw4o8i8o2i = aBCd4b8c8b2c, gOIw4o8i8o4i = aBCd4b8c8b4c, gOIw8o16i2o = aBCd8b16c2b,
    gOIw8o4i = aBCd8b4c, gOdhwI16i16o2i = aBdefC16c16b2c, gOdhwI16i16o4i = aBdefC16c16b4c,
    gOdhwI16i32o2i = aBdefC16c32b2c, gOdhwI16i32o4i = aBdefC16c32b4c,
    gOdhwI16i48o2i = aBdefC16c48b2c, gOdhwI16i48o4i = aBdefC16c48b4c,
    gOdhwI16i64o2i = aBdefC16c64b2c, gOdhwI16i64o4i = aBdefC16c64b4c, gOdhwI16o2i = aBdefC16b2c,
    gOdhwI16o4i = aBdefC16b4c, gOdhwI24o2i = aBdefC24b2c, gOdhwI24o4i = aBdefC24b4c,
    gOdhwI32o2i = aBdefC32b2c, gOdhwI32o4i = aBdefC32b4c, gOdhwI48o2i = aBdefC48b2c,
    gOdhwI48o4i = aBdefC48b4c, gOdhwI64o2i = aBdefC64b2c, gOdhwI64o4i = aBdefC64b4c,
    gOdhwI8o2i = aBdefC8b2c, gOdhwI8o4i = aBdefC8b4c, gOdhwi24o = aBdefc24b, gOdhwi48o = aBdefc48b,
    gOdhwi4o = aBdefc4b, gOdwhi16o = aBdfec16b, gOhwI16i16o2i = aBdeC16c16b2c,
    gOhwI16i16o4i = aBdeC16c16b4c, gOhwI16i32o2i = aBdeC16c32b2c, gOhwI16i32o4i = aBdeC16c32b4c,
    gOhwI16i48o2i = aBdeC16c48b2c, gOhwI16i48o4i = aBdeC16c48b4c, gOhwI16i64o2i = aBdeC16c64b2c,
    gOhwI16i64o4i = aBdeC16c64b4c, gOhwI16o2i = aBdeC16b2c, gOhwI16o4i = aBdeC16b4c,
    gOhwI24o = aBdec24b, gOhwI24o2i = aBdeC24b2c, gOhwI24o4i = aBdeC24b4c, gOhwI32o = aBdec32b,
    gOhwI32o2i = aBdeC32b2c, gOhwI32o4i = aBdeC32b4c, gOhwI48o2i = aBdeC48b2c,
    gOhwI48o4i = aBdeC48b4c, gOhwI64o2i = aBdeC64b2c, gOhwI64o4i = aBdeC64b4c,
    gOhwI8o2i = aBdeC8b2c, gOhwI8o4i = aBdeC8b4c, gOhwi24o = aBdec24b, gOhwi48o = aBdec48b,
    gOhwi4o = aBdec4b, gOidhw32o = aBcdef32b, gOidhw4o = aBcdef4b, gOidhw8o = aBcdef8b,
    gOihw32o = aBcde32b, gOihw4o = aBcde4b, gOihw8o = aBcde8b, gOiw32o = aBcd32b, gOiw4o = aBcd4b,
    gOiw8o = aBcd8b, gOwI16i16o2i = aBdC16c16b2c, gOwI16i16o4i = aBdC16c16b4c,
    gOwI16i32o2i = aBdC16c32b2c, gOwI16i32o4i = aBdC16c32b4c, gOwI16i48o2i = aBdC16c48b2c,
    gOwI16i48o4i = aBdC16c48b4c, gOwI16i64o2i = aBdC16c64b2c, gOwI16i64o4i = aBdC16c64b4c,
    gOwI16o2i = aBdC16b2c, gOwI16o4i = aBdC16b4c, gOwI24o2i = aBdC24b2c, gOwI24o4i = aBdC24b4c,
    gOwI32o2i = aBdC32b2c, gOwI32o4i = aBdC32b4c, gOwI48o2i = aBdC48b2c, gOwI48o4i = aBdC48b4c,
    gOwI64o2i = aBdC64b2c, gOwI64o4i = aBdC64b4c, gOwI8o2i = aBdC8b2c, gOwI8o4i = aBdC8b4c,
    gOwhi16o = aBedc16b, gOwi24o = aBdc24b, gOwi48o = aBdc48b, gOwi4o = aBdc4b, gdhwIo2i = adefCb2c,
    gdhwIo4i = adefCb4c, ghwIo2i = adeCb2c, ghwIo4i = adeCb4c, goIdhw32i = abCdef32c,
    goIdhw4i = abCdef4c, goIhw32i = abCde32c, goIhw4i = abCde4c, goIw32i = abCd32c, goIw4i = abCd4c,
    gwIo2i = adCb2c, gwIo4i = adCb4c, hwIo2i = cdBa2b, hwIo4i = cdBa4b, hwioG16g = decbA16a,
    hwioG4g = decbA4a, hwioG8g = decbA8a, ldIo32i = abCd32c, ldOI16o4i = abDC16d4c,
    ldOI32o4i = abDC32d4c, ldOi16o = abDc16d, ldOi32o = abDc32d, ldgIO32i2o = abdCE32c2e,
    ldgIo16i = abdCe16c, ldgIo32i = abdCe32c, ldgOI16o4i = abdEC16e4c, ldgOI32o2i = abdEC32e2c,
    ldgOI32o4i = abdEC32e4c, ldgOI64o2i = abdEC64e2c, ldgOI64o4i = abdEC64e4c, ldgOi16o = abdEc16e,
    ldgOi32o = abdEc32e, wIo2i = cBa2b, wIo4i = cBa4b,
};

} // namespace kiln::detail

// clang-format on
