"""Users' text stays text: each function makes it safe for one kind of markup."""

import html
import re

_JOINER = "\u2060"
_CUT_WORD = re.compile(r"[,& ]* \S{0,12}$")


def md(text: object) -> str:
    """For Markdown, on one line. Streamlit finds emoji, arrows and links after unescaping, so those are broken up."""
    line = " ".join(str(text).split())
    line = re.sub(r"(:(?=\S)|-(?=[->])|<(?=[-=])|[>~](?==)|(?<=www)\.|@)", rf"\1{_JOINER}", line)
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", line)


def tag(text: object) -> str:
    """For HTML."""
    return html.escape(str(text))


def plot(text: object, length: int = 60) -> str:
    """For Plotly, which knows a few tags and entities. Streamlit would take "#000012" for one of its colours."""
    return html.escape(short(text, length), quote=False).replace("#", "&#35;")


def short(text: object, length: int) -> str:
    line = " ".join(str(text)[: 4 * length].split())
    return line if len(line) <= length else f"{_CUT_WORD.sub('', line[:length])[: length - 1]}…"
