"""A Sanity dataset as a baseline store."""

import os
import re
from pathlib import Path

import msgspec

from skillprobe_sanity import documents
from skillprobe_sanity.options import SanityOptions
from skillprobe_schema import BaselineStore, InputError, Settings, SkillResult, StoreError, Subject

_NEWEST = """*[
  _type == $type && skill == $skill && provider == $provider && model == $model
  && (!defined($branch) || branch == $branch) && count(results) > 0
] | order(timestamp desc) [0...$limit] """


class SanityStore(BaselineStore):
    name = "sanity"

    def open(self, root: Path, settings: Settings) -> None:
        from skillprobe_sanity.client import Client

        options = SanityOptions.of(settings)
        project, dataset = options.sanity_project_id, options.sanity_dataset
        if not project:
            raise InputError("--baseline sanity needs --sanity-project-id")
        # The project becomes part of the host to which the token is sent.
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9-]{0,62}", project):
            raise InputError(f"`{project}` is not a Sanity project id, which has only letters, digits and dashes")
        if not re.fullmatch(r"[a-z0-9_-]{1,64}", dataset):
            raise InputError(f"`{dataset}` is not a Sanity dataset's name: up to 64 of a-z, 0-9, _ and -")
        token = os.environ.get("SANITY_AUTH_TOKEN", "").strip()
        if not re.fullmatch(r"[!-~]*", token):
            raise InputError("SANITY_AUTH_TOKEN holds a space or a character that no token has")
        self._has_token = bool(token)
        self._client = Client(os.environ.get("SANITY_API_URL") or f"https://{project}.api.sanity.io", dataset, token)

    def newest(self, subject: Subject, branch: str | None, limit: int) -> list[SkillResult]:
        parameters = {"type": documents.TYPE, **documents.identity(subject), "branch": branch, "limit": limit}
        try:
            found = msgspec.convert(
                self._client.query(_NEWEST + documents.PROJECTION, parameters), list[documents.Stored]
            )
        except msgspec.ValidationError as error:
            raise StoreError(f"a {documents.TYPE} document has another shape: {error}") from None
        if any((item.schema_version or 0) > documents.VERSION for item in found):
            raise StoreError("the dataset was written by a newer skillprobe. Upgrade to use it")
        if not found and not self._has_token:
            raise StoreError("SANITY_AUTH_TOKEN is not set, and without it a private dataset looks empty")
        return [item.result(subject) for item in found]

    def save(self, result: SkillResult) -> None:
        if not self._has_token:
            raise StoreError("SANITY_AUTH_TOKEN is not set")
        self._client.create_once(documents.document(result))
