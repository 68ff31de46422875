"""Compiles generated units for worker.py, or prints their first syntax error."""

from __future__ import annotations

import ast
import marshal
import os
import symtable
import sys

LOOP = "callcost_loop"
BODY_INDENT = " " * 8


def restore_strings(source: str) -> str:
    """Takes the loop's indentation out of a call's strings of several lines."""
    if not any(mark in source for mark in ('"""', "'''", "\\\n")):
        return source
    lines = source.split("\n")
    inner_lines = {
        number
        for loop in loops_of(ast.parse(source))
        for node in ast.walk(loop)
        if isinstance(node, (ast.Constant, ast.JoinedStr))
        for number in range(node.lineno, node.end_lineno or 0)
    }
    for number in inner_lines:
        lines[number] = lines[number].replace(BODY_INDENT, "", 1)
    return "\n".join(lines)


def loops_of(tree: ast.Module) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
    kinds = ast.FunctionDef, ast.AsyncFunctionDef
    return [f for f in tree.body if isinstance(f, kinds) and f.name.startswith(LOOP)]


def assigned_in(table: symtable.SymbolTable) -> set[str]:
    return {
        symbol.get_name()
        for symbol in table.get_symbols()
        if symbol.is_assigned() or symbol.is_imported()
        if not symbol.get_name().startswith("callcost_")
    }


def share_variables(tree: ast.Module, names: symtable.SymbolTable) -> None:
    """Lets a call assign to the setup's variables, as in `n += 1`.

    A call that is a function of its own gets at those of `before` in the same way.
    """
    of_setup = assigned_in(names)
    tables = {table.get_name(): table for table in names.get_children()}
    for loop in loops_of(tree):
        main = loop.name.replace("_call", "")
        of_before = assigned_in(tables[main]) if main + "_call" in tables else set()
        shared = (of_setup | of_before).intersection(tables[loop.name].get_identifiers())
        if shared:
            DropAnnotations().generic_visit(loop)
            loop.body.insert(0, ast.copy_location(ast.Global(sorted(shared)), loop))


class DropAnnotations(ast.NodeTransformer):
    """A global variable can't have one in a function, where they do nothing anyway."""

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        if node.value is None:
            return node
        return ast.copy_location(ast.Assign([node.target], node.value), node)


def refuse_jumps(tree: ast.Module, name: str) -> None:
    """Nothing may return from a loop, and `before` may not leave its turn at all."""
    for function in loops_of(tree):
        for loop in function.body:
            if isinstance(loop, ast.For) and not function.name.endswith("_call"):
                has_before = len(function.args.args) > 2
                turn = ast.copy_location(ast.While(loop.iter, loop.body, []), loop)
                alone = ast.Module(loop.body[:has_before] + [turn], [])
                compile(alone, name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, True)


def compile_unit(path: str) -> bool:
    name = os.path.basename(path)
    with open(path, encoding="utf-8") as file:
        source = file.read()
    try:
        restored = restore_strings(source)
        tree = ast.parse(restored, name)
        share_variables(tree, symtable.symtable(restored, name, "exec"))
        code = compile(tree, f"<{name}>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, True)
        refuse_jumps(tree, name)
    except SyntaxError as error:
        cause, _, opened_at = error.msg.split(" (detected at")[0].partition(" on line ")
        # The line after a block's head may be a generated one.
        lacks_block = isinstance(error, IndentationError) and opened_at.isdigit()
        number = int(opened_at) if lacks_block else error.lineno or 1
        line = "".join(source.split("\n")[number - 1 : number]).strip()
        print(f"{name}:{number}: {type(error).__name__}: {cause}\n    {line}")
        return False
    with open(os.path.splitext(path)[0] + ".code", "wb") as output:
        marshal.dump(code, output)
    return True


if __name__ == "__main__":
    sys.exit(0 if all(map(compile_unit, sys.argv[1:])) else 1)
