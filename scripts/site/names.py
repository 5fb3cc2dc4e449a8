"""Reads the public names of the C++, C and Python interfaces, with their comments.

Run alone, it lists those that have no comment, and fails if there are any.
"""

import ast
import re
import subprocess
import sys
import tempfile
import xml.etree.ElementTree as ET
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HEADERS = ROOT / "include/kiln"
C_HEADERS = HEADERS / "compat/oneapi/dnnl"

DOXYFILE = """
INPUT = "{headers}" "{c_headers}"
EXCLUDE_SYMBOLS = oneapi oneapi::dnnl
WARN_LOGFILE = "{output}/warnings"
OUTPUT_DIRECTORY = "{output}"
GENERATE_XML = YES
GENERATE_HTML = NO
GENERATE_LATEX = NO
XML_PROGRAMLISTING = NO
EXTRACT_ALL = YES
EXTRACT_STATIC = YES
MACRO_EXPANSION = YES
EXPAND_ONLY_PREDEF = YES
PREDEFINED = KILN_API= KILN_DETAIL_INT= "KILN_C(result,name)=result name"
QUIET = YES
WARNINGS = NO
"""


@dataclass
class Name:
    """A public name. `scope` is the class that it is a member of, or that it is."""

    name: str
    file: Path
    line: int
    declaration: str
    comment: str  # Markdown
    scope: str = ""
    values: dict[str, str] = field(default_factory=dict)  # an enumeration's, with their comments


def comment_above(lines: list[str], line: int) -> str:
    """The /// lines above the declaration whose name is on `line`, or the ///< after it."""
    if "///<" in lines[line - 1]:
        return lines[line - 1].split("///<")[1].strip()
    end = line - 1
    # A declaration may start before its name, and a run of macros shares one comment.
    before_name = r"\s*(template <|#define |\[\[)|[^/#]*[^;{}:\s]$"
    while end > 0 and re.match(before_name, lines[end - 1]):
        end -= 1
    start = end
    while start > 0 and lines[start - 1].lstrip().startswith("///"):
        start -= 1
    comment = "\n".join(text.lstrip()[4:] for text in lines[start:end])
    return re.sub(r"@p (\w+)", r"`\1`", comment)


def text_of(element: ET.Element, tag: str) -> str:
    child = element.find(tag)
    return "" if child is None else "".join(child.itertext()).strip()


def declaration_of(element: ET.Element) -> str:
    kind, name = element.get("kind"), text_of(element, "name")
    parameters = element.findall("templateparamlist/param")
    listed = ", ".join(f"{text_of(p, 'type')} {text_of(p, 'declname')}".strip() for p in parameters)
    template = f"template <{listed}>\n" if parameters else ""
    if element.tag == "compounddef":
        bases = ", ".join(base.text or "" for base in element.findall("basecompoundref"))
        own = text_of(element, "compoundname").split("::")[-1]
        return f"{template}{kind} {own}{' : ' * bool(bases)}{bases};"
    if kind == "define":
        arguments = ", ".join(text_of(p, "defname") for p in element.findall("param"))
        return (
            f"#define {name}{f'({arguments})' * bool(arguments)} {text_of(element, 'initializer')}"
        )
    if kind == "enum":
        return f"enum {'class ' * (element.get('strong') == 'yes')}{name};"
    if kind == "typedef":
        definition = text_of(element, "definition")
        if definition.startswith("using"):
            return f"{template}using {name} = {text_of(element, 'type')};"
        return f"{definition}{text_of(element, 'argsstring') * ('[' not in definition)};"
    words = [word for word in ("static", "explicit") if element.get(word) == "yes"]
    words += [text_of(element, "type"), name + text_of(element, "argsstring")]
    return template + " ".join(filter(None, [*words, text_of(element, "initializer")])) + ";"


def name_of(element: ET.Element, name: str, scope: str) -> Name:
    def place(of: ET.Element) -> tuple[Path, int]:
        location = of.find("location")
        assert location is not None
        return ROOT / location.attrib["file"], int(location.attrib["line"])

    file, line = place(element)
    lines = file.read_text(encoding="utf-8").splitlines()
    if element.tag == "compounddef":
        while not re.search(r"\b(struct|class)\b", lines[line - 1]):
            line -= 1
    values = {
        text_of(value, "name"): " ".join(
            " ".join(text_of(p, ".") for p in value.iterfind("*/para")).split()
        )
        for value in element.findall("enumvalue")
        if not text_of(value, "name").startswith("KILN_DETAIL")
    }
    comment = comment_above(lines, line)
    return Name(name, file, line, declaration_of(element), comment, scope, values)


def names_in(compound: ET.Element) -> Iterator[Name]:
    owner = text_of(compound, "compoundname")
    is_class = compound.get("kind") in ("struct", "class")
    if "::impl" in owner or compound.get("prot") == "private":
        return
    if is_class:
        yield name_of(compound, owner, owner)
    for member in compound.iterfind("sectiondef/memberdef"):
        name, kind = text_of(member, "name"), member.get("kind")
        is_internal = (
            member.get("prot") == "private"
            or kind == "friend"
            or name.startswith(("KILN_DETAIL", "detail::"))
            or name == "KILN_C"
            # Public aliases name the enumerations of namespace detail.
            or ("::detail" in owner and kind != "enum")
            # typedef enum x {...} x
            or re.fullmatch(
                rf"typedef (enum|struct) {re.escape(name)} \S+", text_of(member, "definition")
            )
        )
        if not is_internal:
            yield name_of(member, name, owner if is_class else "")


def is_inherited(name: Name) -> bool:
    """Whether it is `using base::name`, whose comment is the base's."""
    line = name.file.read_text(encoding="utf-8").splitlines()[name.line - 1]
    return re.match(r"\s*using \w+::\w+;", line) is not None


def header_names() -> list[Name]:
    """Doxygen finds the declarations. It reads the C headers as C sees them."""
    with tempfile.TemporaryDirectory() as output:
        settings = DOXYFILE.format(headers=HEADERS, c_headers=C_HEADERS, output=output)
        subprocess.run(["doxygen", "-"], input=settings, text=True, check=True, cwd=ROOT)
        compounds = [
            compound
            for path in sorted(Path(output).glob("xml/*.xml"))
            for compound in ET.parse(path).iterfind("compounddef")
        ]
    found = {(n.file, n.line, n.name): n for compound in compounds for n in names_in(compound)}
    return [found[key] for key in sorted(found) if not is_inherited(found[key])]


def python_names_in(body: list[ast.stmt], file: Path, scope: str) -> Iterator[Name]:
    for node in body:
        if not isinstance(node, ast.FunctionDef | ast.ClassDef) or node.name.startswith("_"):
            continue
        comment = ast.get_docstring(node) or ""
        if isinstance(node, ast.ClassDef):
            yield Name(node.name, file, node.lineno, f"class {node.name}", comment, node.name)
            yield from python_names_in(node.body, file, node.name)
        else:
            result = f" -> {ast.unparse(node.returns)}" if node.returns else ""
            declaration = f"def {node.name}({ast.unparse(node.args)}){result}"
            yield Name(node.name, file, node.lineno, declaration, comment, scope)


def python_names() -> Iterator[Name]:
    """What each package's __init__.py defines, or imports from its own modules."""
    for file in sorted(
        [*ROOT.glob("python/*/__init__.py"), *ROOT.glob("integrations/*/*/__init__.py")]
    ):
        body = ast.parse(file.read_text(encoding="utf-8")).body
        yield from python_names_in(body, file, "")
        for node in body:
            if isinstance(node, ast.ImportFrom) and node.module:
                wanted = {alias.name for alias in node.names}
                for source in file.parent.glob(node.module.split(".")[-1] + ".py"):
                    parsed = ast.parse(source.read_text(encoding="utf-8")).body
                    chosen = [one for one in parsed if getattr(one, "name", "") in wanted]
                    yield from python_names_in(chosen, file, "")


def public_names() -> list[Name]:
    return [*header_names(), *python_names()]


def main() -> int:
    names = public_names()
    bare = [name for name in names if not name.comment]
    for name in bare:
        print(
            f"{name.file.relative_to(ROOT)}:{name.line}: {name.name} is public, but has no comment"
        )
    if not bare:
        print(f"{len(names)} public names have comments")
    return int(bool(bare) or not names)


if __name__ == "__main__":
    sys.exit(main())
