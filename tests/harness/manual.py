"""Reads the project's Markdown, which uses only fenced code, inline links and # headings."""

import re
from dataclasses import dataclass
from pathlib import Path

from harness.servers import ROOT

FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
CODE_SPAN = re.compile(r"(`+)(.+?)\1", re.DOTALL)


@dataclass(frozen=True)
class Page:
    path: Path

    def __str__(self) -> str:
        return str(self.path.relative_to(ROOT))

    @property
    def text(self) -> str:
        return self.path.read_text()

    @property
    def prose(self) -> str:
        return FENCE.sub("", self.text)

    def blocks(self, language: str) -> list[str]:
        return [body for kind, body in FENCE.findall(self.text) if kind == language]

    def commands(self) -> list[str]:
        """The lines of its shell blocks, without their comments."""
        lines = "".join(self.blocks("sh")).replace("\\\n", "").splitlines()
        return [command for line in lines if (command := re.sub(r"(^|\s+)# .*", "", line))]

    def links(self) -> list[str]:
        return re.findall(r"\]\(([^)]+)\)", CODE_SPAN.sub("", self.prose))

    def code_spans(self) -> list[str]:
        return [code for _, code in CODE_SPAN.findall(self.prose)]

    def anchors(self) -> list[str]:
        """As GitHub and GitLab derive them."""
        headings = re.findall(r"^#+ (.*)", self.prose, re.MULTILINE)
        return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


README = Page(ROOT / "README.md")
PAGES = [
    Page(path)
    for pattern in ("*.md", "docs/**/*.md", "tests/data/**/*.md")
    for path in sorted(ROOT.glob(pattern))
]
