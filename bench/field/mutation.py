"""Takes one copy out of a library's code, in memory. The result is a mutant, as in mutation testing."""

import ast
import builtins
import collections
import gc
import tokenize
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import numpy as np

OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div)


@dataclass(frozen=True)
class Site:
    file: str
    line: int
    column: int


def without_copy(node: ast.AST) -> tuple[ast.expr, ast.AST] | None:
    """The expression that the node copies, and the node as it would be if the copy had been forgotten."""
    match node:
        case ast.Call(ast.Attribute(value, "copy" | "clone"), [], []):
            return value, value
        case ast.Call(ast.Attribute(_, "copy" | "deepcopy" | "clone") | ast.Name("copy" | "deepcopy"), [value], []):
            return value, value
        case ast.Call(ast.Attribute(ast.Name("np") as module, "array"), [value, *_] as arguments, keywords):
            keywords = [keyword for keyword in keywords if keyword.arg != "copy"]
            return value, ast.Call(ast.Attribute(module, "asarray", ast.Load()), arguments, keywords)
        case ast.Call(ast.Attribute(value, "astype") as method, [dtype], []):
            return value, ast.Call(method, [dtype], [ast.keyword("copy", ast.Constant(False))])
        case ast.Call(ast.Attribute(value, "flatten"), [], []):
            return value, ast.Call(ast.Attribute(value, "ravel", ast.Load()), [], [])
        case ast.Assign([ast.Name() | ast.Attribute() as target], ast.BinOp(value, operator, operand)) if isinstance(
            operator, OPERATORS
        ) and ast.unparse(target) == ast.unparse(value):
            return value, ast.AugAssign(target, operator, operand)
    return None


def duplicate(array: Any) -> Any:
    """With the same strides, since some copies are only made to get a packed array."""
    if not isinstance(array, np.ndarray):
        return array.clone()
    if type(array) is not np.ndarray or array.dtype.hasobject:
        return array.copy()
    start, end = np.lib.array_utils.byte_bounds(array)
    twin = np.ndarray(array.shape, array.dtype, bytearray(end - start), array.ctypes.data - start, array.strides)
    twin[...] = array
    return twin


def replace(tree: ast.AST, change: Callable[[ast.AST], ast.AST]) -> ast.AST:
    class Transformer(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            return ast.copy_location(change(self.generic_visit(node)), node)

    changed: ast.AST = Transformer().visit(tree)
    return changed


def substitute(tree: ast.AST, old: ast.AST, new: ast.AST) -> ast.AST:
    return replace(tree, lambda node: new if node is old else node)


def nested_codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_codes(constant)


class Library:
    """The functions that have been loaded from some folders, apart from their tests."""

    def __init__(self, folders: tuple[str, ...]) -> None:
        self.functions: dict[str, list[FunctionType]] = collections.defaultdict(list)
        for each in gc.get_objects():
            file = each.__code__.co_filename if type(each) is FunctionType else ""
            if file.startswith(folders) and file.endswith(".py") and "test" not in file and Path(file).exists():
                self.functions[file].append(each)

    def rewrite(self, file: str, change: Callable[[ast.AST], ast.AST], line: int | None = None) -> None:
        """With a line, only the class or function around it is compiled again."""
        with tokenize.open(file) as source:
            tree = ast.parse(source.read())
        tree.body = [
            node
            for node in tree.body
            if line is None or isinstance(node, ast.ImportFrom) or node.lineno <= line <= (node.end_lineno or 0)
        ]
        ast.fix_missing_locations(replace(tree, change))
        codes = {(code.co_name, code.co_firstlineno): code for code in nested_codes(compile(tree, file, "exec"))}
        for function in self.functions[file]:
            code = codes.get((function.__code__.co_name, function.__code__.co_firstlineno))
            if code and code.co_freevars == function.__code__.co_freevars:
                function.__code__ = code

    def mutate(self, site: Site, is_control: bool) -> None:
        """A control gets a duplicate of the value. It differs from the mutant only in that it shares nothing."""
        vars(builtins)["__duplicate__"] = duplicate

        def change(node: ast.AST) -> ast.AST:
            found = without_copy(node)
            if not found or site_of(site.file, node) != site:
                return node
            value, mutant = found
            if not is_control:
                return mutant
            call = ast.Call(ast.Name("__duplicate__", ast.Load()), [value], [])
            if isinstance(node, ast.Assign) and isinstance(mutant, ast.AugAssign):
                return ast.If(ast.Constant(True), [ast.Assign(node.targets, call), mutant], [])
            return substitute(mutant, value, call)

        self.rewrite(site.file, change, site.line)

    def probe(self, listener: Callable[[Site, object], None]) -> None:
        """From now on, the listener is given each value that is about to be copied."""
        sites: list[Site] = []

        def notice(number: int, value: object) -> object:
            listener(sites[number], value)
            return value

        vars(builtins)["__probe__"] = notice
        for file in self.functions:

            def change(node: ast.AST, file: str = file) -> ast.AST:
                if found := without_copy(node):
                    sites.append(site_of(file, node))
                    call = ast.Call(ast.Name("__probe__", ast.Load()), [ast.Constant(len(sites) - 1), found[0]], [])
                    return substitute(node, found[0], call)
                return node

            self.rewrite(file, change)


def site_of(file: str, node: ast.AST) -> Site:
    """By its end, since the calls of a chain all begin at one place."""
    assert isinstance(node, (ast.expr, ast.stmt))
    return Site(file, node.end_lineno or 0, node.end_col_offset or 0)
