"""Records Jinja2's answer to each template in jinja-answers.json: its text, or null where Jinja2 raises.

To add a case, add a line ["{{ your template }}"] to that file and run this script. It needs Jinja2 3.1.
"""
import copy
import json
from pathlib import Path

import jinja2

path = Path(__file__).with_name("jinja-answers.json")
corpus = json.loads(path.read_text(encoding="utf-8"))


def answer(source):
    try:
        return jinja2.Environment().from_string(source).render(copy.deepcopy(corpus["variables"]))
    except Exception:
        return None


def line(value):
    return json.dumps(value, ensure_ascii=False)


cases = ",\n".join(line([source, answer(source)]) for source, *_ in corpus["cases"])
path.write_text(f'{{"variables": {line(corpus["variables"])},\n"cases": [\n{cases}\n]}}\n', encoding="utf-8")
