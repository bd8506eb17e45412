"""Sanity's query and mutate endpoints."""

import contextlib
import os
from typing import Any

import httpx
import stamina

from skillprobe_gateway import new_client, send
from skillprobe_runner.store import parse_json
from skillprobe_schema import InputError, StoreError

# From this version on, a query leaves out drafts.
API_VERSION = "v2025-02-19"
_TIMEOUT_SECONDS = 20

stamina.instrumentation.set_on_retry_hooks([])  # Its own would print among the results.


class Client:
    def __init__(self, url: str, dataset: str, token: str) -> None:
        self._url, self._dataset, self._token = url.rstrip("/"), dataset, token
        self._outage: str | None = None

    def query(self, groq: str, parameters: dict[str, Any]) -> Any:
        return self._post("query", {"query": groq, "params": parameters}, "result")

    def create_once(self, document: dict[str, Any]) -> None:
        """Safe to retry: if the first reply was lost, the second request changes nothing."""
        self._post("mutate", {"mutations": [{"createIfNotExists": document}]}, "transactionId")

    def _post(self, endpoint: str, body: dict[str, Any], field: str) -> Any:
        response = self._send(f"{self._url}/{API_VERSION}/data/{endpoint}/{self._dataset}", body)
        if response.status_code != 200:
            raise StoreError(self._describe(response))
        try:
            return parse_json(response.content)[field]
        except (ValueError, LookupError, TypeError):
            raise StoreError("the reply is not one of Sanity's") from None

    def _send(self, url: str, body: dict[str, Any]) -> httpx.Response:
        """Once the retries of one request are used up, no other request waits for them again."""
        if self._outage:
            raise StoreError(self._outage)
        try:
            return self._send_with_retries(url, body)
        except StoreError as error:
            self._outage = str(error)
            raise

    @stamina.retry(on=StoreError, attempts=3, timeout=None, wait_initial=0.5, wait_exp_base=4, wait_jitter=0.25)
    def _send_with_retries(self, url: str, body: dict[str, Any]) -> httpx.Response:
        headers = {"authorization": f"Bearer {self._token}"} if self._token else {}
        try:
            with new_client("SANITY_API_URL", url, os.environ) as client:
                request = client.build_request("POST", url, json=body, headers=headers, timeout=_TIMEOUT_SECONDS)
                with contextlib.closing(send(client, request)) as response:
                    response.read()
        except InputError as error:
            raise StoreError(str(error)) from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            raise StoreError(self._shown(f"no answer ({type(error).__name__}: {error})")) from None
        if response.status_code == 429 or response.status_code >= 500:
            raise StoreError(self._describe(response))
        return response

    def _describe(self, response: httpx.Response) -> str:
        hint = ". Check SANITY_AUTH_TOKEN" if response.status_code in (401, 403) else ""
        return f"HTTP {response.status_code}: {self._shown(_explanation(response))}{hint}"

    def _shown(self, text: str) -> str:
        hidden = text.replace(self._token, "[redacted:SANITY_AUTH_TOKEN]") if self._token else text
        return " ".join(hidden.split())[:300]


def _explanation(response: httpx.Response) -> str:
    try:
        body = parse_json(response.content)
    except ValueError:
        body = None
    match body:
        case {"error": {"description": str(text)}} | {"message": str(text)}:
            return text
    return response.reason_phrase
