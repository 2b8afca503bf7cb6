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
    """Format a default value for a Markdown table."""
    if value in (None, [], {}) or isinstance(value, BaseModel):
        return ""
    return "`" + json.dumps(value).replace('"', "").replace(".0,", ",").replace(".0]", "]") + "`"


def _table(section: str) -> str:
    """Return the Markdown table of a section's keys, or of the methods."""
    if section == "METHODS":
        rows = ["| Id | Method | Settings |", "|---|---|---|"]
        for name, method in METHODS.items():
            rows.append(f"| `{name}` | {method.title} | {', '.join(method.options)} |")
        return "\n".join(rows)
    rows = ["| Key | Default | Meaning |", "|---|---|---|"]
    for name, field in getattr(schema, section).model_fields.items():
        if not field.is_required():
            default = _default(field.default)
        elif (section, name) == ("MethodEntry", "name"):
            # A validator fills it in from the method's id.
            default = ""
        else:
            default = "required"
        rows.append(
            f"| `{field.alias or name}` | {default} | {' '.join(field.description.split())} |"
        )
    return "\n".join(rows)


def generated_files(root: Path) -> dict[Path, str]:
    """Return the up-to-date content of each generated file, by path."""
    page = root / "docs" / "configuration.md"
    filled = re.sub(
        r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)",
        lambda match: f"{match[1]}{_table(match[2])}\n{match[3]}",
        page.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
    json_schema = schema.Config.model_json_schema()
    # A validator fills these in, from a method's id or from `defaults`.
    for section in ("MethodEntry", "DatasetEntry"):
        del json_schema["$defs"][section]["required"]
    text = json.dumps(json_schema, indent=1, ensure_ascii=False) + "\n"
    return {page: filled, root / "workflow" / "config.schema.json": text}


if __name__ == "__main__":
    for path, content in generated_files(Path.cwd()).items():
        path.write_text(content, encoding="utf-8")
