"""Writes the manual and the reference as one MkDocs project, into the folder that is given."""

import ast
import itertools
import json
import os
import re
import shutil
import sys
import textwrap
from pathlib import Path

from names import C_HEADERS, ROOT, Name, public_names

LANGUAGES = {".py": "python", ".c": "c", ".h": "c", ".cpp": "cpp", ".hpp": "cpp"}
WIDTH = 78  # of a declaration, in columns

# Anchors as GitHub makes them.
SLUGS = "!!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}"
SETTINGS = {
    "site_name": "kiln",
    "docs_dir": "pages",
    "use_directory_urls": False,  # so that the files open without a server
    "theme": {"name": "material", "font": False, "palette": {"primary": "deep orange"}},
    "markdown_extensions": [
        {"toc": {"slugify": "SLUGS"}},
        "tables",
        "pymdownx.highlight",
        "pymdownx.superfences",
    ],
    "validation": {"nav": {"omitted_files": "ignore"}},
}


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def escaped(comment: str) -> str:
    """Comments are Markdown, but for the * and < of formulas, and the lines set in by four."""
    parts = re.split(r"(`[^`]*`|^    .*$)", comment, flags=re.MULTILINE)
    parts[::2] = [part.replace("*", r"\*").replace("<", "&lt;") for part in parts[::2]]
    return "".join(parts)


def wrapped(declaration: str) -> str:
    """Spaces it as the headers do, and breaks long lines before a parameter."""
    declaration = re.sub(
        r"(?<!operator)(?<=[\w)])=", " = ", declaration.replace("< ", "<").replace(" >", ">")
    )
    lines = []
    for line in declaration.splitlines():
        unbreakable = re.sub(r"(?<!,) ", "\0", line)
        if len(line.split(",")[0]) >= WIDTH:
            unbreakable = unbreakable.replace("(", "( ", 1)
        lines += textwrap.wrap(
            unbreakable,
            WIDTH,
            subsequent_indent="    ",
            break_long_words=False,
            break_on_hyphens=False,
        )
    return "\n".join(lines).replace("\0", " ")


def introduction(file: Path) -> str:
    text = file.read_text(encoding="utf-8")
    if file.suffix == ".py":
        return ast.get_docstring(ast.parse(text)) or ""
    opening = itertools.takewhile(lambda line: line.startswith("//"), text.splitlines())
    return "\n".join(re.sub(r"^/+ ?(@file)?", "", line) for line in opening)


def values_of(name: Name) -> str:
    if not any(name.values.values()):
        return ", ".join(f"`{value}`" for value in name.values)
    rows = [
        f"| `{value}` | {escaped(says).replace('|', '&#124;')} |"
        for value, says in name.values.items()
    ]
    return "\n".join(["| Value | Meaning |", "|---|---|", *rows])


def reference_page(title: str, names: list[Name]) -> str:
    parts = [f"# {title}", escaped(introduction(names[0].file))]
    # A class stays in one piece, though another is nested in it.
    starts = {name.scope: name.line for name in reversed(names) if name.scope}
    ordered = sorted(names, key=lambda name: (starts.get(name.scope, name.line), name.line))
    heading = ""
    for _, run in itertools.groupby(
        ordered,
        key=lambda name: (name.scope, name.comment, name.declaration[0] == "#" or name.line),
    ):
        group = list(run)  # macros that share a comment, or one name
        first = group[0]
        wanted = (first.scope or first.name).removeprefix("kiln::")
        if wanted != heading:
            heading = wanted
            parts.append(f"## `{heading}`")
        code = "\n".join(wrapped(name.declaration) for name in group)
        parts += [
            f"```{LANGUAGES[first.file.suffix]}\n{code}\n```",
            escaped(first.comment),
            values_of(first),
        ]
    return "\n\n".join(filter(None, parts)) + "\n"


def write_reference(pages: Path) -> list[dict[str, list[dict[str, str]]]]:
    sections: dict[str, list[dict[str, str]]] = {"C++": [], "C": [], "Python": []}
    for file, names in itertools.groupby(public_names(), key=lambda name: name.file):
        section = "Python" if file.suffix == ".py" else "C" if file.parent == C_HEADERS else "C++"
        title = file.parent.name if section == "Python" else file.name
        page = f"reference/{title}.md"
        write(pages / page, reference_page(title, list(names)))
        sections[section].append({title: page})
    return [{f"{section} reference": entries} for section, entries in sections.items() if entries]


def copy_page(page: Path, pages: Path) -> None:
    """Copies a page of the manual. The source files that it links to become pages too."""

    def linked(match: re.Match[str]) -> str:
        target = (page.parent / match[1]).resolve()
        relative = target.relative_to(ROOT)
        if target.suffix == ".md":
            return match[0]
        if target.suffix in (".svg", ".png"):
            (pages / relative).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(target, pages / relative)
            return match[0]
        files = sorted(target.iterdir()) if target.is_dir() else []
        text = "\n".join(file.name for file in files) or target.read_text(encoding="utf-8")
        shown = Path("source", f"{relative}.md".lstrip("."))
        write(
            pages / shown, f"# {relative}\n\n````{LANGUAGES.get(target.suffix, '')}\n{text}\n````\n"
        )
        return f"]({os.path.relpath(ROOT / shown, page.parent)})"

    text = re.sub(r"\]\((?!https?:)([^)#]+)[^)]*\)", linked, page.read_text(encoding="utf-8"))
    write(pages / page.relative_to(ROOT), text)


def main(project: Path) -> None:
    pages = project / "pages"
    shutil.rmtree(pages, ignore_errors=True)
    readme = ROOT / "README.md"
    # In the order of the README's table.
    listed = re.findall(
        r"^\| \[[^]]*\]\((docs/[^)#]*\.md)\)", readme.read_text(encoding="utf-8"), re.MULTILINE
    )
    manual = list(
        dict.fromkeys([*listed, *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))])
    )
    for page in ["README.md", *manual, "CONTRIBUTING.md"]:
        copy_page(ROOT / page, pages)
    nav = [{"Home": "README.md"}, {"Manual": manual}, *write_reference(pages), "CONTRIBUTING.md"]
    settings = json.dumps({**SETTINGS, "nav": nav})  # JSON is YAML
    write(project / "mkdocs.yml", settings.replace('"SLUGS"', SLUGS))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
