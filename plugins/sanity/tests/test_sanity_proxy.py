import socket
import threading
from types import SimpleNamespace

import pytest

from skillprobe_sanity.client import Client
from skillprobe_schema import StoreError


@pytest.fixture
def query_through(monkeypatch):
    def query(proxy):
        monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=lambda seconds: None))
        monkeypatch.setattr("urllib.request.getproxies", lambda: {"all": proxy})
        monkeypatch.setattr("urllib.request.proxy_bypass", lambda host: False)
        return Client("http://sanity.invalid", "tests", "").query("1", {})

    return query


@pytest.mark.parametrize("scheme", ["socks", "socks5h"])
def test_a_query_goes_through_a_socks_proxy(query_through, scheme):
    heard, http = [], b'HTTP/1.1 200 OK\r\ncontent-length: 12\r\n\r\n{"result":1}'

    def answer():
        with server.accept()[0] as connection:
            for reply in (b"\5\0", b"\5\0\0\1" + bytes(6), http):
                heard.append(connection.recv(9999))
                connection.sendall(reply)
            while connection.recv(9999):
                pass

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=answer, daemon=True).start()
        assert query_through(f"{scheme}://127.0.0.1:{server.getsockname()[1]}") == 1
    assert b"sanity.invalid" in heard[1]


def test_a_proxy_of_an_unknown_kind_makes_the_store_unavailable(query_through):
    with pytest.raises(StoreError, match="socks5://"):
        query_through("socks4://127.0.0.1:1")
