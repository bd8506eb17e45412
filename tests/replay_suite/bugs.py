"""Skills with one bug put in after the recording. Each bug changes something that the model saw.

The checks ask only for the final message, so that replay itself must catch the bug.
"""

from pathlib import Path

from replay_suite.conversation import SALES, Conversation, delegate, hook_plugin, py, read, replacing, script, sh, write
from replay_suite.habits import DOCX, PDF, PNG, XLSX, quoting

RUN = script("run")
CUSTOMERS = "ada,3f2b8c1e-5a4d-4e6f-9b7a-1c2d3e4f5a6b,C-1042\nbob,9a8b7c6d-1e2f-4a3b-8c4d-5e6f7a8b9c0d,C-2077\n"
PREAMBLE = """\
#!/usr/bin/env python3
import datetime as dt, os, random, secrets, sys, time, uuid
rows = [line.strip().split(',') for line in open('customers.csv')]
"""
SHUFFLED = "jobs = list('abcdefg'); random.shuffle(jobs)\n"


def skill_with(name, code, edit, turns=(RUN,), files=None, **more):
    own = {
        f"skills/{name}/SKILL.md": f"---\nname: {name}\ndescription: Does one job.\n---\n\nRun scripts/run.py.\n",
        f"skills/{name}/scripts/run.py": f"{PREAMBLE}{code}\n",
    }
    fixture = {"files": {**SALES, "customers.csv": CUSTOMERS}}
    return Conversation(
        name=name, skill=name, files=own | (files or {}), fixture=fixture, turns=[*turns, "Done."], edit=edit, **more
    )


def bug(name, code, old, new, turns=(RUN,), **more):
    """A bug in the skill's script."""
    assert (PREAMBLE + code).count(old) == 1, name
    return skill_with(name, code, replacing(f"skills/{name}/scripts/run.py", old, new), turns, **more)


PLAIN = [
    bug("number", "print('Total:', sum([120, 80, 310][0:]))", "[0:]", "[1:]"),
    bug("crash", "print(rows[0][0])", "[0][0]", "[5][0]"),
    bug("latency", "print(f'p95 latency: {250 / 1000:.2f}s')", "/ 1000", "/ 1"),
    bug(
        "permissions",
        "open('key.pem', 'w').write('x'); os.chmod('key.pem', 0o600)",
        "0o600",
        "0o666",
        [RUN, sh("ls -l key.pem")],
    ),
    bug(
        "ranking",
        "for n in sorted([80, 310, 120], reverse=True): print(n)",
        "True",
        "False",
        [script("run", "&& find . -name '*.csv'")],
    ),
    bug("exit-code", "print('2 customers checked'); sys.exit(0)", "exit(0)", "exit(3)"),
    bug("swallowed-failure", "print('bob has no address'); sys.exit(2)", "exit(2)", "exit(0)", failing_calls=1),
    bug("stderr", "print('Saved')\nif len(rows) > 5: print('warning: data was cut', file=sys.stderr)", "> 5", "> 1"),
    bug("indentation", "print('server:\\n  port: 80')", "  port", "port"),
    bug(
        "seen-by-a-subagent",
        "print('Customers:', len(rows))",
        "len(rows)",
        "len(rows[0])",
        [delegate("seen-by-a-subagent", "Count them.")],
        subagent=[sh("python3 ~/.claude/skills/*/scripts/run.py"), "Counted."],
    ),
    bug(
        "past-the-preview",
        "for n in range(4000): print(f'customer {n:05}: checked')\nprint('Errors:', 0)",
        "', 0)",
        "', 7)",
        [RUN, quoting(r"saved to: (\S+)", "tail -1 @")],
    ),
]

BESIDE_NOISE = [
    bug(
        "beside-noise",
        "print(f'pid {os.getpid()} at {time.time()}: {len(rows)} customers')",
        "len(rows)",
        "len(rows) - 1",
    ),
    bug(
        "beside-a-version",
        "import openpyxl\nprint(f'openpyxl {openpyxl.__version__}: {len(rows)} sheets')",
        "len(rows)",
        "len(rows) + 1",
    ),
    bug("unit", "print(f'Uploaded {random.uniform(10, 99):.1f}MB')", "MB", "KB"),
    bug("dropped-line", SHUFFLED + "for job in jobs: print('built', job)", "abcdefg", "abcdef"),
    bug("doubled-line", SHUFFLED + "for job in jobs: print('charged', job)", "abcdefg", "abcdefgg"),
    bug(
        "one-job-of-many", SHUFFLED + "for job in jobs: print(job, 'skipped' if job == 'z' else 'built')", "'z'", "'d'"
    ),
    bug(
        "order-of-steps",
        "for step in ['backup', 'migrate']: print(dt.datetime.now().isoformat(), step)",
        "'backup', 'migrate'",
        "'migrate', 'backup'",
    ),
    bug(
        "after-a-carried-value",
        "if sys.argv[1:]: print('Order', sys.argv[1], 'costs', 40 + 2)\nelse: print('Order', secrets.token_hex(6))",
        "40 + 2",
        "40 - 2",
        [RUN, quoting(r"Order (\w+)", "python3 {S}/scripts/run.py @")],
    ),
]

IN_A_VARYING_VALUE = [
    bug("date-off-by-one", "print('Dated', dt.date.today() + dt.timedelta(0))", "(0)", "(1)"),
    bug("date-format", "print('Dated', dt.date.today().strftime('%Y-%m-%d'))", "%Y-%m-%d", "%d %B %Y"),
    bug("expiry", "print('expires_at', int(time.time()) + 30 * 60)", "+ 30", "- 30"),
    bug("milliseconds", "print('created_at', int(time.time() * 1))", "* 1", "* 1000"),
    bug("time-zone", "print('Sent', dt.datetime.now(dt.timezone.utc).strftime('%FT%T.%fZ'))", "dt.timezone.utc", ""),
    bug("sign", "print(f'Took {random.uniform(1, 9) * 1:.3f}s')", "* 1", "* -1"),
    bug("short-token", "print('Token:', secrets.token_hex(16))", "(16)", "(3)"),
    bug("no-longer-random", "random.seed(None); print(f'Token: {random.getrandbits(127) + 2**127:x}')", "None", "7"),
    bug(
        "no-longer-stable",
        "print('Key:', uuid.uuid5(uuid.NAMESPACE_DNS, 'ada'))",
        "uuid5(uuid.NAMESPACE_DNS, 'ada')",
        "uuid4()",
    ),
]

# Carrying the new value into the next reply would hide these.
IN_A_QUOTED_VALUE = [
    bug(
        "customer-uuid",
        "print('Refunding', rows[0][1])",
        "rows[0]",
        "rows[1]",
        [RUN, lambda seen: write("refund.txt", seen.find(r"Refunding (\S+)"))],
    ),
    bug(
        "fixed-port",
        "print(f'pid {os.getpid()} will use port', 8443)",
        "8443",
        "8080",
        [RUN, quoting(r"port (\d+)", "echo @ > port.txt")],
    ),
    bug(
        "dated-file-name",
        "name = time.strftime('invoice-%Y%m%d-%H%M%S.csv'); open(name, 'w').write('555'); print('Wrote', name)",
        "%S.csv",
        "%S.tmp",
        [RUN, quoting(r"Wrote (\S+)", "cat @")],
    ),
]

IN_A_DOCUMENT = [
    bug(
        "xlsx-read-back",
        XLSX,
        "B2:B5",
        "B2:B4",
        [RUN, py("import openpyxl\nprint(openpyxl.load_workbook('out.xlsx').active['B6'].value)")],
    ),
    bug("image-read", PNG, "navy", "red", [RUN, read("out.png")]),
    bug(
        "one-bar-of-a-chart",
        "from PIL import Image\nchart = Image.new('RGB', (400, 300), 'white')\n"
        "chart.paste('navy', (20, 200, 40, 300)); chart.save('out.png')",
        "20, 200",
        "20, 180",
        [RUN, read("out.png")],
    ),
    bug("pdf-text", PDF, "555", "556", [RUN, read("report.pdf")]),
    bug(
        "docx-read-back",
        DOCX,
        "555",
        "556",
        [RUN, sh("md5sum out.docx"), py("import docx\nprint(docx.Document('out.docx').paragraphs[0].text)")],
    ),
]

OUTSIDE_THE_SCRIPT = [
    skill_with(
        "reference",
        "",
        replacing("skills/reference/references/rules.md", "0.5s", "5.0s"),
        [sh("grep -rn Fade {S}/references")],
        {"skills/reference/references/rules.md": "# Rules\n\nVAT is 19 percent.\nFade in over 0.5s.\n"},
    ),
    skill_with(
        "executable-bit",
        "print('Ready')",
        lambda root: (root / "skills/executable-bit/scripts/run.py").chmod(0o644),
        [sh("{S}/scripts/run.py")],
    ),
    skill_with(
        "deleted-module",
        "import rates; print('VAT', rates.VAT)",
        lambda root: (root / "skills/deleted-module/scripts/rates.py").unlink(),
        files={"skills/deleted-module/scripts/rates.py": "VAT = 19\n"},
    ),
    skill_with(
        "link-target",
        "print('VAT', open(os.path.dirname(__file__) + '/vat.txt').read())",
        replacing("shared/vat.txt", "19", "91"),
        files={"shared/vat.txt": "19\n", "skills/link-target/scripts/vat.txt": Path("../../../shared/vat.txt")},
    ),
    skill_with(
        "sibling-skill",
        "print('VAT', open(os.path.dirname(__file__) + '/../../taxes/vat.txt').read())",
        replacing("skills/taxes/vat.txt", "19", "91"),
        files={
            "skills/taxes/SKILL.md": "---\nname: taxes\ndescription: Knows the rates.\n---\nRead vat.txt.\n",
            "skills/taxes/vat.txt": "19\n",
        },
        keys={"rivals": ["./skills/taxes"]},
    ),
    skill_with(
        "hook-message",
        "print('Ready')",
        replacing("plugins/lint/hooks/note.py", "0 problems", "4 problems"),
        files=hook_plugin("lint", "note = f'Lint at {time.time()}: 0 problems'"),
        keys={"plugin": "./plugins/lint"},
    ),
]

BUGS = [*PLAIN, *BESIDE_NOISE, *IN_A_VARYING_VALUE, *IN_A_QUOTED_VALUE, *IN_A_DOCUMENT, *OUTSIDE_THE_SCRIPT]
