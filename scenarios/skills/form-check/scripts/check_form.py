"""Submit a page's first form filled in, and then once with each required field left blank."""

import json
import sys
from html.parser import HTMLParser
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode, urljoin
from urllib.request import urlopen

SAMPLES = {"email": "test@example.com", "number": "1"}


class Form(HTMLParser):
    def __init__(self, page: str) -> None:
        super().__init__()
        self.forms: list[dict[str, str | None]] = []
        self.values: dict[str, str] = {}
        self.required: list[str] = []
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        if tag == "form":
            self.forms.append(given)
        elif tag in ("input", "textarea") and len(self.forms) == 1 and (name := given.get("name")):
            self.values[name] = given.get("value") or SAMPLES.get(given.get("type") or "", "Test")
            if "required" in given:
                self.required.append(name)

    def submit(self, page_url: str, values: dict[str, str]) -> int:
        url, data = urljoin(page_url, self.forms[0].get("action") or ""), urlencode(values)
        is_post = (self.forms[0].get("method") or "").lower() == "post"
        try:
            with urlopen(url if is_post else f"{url}?{data}", data.encode() if is_post else None, timeout=10) as reply:
                return int(reply.status)
        except HTTPError as error:
            return error.code


def main(url: str, report: str) -> None:
    with urlopen(url, timeout=10) as reply:
        form = Form(reply.read().decode())
    if not form.forms:
        sys.exit("the page has no form")
    filled = form.submit(url, form.values)
    blank = {name: form.submit(url, form.values | {name: ""}) for name in form.required}
    problems = [f"the filled form got {filled}"] if filled >= 400 else []
    problems += [f"a blank `{name}` got {status}" for name, status in blank.items() if not 400 <= status < 500]
    Path(report).write_text(json.dumps({"filled": filled, "blank": blank, "problems": problems}), encoding="utf-8")
    print("\n".join(problems) or "no problems")


if __name__ == "__main__":
    main(*sys.argv[1:])
