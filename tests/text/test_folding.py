import sys
import unicodedata

from fastembed.text.tokenizers import _joins_nothing


def test_no_character_that_skips_nfc_can_change_under_it():
    pairs = (unicodedata.decomposition(chr(code)).split() for code in range(sys.maxunicode + 1))
    second = {chr(int(pair[1], 16)) for pair in pairs if len(pair) == 2 and pair[0][0] != "<"}
    reordered = {
        chr(code) for code in range(sys.maxunicode + 1) if unicodedata.combining(chr(code))
    }
    assert len(second) > 50
    assert [c for c in {*second, *reordered, "\u1161", "\u11a8"} if _joins_nothing(c)] == []
    assert all(map(_joins_nothing, "é한語я"))
