"""The manual as a site. `sphinx-build -W docs build/site` builds it, and runs the notebook."""

import re
from pathlib import Path

from myst_nb.core.render import NbElementRenderer

import hmmsym
import hmmsym.testing

project, release = "hmmsym", hmmsym.__version__
extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.mathjax",
    "sphinx.ext.napoleon",
    "sphinx-mathjax-offline",
    "sphinx_click",
]
html_theme, html_title = "furo", f"hmmsym {release}"
html_show_copyright = html_show_sourcelink = False
smartquotes = False  # which would make a dash of each option's hyphens
default_role = "literal"

myst_enable_extensions = ["amsmath", "dollarmath"]
myst_fence_as_directive = ["math"]
myst_heading_anchors = 3
nb_execution_mode, nb_execution_timeout = "force", 300
nb_execution_in_temp = nb_execution_raise_on_error = nb_execution_show_tb = True
nb_output_stderr = "remove"
# As in Jupyter, a LaTeX output is sentences with equations among them, and not one equation.
NbElementRenderer.render_text_latex = NbElementRenderer.render_markdown
nb_render_markdown_format = "myst"

autodoc_typehints = "none"  # the docstrings give the types in words
autodoc_default_options = {
    "members": True,
    "inherited-members": "BaseException,float",
    "exclude-members": "notation",
}
autosummary_generate = False
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_use_param = napoleon_use_rtype = False  # types are words, and no links
toc_object_entries_show_parents = "hide"

# The pages of the reference. A public name stands on the first whose pattern matches its module.
TOPICS = {
    "Models and channels": r"model|formats|api\.(models|examples)",
    "Finite N": r"api\.(finite|conditional)",
    "Series and formulas": r"api\.(series|convergence|formulas)",
    "Checks": r"checking|testing|api\.checks",
    "Output and figures": r"output|api\.latex",
    "Rates and other numbers": r"api",
    "Results": r"results|answers",
    "Errors and limits": r"runtime",
}


def write_reference(folder):
    """Write a page for each topic, with a table of its public names and then their docstrings."""
    public = {name: getattr(hmmsym, name) for name in hmmsym.__all__ if name != "ModelLike"}
    for name in ("assert_result", "assert_series"):
        public[f"testing.{name}"] = getattr(hmmsym.testing, name)
    folder.mkdir(exist_ok=True)
    for title, pattern in TOPICS.items():
        names = [n for n, x in public.items() if re.match(rf"hmmsym\.({pattern})", x.__module__)]
        lines = [title, "=" * len(title), "", ".. currentmodule:: hmmsym", ""]
        lines += [".. autosummary::", "   :nosignatures:", "", *(f"   {name}" for name in names)]
        for name in names:
            kind = "class" if isinstance(public.pop(name), type) else "function"
            lines += ["", f".. auto{kind}:: hmmsym.{name}"]
        page = folder / f"{title.lower().replace(' ', '-')}.rst"
        page.write_text("\n".join(lines) + "\n", encoding="utf-8")
    assert not public, f"no topic holds {', '.join(public)}"


def as_prose(_app, _what, _name, _thing, _options, lines):
    """Keep the bars and stars of a docstring's mathematics from being read as markup."""
    in_example = False
    for i, line in enumerate(lines):
        in_example = line.lstrip().startswith(">>>") or (in_example and bool(line.strip()))
        if not in_example:
            lines[i] = re.sub(r"`[^`]*`|(\|)", lambda m: "\\|" if m[1] else m[0], line)


def without_constructor(_app, what, _name, thing, _options, _signature, _annotation):
    """Hide the arguments of a result's class, which no user calls."""
    is_result = what == "class" and re.match(rf"hmmsym\.({TOPICS['Results']})", thing.__module__)
    return ("", None) if is_result else None


def setup(app):
    write_reference(Path(app.srcdir) / "reference")
    app.connect("autodoc-process-docstring", as_prose)
    app.connect("autodoc-process-signature", without_constructor)
