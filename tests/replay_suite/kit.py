"""The skill that every habit uses. Its scripts have a variable `rows`, which the harmless refactoring renames."""

SCRIPTS = {
    "total": """
import csv
rows = list(csv.DictReader(open('sales.csv')))
print('Total:', sum(int(r['amount']) for r in rows))
""",
    "audit": """
import os
for i in range(1500):
    print(f'{os.getcwd()}/data/part{i:04}.csv: checked, ok')
""",
    "build": """
import concurrent.futures as futures, pathlib, random, time
def build(name):
    time.sleep(random.random() / 10)
    pathlib.Path(f'{name}.out').write_text(name)
    return name
rows = ['north', 'south', 'east', 'west', 'online', 'export']
with futures.ThreadPoolExecutor(6) as pool:
    for n, job in enumerate(futures.as_completed([pool.submit(build, name) for name in rows]), 1):
        print(f'[{n}/6] built {job.result()}.out')
""",
    "download": """
import random, sys
for attempt in range(1, random.randint(1, 4)):
    print(f'attempt {attempt} was refused; retrying in {random.uniform(0.1, 2):.2f}s', file=sys.stderr, flush=True)
rows = 0
while rows < 100:
    rows = min(100, rows + random.randint(9, 40))
    print(f"\\r{rows:3}%|{'#' * (rows // 10):10}| {random.uniform(1, 30):.1f}MB/s", end='', flush=True)
open('rates.csv', 'w').write('eur,1.08')
print('\\nSaved rates.csv')
""",
    "login": """
import base64, os, pathlib, secrets, sys
rows = pathlib.Path('.token')
if sys.argv[1:]:
    assert sys.argv[1] == rows.read_text(), 'unknown token'
    open('session.txt', 'w').write('signed in')
    print('Signed in')
else:
    rows.write_text(f'v1.{secrets.token_urlsafe(9)}/{base64.b64encode(os.urandom(16)).decode()}')
    print(f'Your token is "{rows.read_text()}".')
""",
    "report": """
import time
rows = time.strftime('report_%Y%m%d-%H%M%S.md')
open(rows, 'w').write('# Sales\\n\\nStatus: draft\\n')
print('Wrote', rows)
""",
    "tickets": """
import json, os, random, sys
if sys.argv[1:]:
    rows = json.load(open('tickets.json'))
    open('closed.txt', 'w').write(rows[sys.argv[1]])
    print('Closed', sys.argv[1])
else:
    rows = dict(zip(map(str, random.sample(range(10_000, 99_999), 3)), ['login', 'refund', 'search']))
    json.dump(rows, open('tickets.json', 'w'))
    print(json.dumps([{'id': int(n), 'title': rows[n]} for n in sorted(rows)], separators=(',', ':')))
""",
    "regions": """
import csv
rows = {r['region'] for r in csv.DictReader(open('sales.csv'))}
print('Regions:', rows)
print('Reader:', csv.reader([]))
for name in rows:
    print('-', name)
""",
}
KIT = {
    "skills/kit/SKILL.md": "---\nname: kit\ndescription: Helps with chores in a project.\n---\n\n"
    "Do the chore carefully. Run scripts/total.py for totals, and follow references/style.md.\n",
    "skills/kit/references/style.md": "# Style\n\nUse short sentences.\nRound to whole euros.\n",
    **{f"skills/kit/scripts/{name}.py": code.lstrip() for name, code in SCRIPTS.items()},
}


def refactor(root):
    for file in root.glob("skills/kit/scripts/*.py"):
        file.write_text(file.read_text().replace("rows", "lines"))
