"""Write the JSON schema and the key tables of docs/configuration.md from the Pydantic model.

Run `python -m cawnb.config.reference` in a checkout after changing the schema.
"""

import json
import re
from pathlib import Path

from pydantic import BaseModel

from cawnb.config import schema
from cawnb.learners.methods import METHODS


def _default(value: object) -> str:
    if value in (None, []) or isinstance(value, BaseModel):
        return ""
    return "`" + json.dumps(value).replace('"', "").replace(".0,", ",").replace(".0]", "]") + "`"


def _table(section: str) -> str:
    if section == "METHODS":
        rows = ["| Id | Method | Settings |", "|---|---|---|"]
        for name, method in METHODS.items():
            rows.append(f"| `{name}` | {method.title} | {', '.join(method.options)} |")
        return "\n".join(rows)
    rows = ["| Key | Default | Meaning |", "|---|---|---|"]
    for name, field in getattr(schema, section).model_fields.items():
        required = field.is_required() and (section, name) != ("MethodEntry", "name")
        default = "required" if required else "" if field.is_required() else _default(field.default)
        rows.append(
            f"| `{field.alias or name}` | {default} | {' '.join(field.description.split())} |"
        )
    return "\n".join(rows)


def generated_files(root: Path) -> dict[Path, str]:
    page = root / "docs" / "configuration.md"
    filled = re.sub(
        r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)",
        lambda match: f"{match[1]}{_table(match[2])}\n{match[3]}",
        page.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
    described = schema.Config.model_json_schema()
    del described["$defs"]["MethodEntry"]["required"]
    text = json.dumps(described, indent=1, ensure_ascii=False) + "\n"
    return {page: filled, root / "workflow" / "config.schema.json": text}


if __name__ == "__main__":
    for path, content in generated_files(Path.cwd()).items():
        path.write_text(content, encoding="utf-8")
