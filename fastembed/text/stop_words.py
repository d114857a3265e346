"""Words that say nothing about a subject."""

import re
from functools import cache

# scikit-learn's list has these, which name things.
NOT_EMPTY = (
    "amount bill bottom cry detail empty fill fire front interest mill move system thick thin top"
)
MORE_ENGLISH = """
    did does doing having just shall ought like really quite got
    aren couldn didn doesn don hadn hasn haven isn ll shouldn ve wasn weren wouldn
"""
KOREAN = """
    이 그 저 이런 그런 저런 이렇게 그렇게 저렇게 어떻게 어떤 무슨 어느 모든 다른 여러 각 한 두 몇
    이거 이건 이게 이걸 이것 이것은 이것이 이것을 이는 이를 이에 그거 그건 그게 그걸 그것 그것은
    그것이 그것을 여기 거기 나 난 날 내 나는 나도 나를 나의 내가 제 전 저는 저도 제가 너 우리 우리가
    우리는 우리의 그는 그가 그를 그의 그녀 그녀는 그녀의 그들 그들은 그들의 누가 뭐 뭘 뭔가 왜 언제
    어디 것 것이 것은 것을 것도 것이다 것으로 거 건 게 걸 수 수가 수도 수는 듯 듯한 줄 때 때문
    때문에 뿐 데 등 중 중에 만큼 정도 정도로 대한 대해 대해서 위한 위해 위해서 통해 따라 따르면 관한
    비해 의해 후 밖에 그리고 그러나 그런데 근데 그래서 그래도 그러면 그러니까 그런지 하지만 다만 또
    또는 또한 및 즉 혹은 너무 넘 너무나 너무나도 너무너무 정말 정말로 진짜 참 아주 매우 완전 엄청
    굉장히 상당히 꽤 가장 제일 더 더욱 덜 좀 좀더 조금 약간 다소 많이 잘 다 모두 그냥 걍 그저 꼭 딱
    역시 다시 아직 아직도 이미 이제 지금 계속 바로 특히 결국 물론 사실 솔직히 오히려 거의 전혀 별로
    나름 함께 같이 얼마나 훨씬 안 못 아 와 오 음 흠 하 은 는 가 을 를 의 에 에서 로 으로 과 도 만 고
    라는 라고 이라는 이다 입니다 하다 한다 하는 하고 하며 하게 하지 하면 하는데 하여 할 함 해 해서
    해도 했다 했던 했는데 했지만 합니다 되다 된다 되는 되고 되어 된 될 됐다 되었다 아니 아니다 아닌
    아닌가 아닐까 아니라 아니고 아니지만 아님
"""
# Verbs that mostly help other verbs, with their usual endings.
KOREAN_STEMS = "있 없 않 같 싶"
KOREAN_ENDINGS = """
    다 는 은 을 고 게 이 어 아 어서 아서 어요 아요 음 으며 으면 지만 는데 은데 는다 다는 다고 네
    네요 습니다 었다 았다 었던 았던 을까
"""
# Numbers, single Latin letters, and bare Korean letters such as the laugh ㅋㅋ.
NOT_A_WORD = re.compile(r"\d+|[a-z]|[ㄱ-ㅣ]+")

LANGUAGES = ("english", "korean")


@cache
def stop_list(language: str) -> frozenset[str]:
    """In lower case."""
    if language == "korean":
        verbs = (stem + end for stem in KOREAN_STEMS.split() for end in KOREAN_ENDINGS.split())
        return frozenset([*KOREAN.split(), *verbs])
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return frozenset([*ENGLISH_STOP_WORDS, *MORE_ENGLISH.split()]) - set(NOT_EMPTY.split())
