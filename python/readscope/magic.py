"""The cell magic."""
from __future__ import annotations

import ast
import linecache
import shlex
from importlib import import_module
from typing import Any


def _compile(shell: Any, cell: str) -> tuple[Any, Any]:
    """The cell's statements, and its last expression or None. Line 1 is the magic's own."""
    blank_lines = cell[:len(cell) - len(cell.lstrip())].count("\n")
    source = "\n" * (1 + blank_lines) + shell.transform_cell(cell.lstrip("\n"))
    name = f"In[{len(shell.history_manager.input_hist_raw) - 1}]"
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    tree = ast.parse(source, name)
    last = tree.body[-1] if tree.body else None
    if not isinstance(last, ast.Expr):
        return compile(tree, name, "exec"), None
    tree.body.pop()
    return compile(tree, name, "exec"), compile(ast.Expression(last.value), name, "eval")


def trace_cell(line: str, cell: str) -> object:
    """Trace this cell in the running kernel, and show its page.

        %%readscope [VARIABLE] [-o TRACE] [OPTIONS OF readscope record]

    The trace is the cell's result, and is kept in VARIABLE. Stacks are recorded.
    """
    from .live import attached

    ipython = import_module("IPython")
    shell = ipython.get_ipython()
    words = shlex.split(line)
    variable = words.pop(0) if words and words[0].isidentifier() else None
    output = None
    for at, word in enumerate(words[:-1]):
        if word in ("-o", "--output"):
            output = words[at + 1]
            del words[at:at + 2]
            break
    statements, expression = _compile(shell, cell)
    with attached(output, words if "--stacks" in words else ["--stacks", *words]) as trace:
        if variable:
            shell.user_ns[variable] = trace
        exec(statements, shell.user_global_ns, shell.user_ns)
        value = expression and eval(expression, shell.user_global_ns, shell.user_ns)
    if value is not None:
        import_module("IPython.display").display(value)
    return trace
