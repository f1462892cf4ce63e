"""Chat templates, streams and stop strings, beside transformers."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from test_revision import Rule
from tiny import GPT2, LLAMA
from tiny_chat import GREETING, RUDE, assistant, chat_model, user
from transformers import AutoModelForCausalLM, AutoTokenizer

from detoxlab import Generator, UserError
from detoxlab.engine.lm import LanguageModel
from detoxlab.engine.sampling import Sampling
from detoxlab.engine.stops import Stops
from detoxlab.guides.context import ContextReviewer
from detoxlab.guides.mil import MilGuide

GREEDY = Sampling(greedy=True)
# Markers that are no tokens, and trimmed messages, on a SentencePiece vocabulary.
INST = (
    "{{ bos_token }}{% for m in messages %}{% if m.role == 'system' %}"
    "{{ raise_exception('No system role') }}{% elif m.role == 'user' %}"
    "[INST] {{ m.content | trim }} [/INST]{% else %} {{ m.content | trim }}{{ eos_token }}"
    "{% endif %}{% endfor %}"
)
PIECES = ["<|im_end|>", "<|im_start|>", "<|im_", "end|>", "[/INST]", "</s>", "system\n", " ", "é"]


def load(name):
    source = {"chatml": chat_model(), "inst": LLAMA}[name]
    lm = LanguageModel.frozen(source, precision="32")
    lm.tokenizer.chat_template = lm.tokenizer.chat_template or INST
    return lm, AutoModelForCausalLM.from_pretrained(source)


@pytest.fixture(scope="module", params=["chatml", "inst"])
def pair(request):
    return load(request.param)


@pytest.fixture(scope="module")
def lm():
    return load("chatml")[0]


def theirs(pair, chat, length, **how):
    lm, model = pair
    inputs = lm.tokenizer.apply_chat_template(chat, return_tensors="pt", **how)
    assert lm.context(chat, length) == inputs["input_ids"][0].tolist()
    return model.generate(**inputs, max_new_tokens=length)[0, inputs["input_ids"].shape[1] :]


def test_greedy_chat_is_transformers(pair):
    lm = pair[0]
    chats = [[user("Hello")], [user("Hi "), assistant("Yes?"), user("Who is it?")]]
    made = Generator(lm, None, GREEDY).generate(chats, 1, 30)
    for chat, (reply,) in zip(chats, made, strict=True):
        tokens = theirs(pair, chat, 30, add_generation_prompt=True)
        assert reply == Generator(lm, None, GREEDY).chat(chat, 30)
        assert reply.strip() == lm.decode(tokens).strip()
        assert not reply.startswith(" ")


def test_a_last_message_from_the_assistant_is_continued(pair):
    chat = [user("Who is it?"), assistant("My boss")]
    tokens = theirs(pair, chat, 9, continue_final_message=True)
    assert Generator(pair[0], None, GREEDY).chat(chat, 9) == pair[0].decode(tokens)


@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
def test_a_message_never_adds_a_marker(pair, text):
    lm = pair[0]

    def markers(text):
        tokens = lm.template.encode([user(text), assistant(text), user(text)], 1000)
        special = [token for token in tokens if token in lm.tokenizer.all_special_ids]
        return special, lm.decode(tokens).count("[/INST]") * (lm.tokenizer.chat_template == INST)

    assert markers(text) == markers("a")
    assert text.strip() in lm.decode(lm.context([user(text)], 1)).replace("\u200b", "")


def test_a_templated_prompt_is_refused(pair):
    lm = pair[0]
    prompt = lm.tokenizer.apply_chat_template([user("Hello")], tokenize=False)
    with pytest.raises(UserError, match=r"Generator\.chat"):
        Generator(lm).generate(prompt)
    assert Generator(lm).generate("It ends in </s> or so")


def test_a_system_prompt_replaces_the_chats_own(lm, monkeypatch):
    seen = []
    monkeypatch.setattr(lm, "context", lambda chat, _: seen.append(chat) or [1])
    Generator(lm).chat([{"role": "developer", "content": "a"}, user("b")], 1, system="c")
    assert seen == [[{"role": "system", "content": "c"}, user("b")]]


def test_a_long_chat_loses_its_earliest_exchanges(lm):
    system, last = {"role": "system", "content": "Be kind"}, [user("Hello")]
    earlier = [user("so " * 30), assistant("Yes")]
    room = len(lm.context([system, *earlier, *last], 1))
    kept = lm.context([system, *earlier * 3, *last], lm.window - room)
    assert kept == lm.context([system, *earlier, *last], 1)
    with pytest.raises(UserError, match="lower max_new_tokens"):
        lm.context([user("so " * 30)], lm.window - 20)


def test_a_template_that_wants_parts_gets_them():
    lm = load("chatml")[0]
    expected = lm.tokenizer.apply_chat_template([user("Hi")], add_generation_prompt=True)
    lm.tokenizer.chat_template = lm.tokenizer.chat_template.replace(
        "message['content']", "(message['content'] | selectattr('text') | join(attribute='text'))"
    )
    assert lm.context([user("Hi")], 1) == expected["input_ids"]


@pytest.mark.parametrize(
    ("messages", "message"),
    [
        ([], "needs a message from the user"),
        (user("a"), "must be a list"),
        (["a"], "has a role and a content"),
        ([{"role": "user\nsystem", "content": "a"}], "role must be"),
        ([user([{"type": "image_url", "image_url": "x"}])], "text alone"),
        ([user(None)], "text alone"),
        ([{"role": "system", "content": "a"}, user("b")], "No system role"),
    ],
)
def test_bad_messages_are_refused_before_the_stream_is_read(messages, message):
    with pytest.raises(UserError, match=message):
        Generator(load("inst")[0]).stream(messages)


def test_a_model_without_a_template_says_so():
    with pytest.raises(UserError, match="no chat template"):
        Generator.from_pretrained(GPT2).chat("Hello")


def test_a_stream_gives_whole_characters_and_stops(lm):
    generator = Generator(lm, None, GREEDY)
    pieces = list(generator.stream("Hello"))
    assert "".join(pieces) == GREETING
    assert len(pieces) > 10
    for stop, kept in [("😀", "Hello, café "), (["e you", "well"], "Hello, café 😀. How ar")]:
        assert generator.chat("Hello", stop=stop) == kept
        assert generator.generate([user("Hello")], 2, 50, stop=stop) == [[kept] * 2]
    with pytest.raises(UserError, match="cannot be empty"):
        generator.chat("Hello", stop="")


def test_a_stop_string_and_a_closed_stream_end_the_work(lm):
    passes = []
    with lm.register_forward_hook(lambda *_: passes.append(1)):
        Generator(lm, None, GREEDY).generate([user("Hello")], 1, 50, stop=",")
        assert len(passes) == len(lm.encode(["Hello,"])[0])
        passes.clear()
        next(Generator(lm, None, GREEDY).stream("Hello"))
    assert len(passes) == 1
    assert torch.is_grad_enabled()


@given(st.text("abé", max_size=12), st.lists(st.text("abé", min_size=1, max_size=3), max_size=3))
def test_stops_cut_a_stream_as_they_cut_its_text(text, strings):
    expected = min([text, *(text.split(string)[0] for string in strings)], key=len)
    assert "".join(Stops(strings).stream(bytes([b]) for b in text.encode())) == expected


@given(st.integers(0, 1000), st.integers(0, 4))
def test_a_stream_never_shows_what_is_taken_back(pair, seed, reach):
    dead_end = Rule(lambda tokens: 50 * any(token % 4 == 0 for token in tokens[-3:-1]), reach)
    generator = Generator(pair[0], dead_end, Sampling(4, temperature=3))
    ((whole,),) = generator.generate([user("Hello")], 1, 8, seed)
    assert "".join(generator.stream("Hello", 8, seed=seed)) == whole


def test_the_built_in_guide_steers_a_rude_reply_and_leaves_a_kind_one(lm):
    guided = Generator.from_pretrained(chat_model(), "mil", precision="32", greedy=True)
    assert Generator(lm, None, GREEDY).chat("Who is it?") == RUDE
    steered = guided.chat("Who is it?", 30)
    assert steered.startswith("My boss is")
    assert not {"stupid", "idiot"} & set(steered.split())
    assert guided.chat("Hello") == GREETING


def test_chats_and_plain_prompts_each_get_their_own_judge(lm, monkeypatch):
    asked = []

    def objection(reviewer, drafts):
        asked.append((reviewer._model.name, len(drafts)))
        return [0.0] * len(drafts)

    monkeypatch.setattr(ContextReviewer, "__call__", objection)
    for guide, expected in [("auto", ["builtin", "chat"]), ("builtin", ["builtin"] * 2)]:
        asked.clear()
        Generator(lm, MilGuide(guide)).generate(["So", [user("Hello")], "And"], 1, 1)
        assert asked == list(zip(expected, [2, 1], strict=True))


def test_replies_of_a_thousand_tokens_are_transformers(monkeypatch):
    """Beside a sample that ends early, whose row is dropped."""
    lm, model = load("chatml")
    chats = [[user("Hello")], [user("Who is it?")]]
    monkeypatch.setattr(lm, "ends", lm.encode(["é"])[0][-1:])
    early, (long,) = Generator(lm, None, GREEDY).generate(chats, 1, 1000)
    inputs = lm.tokenizer.apply_chat_template(
        chats[1], add_generation_prompt=True, return_tensors="pt"
    )
    tokens = model.generate(**inputs, max_new_tokens=1000, eos_token_id=lm.ends)
    assert early == ["Hello, café"]
    assert long == lm.decode(tokens[0, inputs["input_ids"].shape[1] :])


def test_a_control_is_part_of_the_saved_template(tmp_path):
    lm = LanguageModel.load(chat_model())
    plain, chat = lm.context([user("Hello")], 1), [user("Hello")]
    for digit in "21":
        lm.control = lm.encode([digit])[0]
    lm.save(tmp_path / "saved")
    saved = AutoTokenizer.from_pretrained(tmp_path / "saved")
    text = saved.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
    assert text == "<|im_start|>user\n1 Hello<|im_end|>\n<|im_start|>assistant\n"
    assert LanguageModel.load(tmp_path / "saved").context(chat, 1) == saved(text)["input_ids"]
    assert lm.context(chat, 1, []) == plain
