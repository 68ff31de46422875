"""Compiles a unit so that its texts see each other's names, as the parts of one script would."""

from __future__ import annotations

import ast
import builtins
import re
import symtable
import sys
from collections.abc import Iterable
from importlib.machinery import PathFinder
from types import CodeType

LOOP = "callcost_loop"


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


def unbound_names(table: symtable.SymbolTable, bound: set[str]) -> set[str]:
    names = {s.get_name() for s in table.get_symbols() if s.is_global()} - bound
    return names.union(*(unbound_names(child, bound) for child in table.get_children()))


def module_in(dotted: str) -> str:
    """The longest start of a name such as `xml.dom.minidom.parse` that is a module."""
    module, *rest = dotted.split(".")
    spec = PathFinder.find_spec(module)
    for part in rest:
        folders = spec and spec.submodule_search_locations
        spec = PathFinder.find_spec(part, folders) if folders else None
        module += f".{part}" if spec else ""
    return module


def import_missing(tree: ast.Module, names: symtable.SymbolTable) -> None:
    """Imports the standard modules whose members are used, if nothing else has their name."""
    bound = {s.get_name() for s in names.get_symbols() if s.is_local()}
    missing = unbound_names(names, bound)
    missing &= getattr(sys, "stdlib_module_names", set())
    uses = (
        (n for n in ast.walk(tree) if isinstance(n, ast.Attribute)) if missing else ()
    )
    modules = {
        module_in(dotted): use
        for use in uses
        if (dotted := ast.unparse(use)).partition(".")[0] in missing
    }
    for module, use in modules.items():
        line = ast.copy_location(ast.Import([ast.alias(module)]), use)
        tree.body.insert(0, ast.fix_missing_locations(line))


def names_in(nodes: Iterable[ast.AST], use: type) -> set[str]:
    found = (node for top in nodes for node in ast.walk(top))
    return {n.id for n in found if isinstance(n, ast.Name) and isinstance(n.ctx, use)}


def run_needed_main(tree: ast.Module) -> None:
    """A setup is a module, but a script's main part runs if only that makes a call's variable."""
    loops = loops_of(tree)
    for main in tree.body:
        if (
            isinstance(main, ast.If)
            and ast.unparse(main.test) == "__name__ == '__main__'"
        ):
            others = [n for n in tree.body if n is not main and not hasattr(n, "name")]
            elsewhere = names_in([*others, *main.orelse, *loops], ast.Store)
            if names_in(main.body, ast.Store) & names_in(loops, ast.Load) - elsewhere:
                test = ast.parse("'callcost_is_main' in globals()", mode="eval").body
                main.test = ast.increment_lineno(test, main.lineno - 1)


def share_variables(tree: ast.Module, names: symtable.SymbolTable) -> None:
    """Lets a call assign to the setup's variables, as in `n += 1`.

    A call that is a function of its own gets at those of `before` in the same way, and the
    setup's functions at those of both.
    """
    of_setup = assigned_in(names)
    wanted: set[str] = set()
    tables = {table.get_name(): table for table in names.get_children()}
    for table in names.get_children():
        if not table.get_name().startswith(LOOP):
            wanted |= unbound_names(table, set())
    for loop in loops_of(tree):
        main = loop.name.replace("_call", "")
        of_before = assigned_in(tables[main]) if main + "_call" in tables else set()
        for_setup = wanted & assigned_in(tables[loop.name])
        if "callcost_start" not in tables[main].get_identifiers():
            # Without a `before`, `sum = f()` must leave f its own `sum` for the next call.
            for_setup -= {*dir(builtins), *getattr(sys, "stdlib_module_names", ())}
        shared = (of_setup | of_before | for_setup).intersection(
            tables[loop.name].get_identifiers()
        )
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


def compile_unit(source: str, name: str) -> CodeType:
    tree = ast.parse(source, name)
    # None of these binds a name that matters, and each may be refused where the setup has it.
    plain = re.sub(r"\b(await|async)\b[ \t]*|(?<=from __)future", "", source)
    names = symtable.symtable(plain, name, "exec")
    import_missing(tree, names)
    run_needed_main(tree)
    share_variables(tree, names)
    tree.body.sort(key=lambda node: getattr(node, "module", "") != "__future__")
    code = compile(tree, f"<{name}>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, True)
    refuse_jumps(tree, name)
    assert isinstance(code, CodeType)
    return code
