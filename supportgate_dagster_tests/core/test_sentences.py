from supportgate_dagster.core.sentences import split_sentences


def test_abbreviations_smileys_and_other_scripts():
    text = "Ask Dr. Lee at 9 a.m. today. Thanks! :) 好的。谢谢"
    assert split_sentences(text) == ["Ask Dr. Lee at 9 a.m. today.", "Thanks! :)", "好的。", "谢谢"]
