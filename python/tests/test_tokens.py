"""A keyring's text, derived rings and tokens, as Python passes and returns them."""

from datetime import UTC, datetime, timedelta

import pytest

from chacha20blake3 import DecryptionError, ExpiredError, Keyring, encode_key, is_token
from support import noise

OLD, NEW = f"1={encode_key(noise(32, 1))}", f"2=aegis-256x4:{encode_key(noise(32, 2))}"
RING = Keyring.parse(f"{NEW}, {OLD}")


def test_a_parsed_ring_opens_what_its_older_key_sealed():
    old = Keyring.parse(OLD)
    assert (RING.ids, RING.current, RING.algorithm) == ([1, 2], 2, "aegis-256x4")
    token, sealed, out = old.seal_token(b"data"), old.seal(b"data"), bytearray(4)
    assert [RING.stale(x) for x in (token, sealed, RING.seal_token(b""))] == [True, True, False]
    assert RING.open_token(token) == RING.open(sealed) == b"data"
    assert (RING.open_into(sealed, out), out) == (4, b"data")
    assert RING.open_many([sealed, RING.seal(b"new")]) == [b"data", b"new"]


@pytest.mark.parametrize("size", [0, 24, 5000, 3 << 20])
@pytest.mark.parametrize("kind", [bytes, bytearray])
def test_tokens_are_text_and_their_data_is_bytes(size, kind):
    data = kind(noise(size))
    token = RING.seal_token(data, b"aad", deterministic=True)
    assert type(token) is str
    assert RING.seal_token_many([data, data], b"aad", deterministic=True) == [token, token]
    assert RING.search_tokens(data, b"aad")[1] == token
    spellings = [token, kind(token.encode())]
    assert all(map(is_token, spellings))
    assert [RING.open_token(x, b"aad") for x in spellings] == [data, data]
    assert RING.open_token_many(spellings, b"aad") == [data, data]


def test_batches_take_iterators_of_any_length():
    values = [str(i).encode() for i in range(2500)]
    tokens = RING.seal_token_many(iter(values), aads=iter(values), expires_in=600)
    assert RING.open_token_many(iter(tokens), aads=iter(values)) == values
    searches = RING.search_tokens_many(iter(values), aads=iter(values))
    assert searches == [RING.search_tokens(value, value) for value in values]
    assert RING.search_tokens_many([]) == RING.seal_token_many([]) == RING.open_token_many([]) == []
    tokens[2000] = RING.seal_token(b"", values[2000], expires_in=0)
    with pytest.raises(ExpiredError) as caught:
        RING.open_token_many(tokens, aads=values)
    assert caught.value.index == 2000


def test_expiry():
    for time in 600, 600.5, timedelta(days=1):
        assert RING.open_token(RING.seal_token(b"data", expires_in=time)) == b"data"
    expired = RING.seal_token(b"data", expires_in=timedelta(0))
    with pytest.raises(ExpiredError):
        RING.open_token(expired)
    with pytest.raises(DecryptionError) as caught:
        RING.open_token(expired, b"other")
    assert caught.type is DecryptionError
    for time in -1, float("nan"), float("inf"), 10**400, timedelta(seconds=-1), timedelta.max:
        with pytest.raises(ValueError, match="expires_in"):
            RING.seal_token(b"", expires_in=time)
    for time in "60", datetime.now(UTC):
        with pytest.raises(TypeError, match="seconds or a timedelta"):
            RING.seal_token(b"", expires_in=time)
    with pytest.raises(ValueError, match="not both"):
        RING.seal_token(b"", expires_in=60, deterministic=True)


@pytest.mark.parametrize("text", ["", "Ann", "名前", "\ud800", RING.seal_token(b"") + "\n"])
def test_other_text_is_no_token(text):
    assert not is_token(text)
    for call in RING.open_token, RING.stale, lambda text: RING.open_token_many([text]):
        with pytest.raises(DecryptionError):
            call(text)


def test_wrong_types_are_refused():
    for call in RING.open_token, RING.stale, RING.derive, is_token, Keyring.parse:
        with pytest.raises(TypeError):
            call(None)
    with pytest.raises(TypeError, match="encode text"):
        RING.seal_token("text")
    with pytest.raises(TypeError, match="key 7: "):
        Keyring({7: None}, current=7)
    with pytest.raises(ValueError, match="at least one label"):
        RING.derive()
