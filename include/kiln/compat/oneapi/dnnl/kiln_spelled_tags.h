// The C names of the layouts whose names spell them out.
#pragma once

// clang-format off

// The order gives each tag the value that it has in oneDNN.
#define KILN_DETAIL_SPELLED_C_TAGS \
    dnnl_a, dnnl_ab, dnnl_abc, dnnl_abcd, dnnl_abcde, dnnl_abcdef, dnnl_abcdefg, dnnl_abcdefgh, \
    dnnl_abcdefghi, dnnl_abcdefghij, dnnl_abcdefghijk, dnnl_abcdefghijkl, dnnl_ba, dnnl_acb, \
    dnnl_bac, dnnl_bca, dnnl_cab, dnnl_cba, dnnl_abdc, dnnl_acbd, dnnl_acdb, dnnl_adbc, dnnl_adcb, \
    dnnl_bacd, dnnl_bcda, dnnl_cdab, dnnl_cdba, dnnl_dcab, dnnl_abced, dnnl_abdec, dnnl_acbde, \
    dnnl_acdeb, dnnl_adecb, dnnl_bacde, dnnl_bcdea, dnnl_cdeab, dnnl_cdeba, dnnl_decab, \
    dnnl_abcdfe, dnnl_abdefc, dnnl_abdfce, dnnl_acbdef, dnnl_adefcb, dnnl_defcab, dnnl_abcdegf, \
    dnnl_abcdefhg, dnnl_abcdefgih, dnnl_abcdefghji, dnnl_abcdefghikj, dnnl_abcdefghijlk, \
    dnnl_Abc16a, dnnl_ABc16a16b, dnnl_ABc32a32b, dnnl_ABc4a4b, dnnl_aBc16b, dnnl_ABc16b16a, \
    dnnl_Abc4a, dnnl_aBc32b, dnnl_aBc4b, dnnl_ABc4b16a4b, dnnl_ABc2b8a4b, dnnl_ABc16b16a4b, \
    dnnl_ABc16b16a2b, dnnl_ABc4b4a, dnnl_ABc8a16b2a, dnnl_ABc8a8b, dnnl_ABc8a4b, dnnl_aBc8b, \
    dnnl_ABc8b16a2b, dnnl_BAc8a16b2a, dnnl_ABc8b8a, dnnl_Abcd16a, dnnl_Abcd8a, dnnl_ABcd16a16b, \
    dnnl_Abcd32a, dnnl_ABcd32a32b, dnnl_aBcd16b, dnnl_ABcd16b16a, dnnl_aBCd16b16c, \
    dnnl_aBCd16c16b, dnnl_Abcd4a, dnnl_aBcd32b, dnnl_aBcd4b, dnnl_ABcd4b16a4b, dnnl_ABcd16b16a4b, \
    dnnl_ABcd16b16a2b, dnnl_ABcd4b4a, dnnl_ABcd4a4b, dnnl_aBCd2c4b2c, dnnl_aBCd4b8c2b, \
    dnnl_aBCd4c16b4c, dnnl_aBCd2c8b4c, dnnl_aBCd16c16b4c, dnnl_aBCd16c16b2c, dnnl_aBCd4c4b, \
    dnnl_aBCd4b4c, dnnl_ABcd8a16b2a, dnnl_ABcd2b8a4b, dnnl_ABcd8a8b, dnnl_ABcd8a4b, dnnl_aBcd8b, \
    dnnl_aBCd4c8b2c, dnnl_ABcd8b16a2b, dnnl_aBCd8b16c2b, dnnl_BAcd8a16b2a, dnnl_ABcd8b8a, \
    dnnl_aBCd8b8c, dnnl_aBCd8b4c, dnnl_aBCd8c16b2c, dnnl_ABcde8a16b2a, dnnl_aCBd8b16c2b, \
    dnnl_aBCd8c8b, dnnl_Abcde16a, dnnl_Abcde32a, dnnl_ABcde16a16b, dnnl_BAcde8a16b2a, \
    dnnl_aBCd2b4c2b, dnnl_ABcde4b16a4b, dnnl_ABcde2b8a4b, dnnl_aBcde16b, dnnl_ABcde16b16a, \
    dnnl_aBCde16b16c, dnnl_aBCde16c16b, dnnl_aBCde2c8b4c, dnnl_Abcde4a, dnnl_aBcde32b, \
    dnnl_aBcde4b, dnnl_ABcde4b4a, dnnl_ABcde4a4b, dnnl_aBCde4b4c, dnnl_aBCde2c4b2c, \
    dnnl_aBCde4b8c2b, dnnl_aBCde4c16b4c, dnnl_aBCde16c16b4c, dnnl_aBCde16c16b2c, dnnl_aBCde4c4b, \
    dnnl_Abcde8a, dnnl_ABcde8a8b, dnnl_ABcde8a4b, dnnl_BAcde16b16a, dnnl_aBcde8b, \
    dnnl_ABcde8b16a2b, dnnl_aBCde8b16c2b, dnnl_aBCde4c8b2c, dnnl_aCBde8b16c2b, dnnl_ABcde8b8a, \
    dnnl_ABcde32a32b, dnnl_aBCde8b8c, dnnl_aBCde8b4c, dnnl_ABc4a8b8a4b, dnnl_ABcd4a8b8a4b, \
    dnnl_ABcde4a8b8a4b, dnnl_BAc4b8a8b4a, dnnl_BAcd4b8a8b4a, dnnl_BAcde4b8a8b4a, \
    dnnl_ABcd2a8b8a2b, dnnl_aBCd4b8c8b4c, dnnl_aBCde4b8c8b4c, dnnl_aBCde2b8c8b2c, \
    dnnl_aBCde8c16b2c, dnnl_aBCde8c8b, dnnl_aBCde2b4c2b, dnnl_aBcdef16b, dnnl_aBCdef16b16c, \
    dnnl_aBCdef16c16b, dnnl_aBCdef4c16b4c, dnnl_aBCdef2c8b4c, dnnl_aBCdef4c8b2c, \
    dnnl_aBCdef2b4c2b, dnnl_aBcdef4b, dnnl_aBCdef4c4b, dnnl_aBCdef4b4c, dnnl_aBCdef2c4b2c, \
    dnnl_aBCdef4b8c2b, dnnl_aBCdef8b8c, dnnl_aBCdef8b4c, dnnl_aBCdef8c16b2c, dnnl_aBCdef4b8c8b4c, \
    dnnl_aBCdef8b16c2b, dnnl_aCBdef8b16c2b, dnnl_aBCdef8c8b, dnnl_aBdc16b, dnnl_aBdC16b2c, \
    dnnl_aBdC16b4c, dnnl_aBdc4b, dnnl_aBdc8b, dnnl_aBdec16b, dnnl_aBdeC16b2c, dnnl_aBdeC16b4c, \
    dnnl_aBdec32b, dnnl_aBdec4b, dnnl_aBdec8b, dnnl_aBdefc16b, dnnl_aBdefC16b2c, \
    dnnl_aCBdef16c16b, dnnl_aBdefc4b, dnnl_aBdefc8b, dnnl_Abcdef16a, dnnl_Abcdef32a, \
    dnnl_aBedc16b, dnnl_Acb16a, dnnl_AcB16a2b, dnnl_AcB16a4b, dnnl_Acb4a, dnnl_Acb8a, \
    dnnl_aCBd16b16c, dnnl_aCBd16c16b, dnnl_aCBde16b16c, dnnl_aCBde16c16b, dnnl_Acdb16a, \
    dnnl_AcdB16a2b, dnnl_AcdB16a4b, dnnl_Acdb32a, dnnl_Acdb4a, dnnl_Acdb8a, dnnl_Acdeb16a, \
    dnnl_AcdeB16a2b, dnnl_Acdeb4a, dnnl_Acdeb8a, dnnl_Adcb16a, dnnl_BAc16a16b, dnnl_BAc16b16a, \
    dnnl_BAcd16a16b, dnnl_BAcd16b16a, dnnl_aCBd4c8b8c4b, dnnl_aCBde4c8b8c4b, dnnl_aCBdef4c8b8c4b, \
    dnnl_BAcde16a16b, dnnl_aCBdef16b16c, dnnl_ABc16b32a, dnnl_ABc16b64a, dnnl_ABc4b32a4b, \
    dnnl_ABc4b64a4b, dnnl_ABc8b32a2b, dnnl_ABc8b64a2b, dnnl_AB16b16a, dnnl_AB16b32a, \
    dnnl_AB16b64a, dnnl_AB8b16a2b, dnnl_AB8b32a2b, dnnl_AB8b64a2b, dnnl_AB4b16a4b, dnnl_AB4b32a4b, \
    dnnl_AB4b64a4b, dnnl_AB16b16a4b, dnnl_ABcd16b32a, dnnl_ABcd16b64a, dnnl_ABcd4b32a4b, \
    dnnl_ABcd4b64a4b, dnnl_ABcd8b32a2b, dnnl_ABcd8b64a2b, dnnl_ABcde4b32a4b, dnnl_ABcde4b64a4b, \
    dnnl_ABcde16b16a4b, dnnl_ABcde16b16a2b, dnnl_ABcde16b32a, dnnl_ABcde16b64a, dnnl_ABcde8b32a2b, \
    dnnl_ABcde8b64a2b, dnnl_aBCdef16c16b4c, dnnl_aBCdef16c16b2c, dnnl_AB32a32b8a4b, dnnl_AB8a4b, \
    dnnl_AB32a32b8a2b, dnnl_AB8a2b, dnnl_abDc32d, dnnl_abDC32d4c, dnnl_abdEc32e, dnnl_abdEC32e2c, \
    dnnl_abdEC32e4c, dnnl_aBdefC16b4c, dnnl_AcdeB16a4b, dnnl_ABcd16a16b2a, dnnl_ABc16a16b2a, \
    dnnl_aBCd16b16c2b, dnnl_aBCde16b16c2b, dnnl_Acb32a, dnnl_AcB32a2b, dnnl_AcB32a4b, dnnl_Acb48a, \
    dnnl_AcB48a2b, dnnl_AcB48a4b, dnnl_Acb64a, dnnl_AcB64a2b, dnnl_AcB64a4b, dnnl_cBa2b, \
    dnnl_cBa4b, dnnl_aBdc32b, dnnl_aBdC32b2c, dnnl_aBdC32b4c, dnnl_aBdc48b, dnnl_aBdC48b2c, \
    dnnl_aBdC48b4c, dnnl_aBdc64b, dnnl_aBdC64b2c, dnnl_aBdC64b4c, dnnl_adCb2c, dnnl_adCb4c, \
    dnnl_AcdB32a2b, dnnl_AcdB32a4b, dnnl_Acdb48a, dnnl_AcdB48a2b, dnnl_AcdB48a4b, dnnl_Acdb64a, \
    dnnl_AcdB64a2b, dnnl_AcdB64a4b, dnnl_cdBa2b, dnnl_cdBa4b, dnnl_aBdeC32b2c, dnnl_aBdeC32b4c, \
    dnnl_aBdec48b, dnnl_aBdeC48b2c, dnnl_aBdeC48b4c, dnnl_aBdec64b, dnnl_aBdeC64b2c, \
    dnnl_aBdeC64b4c, dnnl_adeCb2c, dnnl_adeCb4c, dnnl_Acdeb32a, dnnl_AcdeB32a2b, dnnl_AcdeB32a4b, \
    dnnl_Acdeb48a, dnnl_AcdeB48a2b, dnnl_AcdeB48a4b, dnnl_Acdeb64a, dnnl_AcdeB64a2b, \
    dnnl_AcdeB64a4b, dnnl_cdeBa2b, dnnl_cdeBa4b, dnnl_aBdefc32b, dnnl_aBdefC32b2c, \
    dnnl_aBdefC32b4c, dnnl_aBdefc48b, dnnl_aBdefC48b2c, dnnl_aBdefC48b4c, dnnl_aBdefc64b, \
    dnnl_aBdefC64b2c, dnnl_aBdefC64b4c, dnnl_adefCb2c, dnnl_adefCb4c, dnnl_AB16b32a4b, \
    dnnl_AB16b48a4b, dnnl_AB16b64a4b, dnnl_AB16b16a2b, dnnl_AB16b32a2b, dnnl_AB16b48a2b, \
    dnnl_AB16b64a2b, dnnl_ABc16b32a4b, dnnl_ABc16b48a4b, dnnl_ABc16b64a4b, dnnl_ABc16b32a2b, \
    dnnl_ABc16b48a2b, dnnl_ABc16b64a2b, dnnl_ABcd16b32a4b, dnnl_ABcd16b48a4b, dnnl_ABcd16b64a4b, \
    dnnl_ABcd16b32a2b, dnnl_ABcd16b48a2b, dnnl_ABcd16b64a2b, dnnl_ABcde16b32a4b, \
    dnnl_ABcde16b48a4b, dnnl_ABcde16b64a4b, dnnl_ABcde16b32a2b, dnnl_ABcde16b48a2b, \
    dnnl_ABcde16b64a2b, dnnl_ABc32a16b, dnnl_ABcd32a16b, dnnl_ABcde32a16b, dnnl_AB48a16b, \
    dnnl_AB48a32b, dnnl_ABc40a16b, dnnl_ABc40a32b, dnnl_aBC48b16c, dnnl_aBC48b32c, \
    dnnl_ABcd40a16b, dnnl_ABcd40a32b, dnnl_abCd32c, dnnl_abdCe32c, dnnl_abdCE32c2e, \
    dnnl_BA16a16b2a, dnnl_BA16a32b2a, dnnl_BA16a48b2a, dnnl_BA16a64b2a, dnnl_BA16a16b4a, \
    dnnl_BA16a32b4a, dnnl_BA16a48b4a, dnnl_BA16a64b4a, dnnl_ABcd8a2b, dnnl_aBdeC16c16b2c, \
    dnnl_aBdeC16c16b4c, dnnl_aBdefC16c16b2c, dnnl_AcB16b16a2b, dnnl_AcB16b16a4b, \
    dnnl_AcdB16b16a2b, dnnl_AcdB16b16a4b, dnnl_AcdeB16b16a2b, dnnl_aBdefC16c16b4c, \
    dnnl_AcdeB16b16a4b, dnnl_AcB16b32a2b, dnnl_AcB16b32a4b, dnnl_AcB16b48a2b, dnnl_AcB16b48a4b, \
    dnnl_AcB16b64a2b, dnnl_AcB16b64a4b, dnnl_aBdC16c16b2c, dnnl_aBdC16c16b4c, dnnl_aBdC16c32b2c, \
    dnnl_aBdC16c32b4c, dnnl_aBdC16c48b2c, dnnl_aBdC16c48b4c, dnnl_aBdC16c64b2c, dnnl_aBdC16c64b4c, \
    dnnl_AcdB16b32a2b, dnnl_AcdB16b32a4b, dnnl_AcdB16b48a2b, dnnl_AcdB16b48a4b, dnnl_AcdB16b64a2b, \
    dnnl_AcdB16b64a4b, dnnl_aBdeC16c32b2c, dnnl_aBdeC16c32b4c, dnnl_aBdeC16c48b2c, \
    dnnl_aBdeC16c48b4c, dnnl_aBdeC16c64b2c, dnnl_aBdeC16c64b4c, dnnl_AcdeB16b32a2b, \
    dnnl_AcdeB16b32a4b, dnnl_AcdeB16b48a2b, dnnl_AcdeB16b48a4b, dnnl_AcdeB16b64a2b, \
    dnnl_AcdeB16b64a4b, dnnl_aBdefC16c32b2c, dnnl_aBdefC16c32b4c, dnnl_aBdefC16c48b2c, \
    dnnl_aBdefC16c48b4c, dnnl_aBdefC16c64b2c, dnnl_aBdefC16c64b4c, dnnl_decbA16a, dnnl_ABc4a2b, \
    dnnl_ABc8a2b, dnnl_aBCd8b2c, dnnl_ABcde4a2b, dnnl_ABcde8a2b, dnnl_ABcde40a16b, \
    dnnl_ABcde40a32b, dnnl_aBCde8b2c, dnnl_ABcde4a8b8a2b, dnnl_ABcd4a8b8a2b, dnnl_ABc4a8b8a2b, \
    dnnl_aBCdef4b8c8b2c, dnnl_aBCde4b8c8b2c, dnnl_aBCd4b8c8b2c, dnnl_BAcde4b8a8b2a, \
    dnnl_BAcd4b8a8b2a, dnnl_BAc4b8a8b2a, dnnl_aCBdef4c8b8c2b, dnnl_aCBde4c8b8c2b, \
    dnnl_aCBd4c8b8c2b, dnnl_aBCdef8b2c, dnnl_AB32a16b, dnnl_AB32a32b, dnnl_BA4b8a8b2a, \
    dnnl_BA4b8a8b4a, dnnl_aBC32b16c, dnnl_aBC32b32c, dnnl_aCB4c8b8c2b, dnnl_aCB4c8b8c4b, \
    dnnl_ABcd4a2b, dnnl_ABc2b8a16b4a, dnnl_ABcd2b8a16b4a, dnnl_ABcde2b8a16b4a, dnnl_ABc2a8b16a4b, \
    dnnl_ABc2a8b16a2b, dnnl_ABc2b32a8b, dnnl_ABcd2a8b16a4b, dnnl_ABcd2a8b16a2b, \
    dnnl_aCBd2c8b16c2b, dnnl_ABcd2b32a8b, dnnl_aBCd2c8b16c2b, dnnl_ABcde2a8b16a4b, \
    dnnl_ABcde2a8b16a2b, dnnl_aCBde2c8b16c2b, dnnl_ABcde2b32a8b, dnnl_aBC2b8c16b2c, \
    dnnl_aBCd2b8c16b2c, dnnl_aBCde2b8c16b2c, dnnl_aBCdef2b8c16b2c, dnnl_BAcde2b8a16b4a, \
    dnnl_BAcd2b8a16b4a, dnnl_BAc2b8a16b4a, dnnl_BAcde2b8a16b2a, dnnl_BAcd2b8a16b2a, \
    dnnl_BAc2b8a16b2a, dnnl_aBCde2c8b16c2b, dnnl_aBCdef2c8b16c2b, dnnl_aCBdef2c8b16c2b, \
    dnnl_aBCd2b8c16b4c, dnnl_aBCde2b8c16b4c, dnnl_BA4b8a16b2a, dnnl_BA4b8a16b4a, \
    dnnl_aCB4c8b16c2b, dnnl_aCB4c8b16c4b, dnnl_BA16a16b, dnnl_BA16a32b, dnnl_BA16a48b, \
    dnnl_BA16a64b, dnnl_aCB16c2b, dnnl_aCB16c4b, dnnl_BA16b2a, dnnl_BA16b4a, dnnl_aBC16b16c, \
    dnnl_aBC16b32c, dnnl_AB16a16b, dnnl_AB16a32b, dnnl_ABcde16a16b2a, dnnl_aBCdef16b16c2b, \
    dnnl_Acedb16a, dnnl_aBdfec16b, dnnl_abdEC64e2c, dnnl_abdEC64e4c, dnnl_aCB16b16c, \
    dnnl_aCB16b32c, dnnl_aCB16b48c, dnnl_aCB16b64c, dnnl_aCB16b16c2b, dnnl_aCB16b32c2b, \
    dnnl_aCB16b48c2b, dnnl_aCB16b64c2b, dnnl_aCB16b16c4b, dnnl_aCB16b32c4b, dnnl_aCB16b48c4b, \
    dnnl_aCB16b64c4b, dnnl_abCd4c, dnnl_abCde4c, dnnl_abCdef4c, dnnl_abCde32c, dnnl_abCdef32c, \
    dnnl_ABcd16a32b, dnnl_decbA8a, dnnl_aCdefB16b32c2b, dnnl_aCdefB16b32c4b, dnnl_aCdefB16b48c2b, \
    dnnl_aCdefB16b48c4b, dnnl_aCdefB16b64c2b, dnnl_aCdefB16b64c4b, dnnl_BcdeA16a32b2a, \
    dnnl_BcdeA16a32b4a, dnnl_BcdeA16a48b2a, dnnl_BcdeA16a48b4a, dnnl_BcdeA16a64b2a, \
    dnnl_BcdeA16a64b4a, dnnl_aCdefb32c, dnnl_aCdefB32c2b, dnnl_aCdefB32c4b, dnnl_aCdefb48c, \
    dnnl_aCdefB48c2b, dnnl_aCdefB48c4b, dnnl_aCdefb64c, dnnl_aCdefB64c2b, dnnl_aCdefB64c4b, \
    dnnl_Bcdea32b, dnnl_BcdeA32b2a, dnnl_BcdeA32b4a, dnnl_Bcdea48b, dnnl_BcdeA48b2a, \
    dnnl_BcdeA48b4a, dnnl_Bcdea64b, dnnl_BcdeA64b2a, dnnl_BcdeA64b4a, dnnl_Bca32b, dnnl_BcA32b2a, \
    dnnl_BcA32b4a, dnnl_Bca48b, dnnl_BcA48b2a, dnnl_BcA48b4a, dnnl_Bca64b, dnnl_BcA64b2a, \
    dnnl_BcA64b4a, dnnl_aCdb32c, dnnl_aCdB32c2b, dnnl_aCdB32c4b, dnnl_aCdb48c, dnnl_aCdB48c2b, \
    dnnl_aCdB48c4b, dnnl_aCdb64c, dnnl_aCdB64c2b, dnnl_aCdB64c4b, dnnl_BcA16a16b2a, \
    dnnl_BcA16a16b4a, dnnl_BcdA16a16b2a, dnnl_BcdA16a16b4a, dnnl_BcdeA16a16b2a, \
    dnnl_BcdeA16a16b4a, dnnl_aCdB16b16c2b, dnnl_aCdB16b16c4b, dnnl_aCdeB16b16c2b, \
    dnnl_aCdeB16b16c4b, dnnl_aCdefB16b16c2b, dnnl_aCdefB16b16c4b, dnnl_BcA16a32b2a, \
    dnnl_BcA16a32b4a, dnnl_BcA16a48b2a, dnnl_BcA16a48b4a, dnnl_BcA16a64b2a, dnnl_BcA16a64b4a, \
    dnnl_aCdB16b32c2b, dnnl_aCdB16b32c4b, dnnl_aCdB16b48c2b, dnnl_aCdB16b48c4b, dnnl_aCdB16b64c2b, \
    dnnl_aCdB16b64c4b, dnnl_BcdA16a32b2a, dnnl_BcdA16a32b4a, dnnl_BcdA16a48b2a, dnnl_BcdA16a48b4a, \
    dnnl_BcdA16a64b2a, dnnl_BcdA16a64b4a, dnnl_aCdeB16b32c2b, dnnl_aCdeB16b32c4b, \
    dnnl_aCdeB16b48c2b, dnnl_aCdeB16b48c4b, dnnl_aCdeB16b64c2b, dnnl_aCdeB16b64c4b, dnnl_Bca16b, \
    dnnl_BcA16b2a, dnnl_BcA16b4a, dnnl_Bcda16b, dnnl_BcdA16b2a, dnnl_BcdA16b4a, dnnl_Bcdea16b, \
    dnnl_BcdeA16b2a, dnnl_BcdeA16b4a, dnnl_aCdb16c, dnnl_aCdB16c2b, dnnl_aCdB16c4b, dnnl_aCdeb16c, \
    dnnl_aCdeB16c2b, dnnl_aCdeB16c4b, dnnl_aCdefb16c, dnnl_aCdefB16c2b, dnnl_aCdefB16c4b, \
    dnnl_Bcda32b, dnnl_BcdA32b2a, dnnl_BcdA32b4a, dnnl_Bcda48b, dnnl_BcdA48b2a, dnnl_BcdA48b4a, \
    dnnl_Bcda64b, dnnl_BcdA64b2a, dnnl_BcdA64b4a, dnnl_aCdeb32c, dnnl_aCdeB32c2b, dnnl_aCdeB32c4b, \
    dnnl_aCdeb48c, dnnl_aCdeB48c2b, dnnl_aCdeB48c4b, dnnl_aCdeb64c, dnnl_aCdeB64c2b, \
    dnnl_aCdeB64c4b, dnnl_Acb24a, dnnl_Acdb24a, dnnl_Acdeb24a, dnnl_aBdc24b, dnnl_aBdec24b, \
    dnnl_aBdefc24b, dnnl_abDc16d, dnnl_abdEc16e, dnnl_abdCe16c, dnnl_AcB24a2b, dnnl_AcdB24a2b, \
    dnnl_AcdeB24a2b, dnnl_aBdC24b2c, dnnl_aBdeC24b2c, dnnl_aBdefC24b2c, dnnl_AcB8a2b, \
    dnnl_AcdB8a2b, dnnl_AcdeB8a2b, dnnl_aBdC8b2c, dnnl_aBdeC8b2c, dnnl_aBdefC8b2c, dnnl_AB8b32a, \
    dnnl_ABc8b32a, dnnl_ABcd8b32a, dnnl_ABcde8b32a, dnnl_AB8b24a, dnnl_ABc8b24a, dnnl_ABcd8b24a, \
    dnnl_ABcde8b24a, dnnl_AB8b16a, dnnl_ABc8b16a, dnnl_ABcd8b16a, dnnl_ABcde8b16a, dnnl_AB8b8a, \
    dnnl_AB4b8a4b, dnnl_AB4b24a4b, dnnl_ABc4b8a4b, dnnl_ABc4b24a4b, dnnl_ABcd4b8a4b, \
    dnnl_ABcd4b24a4b, dnnl_ABcde4b8a4b, dnnl_ABcde4b24a4b, dnnl_AB8b24a2b, dnnl_ABc8b24a2b, \
    dnnl_ABcd8b24a2b, dnnl_ABcde8b24a2b, dnnl_AB8b8a2b, dnnl_ABc8b8a2b, dnnl_ABcd8b8a2b, \
    dnnl_ABcde8b8a2b, dnnl_AcB24a4b, dnnl_AcdB24a4b, dnnl_AcdeB24a4b, dnnl_aBdC24b4c, \
    dnnl_aBdeC24b4c, dnnl_aBdefC24b4c, dnnl_AcB8a4b, dnnl_AcdB8a4b, dnnl_AcdeB8a4b, dnnl_aBdC8b4c, \
    dnnl_aBdeC8b4c, dnnl_aBdefC8b4c, dnnl_Bca8b, dnnl_BcA8b2a, dnnl_Bcda8b, dnnl_BcdA8b2a, \
    dnnl_Bcdea8b, dnnl_BcdeA8b2a, dnnl_aCdb8c, dnnl_aCdB8c2b, dnnl_aCdeb8c, dnnl_aCdeB8c2b, \
    dnnl_aCdefb8c, dnnl_aCdefB8c2b, dnnl_Bca24b, dnnl_BcA24b2a, dnnl_Bcda24b, dnnl_BcdA24b2a, \
    dnnl_Bcdea24b, dnnl_BcdeA24b2a, dnnl_aCdb24c, dnnl_aCdB24c2b, dnnl_aCdeb24c, dnnl_aCdeB24c2b, \
    dnnl_aCdefb24c, dnnl_aCdefB24c2b, dnnl_BcA8b4a, dnnl_BcdA8b4a, dnnl_BcdeA8b4a, dnnl_aCdB8c4b, \
    dnnl_aCdeB8c4b, dnnl_aCdefB8c4b, dnnl_BcA24b4a, dnnl_BcdA24b4a, dnnl_BcdeA24b4a, \
    dnnl_aCdB24c4b, dnnl_aCdeB24c4b, dnnl_aCdefB24c4b, dnnl_AB16b48a, dnnl_ABc16b48a, \
    dnnl_ABcd16b48a, dnnl_ABcde16b48a, dnnl_ABc16a4b, dnnl_ABcd16a4b, dnnl_ABcde16a4b, \
    dnnl_defcbA16a, dnnl_defcbA8a, dnnl_AcB16b64a, dnnl_AcdB16b64a, dnnl_AcdeB16b64a, \
    dnnl_AcB16b48a, dnnl_AcdB16b48a, dnnl_AcdeB16b48a, dnnl_AcB16b32a, dnnl_AcdB16b32a, \
    dnnl_AcdeB16b32a, dnnl_AcB16b16a, dnnl_AcdB16b16a, dnnl_AcdeB16b16a, dnnl_AcB8b32a, \
    dnnl_AcdB8b32a, dnnl_AcdeB8b32a, dnnl_AcB8b24a, dnnl_AcdB8b24a, dnnl_AcdeB8b24a, \
    dnnl_AcB8b16a, dnnl_AcdB8b16a, dnnl_AcdeB8b16a, dnnl_AcB8b8a, dnnl_AcdB8b8a, dnnl_AcdeB8b8a, \
    dnnl_AcB8b64a2b, dnnl_AcdB8b64a2b, dnnl_AcdeB8b64a2b, dnnl_AcB8b32a2b, dnnl_AcdB8b32a2b, \
    dnnl_AcdeB8b32a2b, dnnl_AcB8b24a2b, dnnl_AcdB8b24a2b, dnnl_AcdeB8b24a2b, dnnl_AcB8b16a2b, \
    dnnl_AcdB8b16a2b, dnnl_AcdeB8b16a2b, dnnl_AcB8b8a2b, dnnl_AcdB8b8a2b, dnnl_AcdeB8b8a2b, \
    dnnl_AcB4b64a4b, dnnl_AcdB4b64a4b, dnnl_AcdeB4b64a4b, dnnl_AcB4b32a4b, dnnl_AcdB4b32a4b, \
    dnnl_AcdeB4b32a4b, dnnl_AcB4b24a4b, dnnl_AcdB4b24a4b, dnnl_AcdeB4b24a4b, dnnl_AcB4b16a4b, \
    dnnl_AcdB4b16a4b, dnnl_AcdeB4b16a4b, dnnl_AcB4b8a4b, dnnl_AcdB4b8a4b, dnnl_AcdeB4b8a4b, \
    dnnl_Ab4a, dnnl_Ab8a, dnnl_BA4b4a, dnnl_BA8b4a, dnnl_BA2a24b, dnnl_aCB2b24c, dnnl_BA2a8b, \
    dnnl_aCB2b8c, dnnl_BA8a24b, dnnl_aCB8b24c, dnnl_BA8a16b, dnnl_aCB8b16c, dnnl_BA8a8b, \
    dnnl_aCB8b8c, dnnl_bcad, dnnl_cabd, dnnl_dabc, dnnl_Ab32a, dnnl_aCBd8b8c, dnnl_aCBde8b8c, \
    dnnl_BAc8a8b, dnnl_BAcd8a8b, dnnl_BAcde8a8b, dnnl_aCBdef8b8c, dnnl_abdEC16e4c, dnnl_abDC16d4c, \
    dnnl_BA24b8a, dnnl_aCB24c8b, dnnl_abDC24d8c, dnnl_decbA4a, dnnl_defcbA4a, dnnl_abDC8d8c, \
    dnnl_abDC16d8c, dnnl_aCB8c8b, dnnl_aCB16c8b, dnnl_BA8b8a, dnnl_BA16b8a, dnnl_AB2a4b, \
    dnnl_aCBd4b4c, dnnl_aCBde4b4c, dnnl_aCBdef4b4c, dnnl_BAc4a4b, dnnl_BAcd4a4b, dnnl_BAcde4a4b, \
    dnnl_BA12b8a, dnnl_aCB12c8b, dnnl_abDC12d8c, dnnl_BA4b8a, dnnl_aCB4c8b, dnnl_abDC4d8c, \
    dnnl_Abc8a, dnnl_Abc32a, dnnl_aBcdef8b, dnnl_aBcdef32b

// clang-format on
