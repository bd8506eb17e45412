"""The HTTP client for a real endpoint: its proxy and its certificates."""

import os
import ssl
import urllib.request
from collections.abc import Mapping
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import TYPE_CHECKING

from skillprobe_schema.problems import InputError

if TYPE_CHECKING:
    import httpx  # Slow to import, so it is left until an agent is starting.

CA_FILE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")

_READ_TIMEOUT_SECONDS = 600
# GNOME writes `socks`. Under any of these names, it is the proxy that looks up the host.
_PROXY_SCHEMES = {"http": "http", "https": "https", "socks": "socks5", "socks5": "socks5", "socks5h": "socks5"}


def new_client(url_variable: str, base_url: str, environ: Mapping[str, str]) -> "httpx.Client":
    """`url_variable` is where a user sets the address."""
    import httpx

    try:
        url = httpx.URL(base_url)
        if url.scheme not in ("http", "https") or not url.host:
            raise InputError(f"{url_variable} must be a URL that starts with http:// or https://")
        return httpx.Client(
            verify=_tls_context(environ) if url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            proxy=_proxy_for(url),
            trust_env=False,
            timeout=httpx.Timeout(_READ_TIMEOUT_SECONDS, connect=15),
            limits=httpx.Limits(max_connections=None),
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        )
    except (httpx.InvalidURL, ValueError) as error:
        kind = type(error).__name__  # Its text may quote a proxy's password.
        raise InputError(f"cannot use {url_variable} or the proxy variables as they are set ({kind})") from None


def send(client: "httpx.Client", request: "httpx.Request") -> "httpx.Response":
    import httpx
    import socksio

    try:
        return client.send(request, stream=True)
    except socksio.ProtocolError:  # httpx lets this through.
        raise httpx.ProxyError("the proxy does not speak SOCKS5") from None


def _proxy_for(url: "httpx.URL") -> str | None:
    """httpx would set up every proxy that is named, and fail on one that it was never going to use."""
    # No proxy can reach this machine's loopback.
    if url.host in ("127.0.0.1", "localhost", "::1") or urllib.request.proxy_bypass(url.netloc.decode()):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy:
        return None
    scheme, _, address = proxy.partition("://") if "://" in proxy else ("http", "", proxy)
    if scheme.lower() not in _PROXY_SCHEMES:
        raise InputError("a proxy's address must start with http://, https:// or socks5://. Check the proxy variables.")
    return f"{_PROXY_SCHEMES[scheme.lower()]}://{address}"


def _tls_context(environ: Mapping[str, str]) -> ssl.SSLContext:
    """The public authorities and the system's, plus any that the usual variables name."""
    import httpx

    context = httpx.create_ssl_context(trust_env=False)
    context.load_default_certs()
    for name in CA_FILE_VARIABLES:
        if path := environ.get(name):
            try:
                context.load_verify_locations(*((None, path) if os.path.isdir(path) else (path,)))
            except OSError as error:
                raise InputError(f"cannot read the certificates that {name} names, {path}: {error}") from None
    return context
