"""Reads one text of the user's by itself, so that an error is at its own line."""

from __future__ import annotations

import ast
from collections.abc import Iterator

FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda
AWAITS = ast.Await, ast.AsyncFor, ast.AsyncWith


class Refusal(Exception):
    """Its argument is an error of the reply."""


def parse(source: str) -> ast.Module:
    """Like a function's body, the whole text may be indented."""
    try:
        return ast.parse(source)
    except IndentationError as error:
        try:
            block, *rest = ast.parse("if 1:\n" + source).body
        except SyntaxError:
            raise error from None
        if rest or not isinstance(block, ast.If):
            raise
        return ast.increment_lineno(ast.Module(block.body, []), -1)


def without_prompts(lines: list[str]) -> list[str]:
    """Takes `>>>` and `...` off the lines of an example, and not off those of a string."""
    while any(">>>" in line for line in lines):
        try:
            ast.parse("\n".join(lines))
            break
        except SyntaxError as error:
            first = min(error.lineno or 1, len(lines)) - 1
        if not lines[first].lstrip().startswith(">>>"):
            break
        for number in range(first, len(lines)):
            prompt = lines[number].lstrip()[:4]
            if prompt.strip() not in (">>>", "..."):
                break
            lines[number] = lines[number].replace(prompt, "", 1)
    return lines


def own_nodes(tree: ast.AST) -> Iterator[ast.AST]:
    """All but those in the bodies of the functions that it defines."""
    pending = [tree]
    while pending:
        node = pending.pop()
        yield node
        body = node.body if isinstance(node, FUNCTIONS) else []
        inner: list[ast.AST] = [*body] if isinstance(body, list) else [body]
        pending += (child for child in ast.iter_child_nodes(node) if child not in inner)


class Text:
    def __init__(self, typed: str, name: str, **where: int) -> None:
        self.name, self.where = name, where
        unix = typed.replace("\r\n", "\n").replace("\r", "\n")
        self.lines = without_prompts(unix.split("\n"))
        self.is_expression = False
        try:
            self.tree = self.read_call() if name == "call" else self.read()
        except SyntaxError as error:
            raise self.refusal(error, error.lineno or 1) from None
        nodes = list(own_nodes(self.tree))
        for node in nodes:
            if isinstance(node, (ast.Yield, ast.YieldFrom)):
                raise self.refusal(
                    SyntaxError("'yield' outside a function"), node.lineno
                )
        self.returns = any(isinstance(node, ast.Return) for node in nodes)
        self.has_global = any(isinstance(node, ast.Global) for node in nodes)
        self.awaits = any(
            isinstance(node, AWAITS) or getattr(node, "is_async", False)
            for node in nodes
        )

    def read(self) -> ast.Module:
        return parse("\n".join(self.lines))

    def read_call(self) -> ast.Module:
        try:
            tree = self.read()
        except SyntaxError as error:
            if len(self.lines) > 1:
                raise
            try:  # such as `n := 1`, which needs the parentheses that the loop has
                tree = ast.parse(f"({self.lines[0].rstrip(';')}\n)")
            except SyntaxError:
                raise error from None
            self.lines, self.is_expression = [self.lines[0].rstrip(";")], True
            return tree
        if len(tree.body) == 1 and isinstance(tree.body[0], ast.Expr):
            last, end = tree.body[0].end_lineno, tree.body[0].end_col_offset
            self.lines = self.lines[:last]  # without a semicolon or a comment after it
            self.lines[-1] = self.lines[-1].encode()[:end].decode()
        self.is_expression = [type(node) for node in tree.body] in ([], [ast.Expr])
        return tree

    def indented(self, indent: str) -> list[str]:
        """The lines within a string stay as they are."""
        in_string = {
            number
            for node in ast.walk(self.tree)
            if isinstance(node, (ast.Constant, ast.JoinedStr))
            for number in range(node.lineno, node.end_lineno or 0)
        }
        return [
            line if number in in_string else indent + line
            for number, line in enumerate(self.lines)
        ]

    def refusal(self, error: SyntaxError, line: int) -> Refusal:
        line = min(line, len(self.lines))
        cause = f"{type(error).__name__}: {error.msg}"
        message = f"{cause}\n    {self.lines[line - 1].strip()}"
        return Refusal(dict(self.where, text=self.name, line=line, message=message))
