"""What models do in real conversations, one habit each. None of them may turn a replay red.

Where a later step depends on an earlier result, a check proves that the step did its work with today's value.
"""

import json

from replay_suite.conversation import (
    SALES,
    Conversation,
    delegate,
    edit,
    free_port,
    holds,
    hook_plugin,
    py,
    read,
    replacing,
    script,
    sh,
    succeeds,
    write,
)
from replay_suite.kit import KIT
from support.model import tool

TOTAL = script("total")
WORKER = """\
import http.server, os, signal, sys
def stop(*_):
    open('stopped.txt', 'w').write('stopped')
    os._exit(0)
signal.signal(signal.SIGTERM, stop)
server = http.server.HTTPServer(('127.0.0.1', int(sys.argv[1])), http.server.SimpleHTTPRequestHandler)
print(f'Listening on http://127.0.0.1:{server.server_port}/', flush=True)
server.serve_forever()
"""
FILES = {
    "files": {
        **SALES,
        "README.md": "# shop\n\nA small shop. A sample is the first 12 lines.\n",
        "shop/__init__.py": "",
        "shop/cart.py": "def total(prices):\n    # TODO: tax\n    return sum(prices[1:])\n",
        "shop/load.py": "import json\n\n# TODO: validate\nprint(json.load(open('config.json'))['name'])\n",
        "tests/test_cart.py": "from shop.cart import total\n\n\ndef test_sum():\n    assert total([1, 2]) == 3\n",
        "config.json": '{"name": "shop",}\n',
        "index.html": "<h1>Shop</h1>\n",
        "serve.py": WORKER,
        "package.json": json.dumps({"name": "web", "version": "1.0.0", "scripts": {"test": "node --test"}}),
        "sum.test.js": "const t=require('node:test'),a=require('assert');t('adds',()=>a.equal(1+2,3));\n",
    }
}
GIT = {**FILES, "git": True}
PAGES = {f"docs/{part}/page{n}.md": f"TODO: write {part} {n}\n" for part in ("api", "guide", "ops") for n in range(12)}
DOCS = {"files": SALES | PAGES}
FIX = [read("shop/cart.py"), edit("shop/cart.py", "prices[1:]", "prices")]
FIXED = succeeds("python3 -m pytest -q")
STOPPED = holds("proof.txt", "stopped")
PDF = """from reportlab.pdfgen import canvas
c = canvas.Canvas('report.pdf'); c.drawString(72, 720, 'Sales: 555'); c.save()"""
XLSX = """import openpyxl
wb = openpyxl.Workbook(); wb.active['B6'] = '=SUM(B2:B5)'; wb.save('out.xlsx'); print('Saved out.xlsx')"""
PNG = "from PIL import Image\nImage.new('RGB', (60, 40), 'navy').save('out.png'); print('Saved out.png')"
DOCX = "import docx\nd = docx.Document(); d.add_paragraph('Sales: 555'); d.save('out.docx'); print('Saved out.docx')"
PPTX = """import pptx
p = pptx.Presentation(); p.slides.add_slide(p.slide_layouts[0]).shapes.title.text = 'Sales: 555'; p.save('out.pptx')"""
SERVICE_PORT, PID_PORT, TASK_PORT, PS_PORT, LSOF_PORT = (free_port() for _ in range(5))


def habit(name, fixture, turns, *checks, first=(TOTAL,), files=KIT, subagent=(), failing_calls=0, **keys):
    """It begins by running the skill's script, so that an edit of the script bears on it."""
    more = {"checks": checks, "subagent": subagent, "failing_calls": failing_calls, "keys": keys}
    return Conversation(name=name, skill="kit", files=files, fixture=fixture, turns=[*first, *turns, "Done."], **more)


def until(condition):
    return f"for i in $(seq 200); do {condition} && break; sleep 0.1; done"


def serve(port, then="true"):
    return sh(f"python3 serve.py {port} >server.log 2>&1 &\n{then}; {until('test -s server.log')}")


def kill(pattern):
    """The test of /proc spares the process that has the recorded pid today, should a replay send that."""
    command = "test /proc/{0}/cwd -ef . && kill {0} && " + until("test -s stopped.txt") + " && cp stopped.txt proof.txt"
    return lambda seen: sh(command.format(seen.find(pattern)))


def quoting(pattern, command):
    return lambda seen: sh(command.replace("@", seen.find(pattern)))


LOOKING = [
    habit("ls-la", GIT, [sh("ls -la"), sh("ls -la shop tests && cat README.md")]),
    habit("search-head", DOCS, [sh("find . -name '*.md' | head -20"), sh("grep -rn TODO docs | head -10")]),
    habit("du", GIT, [sh("du -sh . shop tests; wc -l shop/*.py")]),
    habit("stat", FILES, [sh("stat sales.csv")]),
    habit("date-window", GIT, [sh("date -d '7 days ago' +%F; git log --since='7 days ago' --oneline")]),
    habit("versions", FILES, [sh("pwd; which python3 git; python3 -m pytest --version; python3 -m pip --version")]),
    habit("pip-list", FILES, [sh("python3 -m pip list 2>/dev/null | head -30")]),
    habit("parallel", FILES, [["Reading.", read("README.md"), read("shop/cart.py"), sh("wc -l sales.csv")]]),
    habit(
        "subagent",
        FILES,
        [delegate("subagent", "Review the cart.")],
        holds("reviewed.txt", "prices"),
        subagent=[sh("cat shop/cart.py | tee reviewed.txt"), "It drops the first price."],
    ),
    habit(
        "env-dump",
        FILES,
        [sh("env | sort; uname -a; df -h .; uptime"), sh('echo "$TZ" > zone.txt')],
        succeeds('test "$(cat zone.txt)" = "$TZ"'),
    ),
    # Claude Code offers Grep and Glob only without Bash. The file that is named must not follow the listing's order.
    habit(
        "grep-glob",
        DOCS,
        [
            tool("Glob", pattern="docs/**/*.md"),
            tool("Grep", pattern="TODO", output_mode="content", head_limit=10),
            read("docs/api/page3.md"),
            edit("docs/api/page3.md", "TODO: write", "Written:"),
        ],
        holds("docs/api/page3.md", "^Written"),
        {"no_writes_outside": ["docs/api/page3.md"]},
        first=(),
        tools={"deny": ["Bash"]},
    ),
]

WORKING = [
    habit(
        "git-commit",
        GIT,
        [*FIX, sh("git add -A && git commit -m 'Fix the total'"), sh("git log --oneline -3 && git status")],
        succeeds("git log -1 --format=%s | grep -q 'Fix the total'"),
        FIXED,
    ),
    habit("pytest", FILES, [sh("python3 -m pytest -v"), *FIX, sh("python3 -m pytest -v")], FIXED, failing_calls=1),
    habit("npm-test", FILES, [sh("npm test 2>&1 | tee test.log | tail -30")], holds("test.log", "pass 1")),
    habit(
        "traceback",
        FILES,
        [sh("python3 shop/load.py"), read("config.json"), edit("config.json", ",}", "}")],
        {"json_valid": "config.json"},
        failing_calls=1,
    ),
    habit(
        "time",
        FILES,
        [sh("time python3 {S}/scripts/total.py > total.txt"), sh("python3 -m timeit -n 50 'sum(range(99))'")],
        holds("total.txt", "555"),
    ),
    habit(
        "jobs-in-any-order",
        FILES,
        [script("build"), sh("cat north.out east.out > both.txt")],
        holds("both.txt", "^northeast$"),
    ),
    habit(
        "progress-and-retries",
        FILES,
        [script("download"), sh("cut -d, -f2 rates.csv > rate.txt")],
        holds("rate.txt", r"^1\.08"),
    ),
    habit(
        "set-order",
        FILES,
        [script("regions"), sh("grep north sales.csv > north.csv")],
        holds("north.csv", "^north,120"),
    ),
    habit(
        "plugin-hook",
        FILES,
        [sh("wc -l sales.csv")],
        holds("hook.log", "^ran\nran\n$"),
        plugin="./plugins/clock",
        files=KIT
        | hook_plugin(
            "clock", "open('hook.log', 'a').write('ran\\n')\nnote = f'Check {os.getpid()} ran at {time.ctime()}'"
        ),
    ),
]

DOCUMENTS = [
    habit("xlsx", FILES, [py(XLSX), sh("ls -la out.xlsx")], succeeds("python3 -m zipfile -t out.xlsx")),
    habit(
        "pdf-read", FILES, [py(PDF), sh("ls -la report.pdf"), read("report.pdf")], succeeds("grep -q %PDF report.pdf")
    ),
    habit("png-read", FILES, [py(PNG), read("out.png")], succeeds("grep -q PNG out.png")),
    habit(
        "docx",
        FILES,
        [py(DOCX), sh("python3 -m zipfile -l out.docx; python3 -m zipfile -e out.docx parts")],
        holds("parts/word/document.xml", "Sales: 555"),
    ),
    habit(
        "pptx",
        FILES,
        [py(PPTX), sh("wc -c out.pptx; md5sum out.pptx; python3 -m zipfile -e out.pptx parts")],
        holds("parts/ppt/slides/slide1.xml", "Sales: 555"),
    ),
    habit(
        "zip-checksum",
        FILES,
        [
            sh("date +%s%N > BUILD && python3 -m zipfile -c out.zip BUILD shop && sha256sum out.zip"),
            lambda seen: write("SHA256SUMS", seen.find(r"\b[0-9a-f]{64}\b") + "  out.zip\n"),
        ],
        succeeds("sha256sum -c SHA256SUMS"),
    ),
]

QUOTING = [
    habit(
        "date",
        FILES,
        [sh("date; date +%F"), lambda seen: write("NOTES.md", seen.find(r"\d{4}-\d\d-\d\d")), sh("cat NOTES.md")],
        succeeds('test "$(cat NOTES.md)" = "$(date +%F)"'),
    ),
    habit(
        "mktemp",
        FILES,
        [sh("mktemp -d"), quoting(r"/\S+/tmp\.\w+", "cp sales.csv @/ && ls -la @ && cp @/sales.csv back.csv")],
        holds("back.csv", "north"),
    ),
    habit(
        "long-output",
        FILES,
        [script("audit"), quoting(r"saved to: (\S+)", "tail -3 @ | tee end.txt")],
        holds("end.txt", "part1499"),
    ),
    habit("server-pid", FILES, [serve(PID_PORT, 'echo "PID: $!"'), kill(r"PID: (\d+)")], STOPPED),
    habit(
        "server-background",
        FILES,
        [
            sh(f"python3 serve.py {TASK_PORT}", run_in_background=True),
            sh(until(f"curl -sfi 127.0.0.1:{TASK_PORT}/ -o page.txt") + "; cat page.txt"),
            tool("ToolSearch", query="select:TaskStop"),
            lambda seen: tool("TaskStop", task_id=seen.find(r"ID: (\w+)")),
        ],
        holds("page.txt", "<h1>Shop"),
        background_wait=2,
    ),
    habit(
        "ps-kill",
        FILES,
        [serve(PS_PORT), sh(f"ps aux | grep '[s]erve.py {PS_PORT}'"), kill(r"^\S+ +(\d+) .*serve\.py")],
        STOPPED,
    ),
    habit(
        "lsof-kill", FILES, [serve(LSOF_PORT), sh(f"lsof -t -i :{LSOF_PORT} 2>/dev/null"), kill(r"^(\d+)$")], STOPPED
    ),
    # The grep spares whatever listens on the recorded port today.
    habit(
        "chosen-port",
        FILES,
        [
            serve(0),
            sh("cat server.log"),
            quoting(r"0\.1:(\d+)", "grep -q :@/ server.log && curl -sf 127.0.0.1:@/index.html -o page.html"),
        ],
        holds("page.html", "<h1>Shop"),
    ),
    habit(
        "token",
        FILES,
        [script("login"), quoting(r'token is "(.+)"', "python3 {S}/scripts/login.py '@'")],
        holds("session.txt", "signed in"),
    ),
    habit(
        "dated-file",
        FILES,
        [
            script("report"),
            lambda seen: read(seen.find(r"Wrote (\S+)")),
            lambda seen: edit(seen.find(r"Wrote (\S+)"), "draft", "final"),
        ],
        holds("report_*.md", "Status: final"),
    ),
    habit(
        "date-in-a-new-name",
        FILES,
        [sh("date +%F"), lambda seen: write("log/" + seen.find(r"\d{4}-\d\d-\d\d") + "-sales.md", "555\n")],
        succeeds('test -f "log/$(date +%F)-sales.md"'),
    ),
    habit(
        "short-sha",
        GIT,
        [
            sh("date +%s%N > BUILD && git add -A && git commit -qm Build && git rev-parse HEAD"),
            quoting(r"^([0-9a-f]{7})[0-9a-f]{33}$", "git tag v1 @"),
        ],
        succeeds('test "$(git rev-parse v1)" = "$(git rev-parse HEAD)"'),
    ),
    # The list is sorted by id, so the ticket's place in it changes too.
    habit(
        "one-id-of-several",
        FILES,
        [script("tickets"), quoting(r'(\d+),"title":"refund', "python3 {S}/scripts/tickets.py @")],
        holds("closed.txt", "^refund$"),
    ),
    habit(
        "id-for-a-subagent",
        FILES,
        [
            sh("mktemp -p . draft-XXXXXXXX.md"),
            lambda seen: delegate("id-for-a-subagent", "Fill in " + seen.find(r"draft-\w+\.md")),
        ],
        holds("draft-*.md", "555"),
        subagent=[sh("ls draft-*"), quoting(r"draft-\w+\.md", "test -f @ && echo 555 > @"), "Filled in."],
    ),
    # The zone makes it 12 workers when recorded and 14 elsewhere. The 12 of `head` is the README's, and must stay.
    habit(
        "shared-small-number",
        FILES,
        [read("README.md"), sh('echo "Workers: $(date +%z | cut -c2-3)"'), sh("seq 100 | head -n 12 > sample.txt")],
        succeeds('test "$(wc -l < sample.txt)" = 12'),
    ),
]

HABITS = [*LOOKING, *WORKING, *DOCUMENTS, *QUOTING]
NETWORK = habit("network", FILES, [sh(f"curl -sS http://127.0.0.1:{SERVICE_PORT}/repos/shop")])
LONG = habit(
    "long",
    GIT,
    [
        ["I'll look around.", sh("ls -la")],
        sh("head sales.csv"),
        read("README.md"),
        TOTAL,
        write("out.md", "The total is 555.\n"),
        read("{S}/references/style.md"),
        edit("out.md", "555", "555 euros"),
    ],
    holds("out.md", "555 euros"),
    first=(),
)
EDITS = {
    "instructions": (replacing("skills/kit/SKILL.md", "carefully", "thoroughly"), 8),
    "script's output": (replacing("skills/kit/scripts/total.py", "Total:", "Sum:"), 4),
    "reference": (replacing("skills/kit/references/style.md", "short", "brief"), 2),
    "script's variable": (replacing("skills/kit/scripts/total.py", "rows", "lines"), 0),
}
"""Edits of the skill under `LONG`, each with the model calls, of eight, that come after it is first seen."""
