"""The report as a LaTeX document with booktabs tables."""

import re
import unicodedata
from collections.abc import Sequence

from annolect.text import one_line
from evaluation.model import Cell, Column, Figure, Report, Table
from evaluation.render.layout import continued, intervals_fit_inline, split_columns
from evaluation.statistics.estimate import Estimate
from evaluation.wording import EXAMPLES, example_text, footnote, interval, main_text, runs_by_kind, style_of, trust

PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage[margin=18mm]{geometry}
\usepackage{iftex,array,booktabs,longtable,graphicx}
\ifPDFTeX\usepackage[T1]{fontenc}\usepackage{lmodern}\else\usepackage{fontspec}\fi
% A character beyond Latin. To print it, use LuaLaTeX with \setmainfont and a font that has it.
\newcommand{\uni}[1]{\ifPDFTeX[U+#1]\else\iffontchar\font"#1 \char"#1 \else[U+#1]\fi\fi}
% An estimate: its value, its 95% interval, and its n where the row does not give it. Redefine these to suit a paper.
\newcommand{\est}[3]{#1\under{#2}\if\relax\detokenize{#3}\relax\else\under{$n$\,=\,#3}\fi}
\newcommand{\under}[1]{\newline[-0.5ex]{\scriptsize\mbox{#1}}}
\newcommand{\estinline}[3]{#1~{\scriptsize\mbox{#2}\if\relax\detokenize{#3}\relax\else~$n$\,=\,#3\fi}}
\newcolumntype{L}[1]{>{\raggedright\arraybackslash\hspace{0pt}}p{#1}}
\newcolumntype{C}[1]{>{\raggedleft\let\newline\\\arraybackslash\hspace{0pt}}p{#1}}
\setlength{\tabcolsep}{1mm}\setlength{\LTcapwidth}{\textwidth}\setlength{\emergencystretch}{3em}
\renewcommand{\arraystretch}{1.15}\setlength{\parindent}{0pt}\setlength{\parskip}{1ex}
\begin{document}"""
PAGE_MM = 174
UNBROKEN_ROWS = 14
SYMBOLS = {
    **{char: f"\\{char}" for char in "&%$#{}"},
    "_": r"\_\allowbreak{}",
    "/": r"/\allowbreak{}",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    '"': r"\textquotedbl{}",
    "−": "$-$",
    "±": r"$\pm$",
    "×": r"$\times$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "ρ": r"$\rho$",
}
# What pdfLaTeX can set with T1 fonts: ASCII, most of Latin-1 and Latin Extended-A, and common punctuation.
SETTABLE = re.compile(r"(?![ĦħĸĿŀŉŦŧſ])[ -~¡-ž–—‘’“”…]")
LIGATURES = re.compile(r"([-,'])(?=\1)")


def tex(text: str) -> str:
    """Any text as LaTeX that prints it and does nothing else."""
    chars = unicodedata.normalize("NFC", one_line(text))
    out = "".join(SYMBOLS.get(c) or (c if SETTABLE.match(c) else rf"\uni{{{ord(c):04X}}}") for c in chars)
    # A leading [ or * would be read as an argument of the \\ or \item before it.
    guard = "{}" if out.lstrip().startswith(("[", "*")) else ""
    return guard + LIGATURES.sub(r"\1{}", out)


def render_latex(report: Report, *, figures: bool = False) -> str:
    """It compiles alone. With `figures` it takes in figures/KEY.pdf, which the caller must write beside it."""
    parts = [
        PREAMBLE,
        rf"\section*{{\LARGE {tex(report.title)}}}",
        _list([*report.opening, *runs_by_kind(report.runs)]),
    ]
    parts += map(_note, report.general_cautions)
    for headline in report.headlines:
        parts += [rf"\paragraph{{{tex(headline.question)}}} {tex(headline.answer)} {tex(trust(headline))}"]
        parts += [*map(_note, headline.warnings), *([_figure(headline.figure)] if figures and headline.figure else ())]
    if report.examples:
        parts += [
            rf"\section*{{{EXAMPLES}}}",
            tex(report.example_rule),
            _list(list(map(example_text, report.examples))),
        ]
    for section in report.for_readers().sections:
        parts += [rf"\section*{{{tex(section.title)}}}", *map(tex, report.lead(section))]
        blocks = [block for block in section.blocks if figures or isinstance(block, Table)]
        parts += [_table(block) if isinstance(block, Table) else _figure(block) for block in blocks]
    methods = [rf"\paragraph{{{tex(one.title)}.}} {tex(one.text)}" for one in report.paragraphs]
    parts += [r"\section*{Methods}", *methods, r"\end{document}"]
    return "\n\n".join(parts) + "\n"


def _note(caution: str) -> str:
    return rf"\textbf{{Note.}} {tex(caution)}"


def _list(lines: Sequence[str]) -> str:
    return "\n".join([r"\begin{itemize}", *(rf"\item {tex(line)}" for line in lines), r"\end{itemize}"])


def _figure(figure: Figure) -> str:
    path = f"figures/{figure.key}.pdf"
    width = figure.chart.size[0]
    image = rf"\includegraphics[width={width:g}in,height=0.8\textheight,keepaspectratio]{{{path}}}"
    text = tex(f"{figure.title}. {figure.note}")
    caption = rf"\refstepcounter{{figure}}\label{{fig:{figure.key}}}Figure \thefigure: {text}"
    return rf"\par\bigskip\begin{{minipage}}{{\textwidth}}\centering{image}\par{caption}\end{{minipage}}"


def _ends(found: Estimate, column: Column) -> str:
    """Without leading zeros, so that seven scores fit across a page."""
    ends = interval(found, column.style)
    return re.sub(r"(?<!\d)0\.", ".", ends) if style_of(found, column.style) in ("number", "signed") else ends


def _cell(cell: Cell, column: Column, macro: str) -> str:
    text = tex(main_text(cell, column.style))
    if isinstance(cell, Estimate) and cell.value is not None:
        n = f"{cell.n:,}" if column.own_n else ""
        return rf"\{macro}{{{text}}}{{{_ends(cell, column).replace('−', '$-$')}}}{{{n}}}"
    return text


def _width(column: Column, cells: list[Cell], *, inline: bool) -> float:
    """Millimetres at the tables' type size, a little over what the widest cell takes."""
    word = min(max(map(len, column.title.split()), default=0), 14) * 1.5 + 1.3
    main = max((len(main_text(cell, column.style)) for cell in cells), default=0) * 1.6
    if column.style == "text":
        return max(word, min(main + 3, 80 if column.prose else 56 if inline else 29))
    per_char = 1.5 if column.style in ("signed", "points") else 1.2
    ends = max((len(_ends(cell, column)) * per_char for cell in cells if isinstance(cell, Estimate)), default=0)
    return max(word, main + ends + 3 + 18 * column.own_n) if inline and ends else max(word, main, ends)


def _rows(table: Table, group: list[int]) -> list[str]:
    macro, repeats = "estinline" if intervals_fit_inline(table) else "est", continued(table)
    end = r" \\*" if len(table.rows) <= UNBROKEN_ROWS else r" \\"
    lines = []
    for index, row in enumerate(table.rows):
        cells = ["" if repeats[index] and not at else _cell(row[at], table.columns[at], macro) for at in group]
        gap = r"\addlinespace " if index and any(repeats) and not repeats[index] else ""
        lines.append(gap + " & ".join(cells) + end)
    return lines


def _table(table: Table) -> str:
    inline = intervals_fit_inline(table)
    widths = [_width(one, [row[at] for row in table.rows], inline=inline) for at, one in enumerate(table.columns)]
    parts = []
    for number, group in enumerate(split_columns(table, [width + 2 for width in widths], PAGE_MM)):
        spare = max(min((PAGE_MM - sum(widths[at] + 2 for at in group)) / len(group), 4), 0)
        kinds = ["L" if column.style == "text" else "C" for column in table.columns]
        spec = "".join(f"{kinds[at]}{{{widths[at] + spare:.1f}mm}}" for at in group)
        head = r"\toprule " + " & ".join(tex(table.columns[at].title) for at in group) + r" \\ \midrule"
        caption = rf"\caption{{{tex(table.title)}}}\label{{tab:{table.key}}}\\"
        if number:
            parts.append(r"\addtocounter{table}{-1}")
            caption = r"\caption[]{continued}\\"
        parts += [rf"\begin{{longtable}}{{{spec}}}", caption, head, r"\endfirsthead", head, r"\endhead"]
        parts += [*_rows(table, group), r"\bottomrule", r"\end{longtable}"]
    return "\n".join([r"\begingroup\small", *parts, tex(footnote(table)), r"\par\endgroup"])
