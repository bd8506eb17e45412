import socket
import threading

import httpx
import pytest

from skillprobe_gateway.connection import new_client, send
from skillprobe_schema.problems import InputError

URL = "http://model.invalid"


@pytest.fixture
def client_with(monkeypatch):
    def make(**proxies):
        monkeypatch.setattr("urllib.request.getproxies", lambda: proxies)
        monkeypatch.setattr("urllib.request.proxy_bypass", lambda host: False)
        return new_client("MODEL_URL", URL, {})

    return make


def test_a_proxy_of_an_unknown_kind_is_refused_only_if_it_would_be_used(client_with):
    client_with(http="127.0.0.1:1", all="socks4://127.0.0.1:1").close()
    with pytest.raises(InputError, match="socks5://"):
        client_with(all="socks4://127.0.0.1:1")


def test_a_proxy_that_does_not_speak_socks_is_named(client_with):
    def answer():
        with server.accept()[0] as connection:
            connection.recv(99)
            connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=answer, daemon=True).start()
        client = client_with(all=f"socks5://127.0.0.1:{server.getsockname()[1]}")
        with client, pytest.raises(httpx.ProxyError, match="SOCKS5"):
            send(client, client.build_request("POST", URL))
