"""Copies of functions in which hooks.py sees whatever could read or write an array.

A hook that computes gives a callable, which the copy calls at once. So whatever runs as written is still called from
the function's own frame, as tracebacks, warnings and `locals()` expect.
"""
from __future__ import annotations

import ast
import linecache
import sys
import threading
import types
import warnings
from typing import Any, Iterator

HOOKS = "<the hooks of tapibench>"  # A constant that the compiled copy has the module of hooks in place of.
COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>")
SUSPENDS = 0x20 | 0x80 | 0x200  # The flags of a generator and of a coroutine.
OPERATORS = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod",
    ast.Pow: "pow", ast.MatMult: "matmul", ast.LShift: "lshift", ast.RShift: "rshift", ast.BitAnd: "and_",
    ast.BitOr: "or_", ast.BitXor: "xor", ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert", ast.Lt: "lt",
    ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge", ast.Eq: "eq", ast.NotEq: "ne"}

sites: list[tuple[str, int]] = []  # The file and the line of each operation, by the number that its hook is given.


class Rewriter(ast.NodeTransformer):
    def __init__(self, filename: str) -> None:
        self.filename = filename
        self.class_name = ""
        self.shared_names: set[str] = set()  # Those that the function at hand declares global or nonlocal.

    def hook(self, name: str, at: Any, *arguments: Any) -> Any:
        sites.append((self.filename, at.lineno))
        given = [one if isinstance(one, ast.AST) else ast.Constant(one) for one in (len(sites) - 1, *arguments)]
        function = ast.copy_location(ast.Attribute(ast.Constant(HOOKS), name, ast.Load()), at)
        # Python gives a method's call the line on which its name ends.
        function.end_lineno, function.end_col_offset = function.lineno, function.col_offset
        return ast.copy_location(ast.Call(function, given, []), at)

    def computed(self, name: str, at: Any, *arguments: Any) -> Any:
        return ast.copy_location(ast.Call(self.hook(name, at, *arguments), [], []), at)

    def settling(self, at: Any) -> ast.stmt:
        return ast.copy_location(ast.Expr(self.hook("settle", at)), at)

    def taken_apart(self, value: Any, targets: list[Any], levels: int = 0) -> Any:
        """`value`, which is about to be assigned to these targets; with `levels`, its items are."""
        def depth(target: Any) -> int:
            return 1 + max(map(depth, target.elts), default=0) if isinstance(target, (ast.Tuple, ast.List)) else 0

        if any(isinstance(one, ast.Name) and one.id in self.shared_names for at in targets for one in ast.walk(at)):
            return self.hook("publish_each" if levels else "publish", value, value)
        deepest = max(map(depth, targets)) + levels
        return self.hook("iterate" if levels else "unpack", value, value, deepest) if deepest else value

    def visit_without(self, node: Any, *fields: str) -> Any:
        kept = {field: getattr(node, field) for field in fields}
        for field in fields:
            setattr(node, field, None)
        self.generic_visit(node)
        for field, value in kept.items():
            setattr(node, field, value)
        return node

    # Scopes.

    def visit_FunctionDef(self, node: Any) -> Any:
        outer = self.shared_names
        self.shared_names = {name for one in ast.walk(node) if isinstance(one, (ast.Global, ast.Nonlocal))
                             for name in one.names}
        self.visit_without(node, "returns")
        self.shared_names = outer
        return [self.settling(node), node] if node.decorator_list else node

    def visit_ClassDef(self, node: Any) -> Any:
        outer, self.class_name = self.class_name, node.name
        self.generic_visit(node)
        self.class_name = outer
        return [self.settling(node), node]

    def left_as_written(self, node: Any) -> Any:
        return node

    visit_arg = visit_AsyncFunctionDef = visit_GeneratorExp = left_as_written

    # Operations.

    def visit_Call(self, node: Any) -> Any:
        if isinstance(node.func, ast.Name) and node.func.id == "super":
            return node
        self.generic_visit(node)
        made = self.computed("call", node, node.func, *node.args)
        made.func.keywords = node.keywords
        return made

    def visit_BinOp(self, node: Any) -> Any:
        self.generic_visit(node)
        return self.computed("operate", node, OPERATORS[type(node.op)], node.left, node.right)

    def visit_UnaryOp(self, node: Any) -> Any:
        if isinstance(node.op, ast.Not):
            return self.with_tests(node, "operand")
        if isinstance(node.operand, ast.Constant):
            return node
        return self.computed("operate", node, OPERATORS[type(node.op)], self.visit(node.operand))

    def visit_Compare(self, node: Any) -> Any:
        self.generic_visit(node)
        if len(node.ops) == 1 and type(node.ops[0]) in OPERATORS:
            return self.computed("operate", node, OPERATORS[type(node.ops[0])], node.left, node.comparators[0])
        if not all(isinstance(op, (ast.Is, ast.IsNot)) for op in node.ops):
            node.left, *node.comparators = (self.hook("read", one, one) for one in (node.left, *node.comparators))
        return node

    def visit_Attribute(self, node: Any) -> Any:
        self.generic_visit(node)
        is_private = node.attr.startswith("__") and not node.attr.endswith("__") and self.class_name.strip("_")
        name = f"_{self.class_name.lstrip('_')}{node.attr}" if is_private else node.attr
        is_read = isinstance(node.ctx, ast.Load)
        node.value = self.hook("touch", node, node.value, name) if is_read else self.hook(
            "attributes", node, node.value)
        return node

    def visit_Subscript(self, node: Any) -> Any:
        self.generic_visit(node)
        node.value = self.hook("items" if isinstance(node.ctx, ast.Load) else "changed_items", node, node.value)
        return node

    def visit_List(self, node: Any) -> Any:
        self.generic_visit(node)
        return self.hook("own", node, node) if isinstance(node.ctx, ast.Load) and not node.elts else node

    def visit_Dict(self, node: Any) -> Any:
        self.generic_visit(node)
        node.values = [value if key else self.hook("unpack", value, value, 1)
                       for key, value in zip(node.keys, node.values)]
        return node if node.keys else self.hook("own", node, node)

    # Where Python itself looks at a value.

    def with_tests(self, node: Any, field: str) -> Any:
        self.generic_visit(node)
        test = getattr(node, field)
        if test is not None:
            setattr(node, field, self.hook("test", test, test))
        return node

    def visit_If(self, node: Any) -> Any:
        return self.with_tests(node, "test")

    visit_While = visit_IfExp = visit_Assert = visit_If

    def visit_BoolOp(self, node: Any) -> Any:
        self.generic_visit(node)
        node.values[:-1] = [self.hook("test", one, one) for one in node.values[:-1]]
        return node

    def visit_FormattedValue(self, node: Any) -> Any:
        self.generic_visit(node)
        node.value = self.hook("read", node.value, node.value)
        return node

    def visit_Starred(self, node: Any) -> Any:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load):
            node.value = self.hook("unpack", node, node.value, 1)
        return node

    def visit_keyword(self, node: Any) -> Any:
        self.generic_visit(node)
        if node.arg is None:
            node.value = self.hook("unpack", node.value, node.value, 1)
        return node

    def visit_Match(self, node: Any) -> Any:
        self.generic_visit(node)
        node.subject = self.hook("read", node, node.subject)
        return node

    def visit_match_case(self, node: Any) -> Any:
        pattern, node.pattern = node.pattern, None
        self.with_tests(node, "guard").pattern = pattern
        return node

    # Statements.

    def visit_Assign(self, node: Any) -> Any:
        self.generic_visit(node)
        node.value = self.taken_apart(node.value, node.targets)
        return node

    def visit_AnnAssign(self, node: Any) -> Any:
        if node.value is not None:
            self.visit_without(node, "annotation")
            node.value = self.taken_apart(node.value, [node.target])
        return node

    def visit_NamedExpr(self, node: Any) -> Any:
        node.value = self.taken_apart(self.visit(node.value), [node.target])
        return node

    def visit_AugAssign(self, node: Any) -> Any:
        self.generic_visit(node)
        if not isinstance(node.target, ast.Name):
            node.target.value.args.append(ast.Constant(True))  # Its hook then sees the operator too.
            return node
        current = ast.copy_location(ast.Name(node.target.id, ast.Load()), node.target)
        value = self.computed("operate", node, "i" + OPERATORS[type(node.op)].rstrip("_"), current, node.value)
        return ast.copy_location(ast.Assign([node.target], self.taken_apart(value, [node.target])), node)

    def visit_For(self, node: Any) -> Any:
        self.generic_visit(node)
        node.iter = self.taken_apart(node.iter, [node.target], 1)
        return node

    def visit_comprehension(self, node: Any) -> Any:
        self.visit_For(node)
        node.ifs = [self.hook("test", one, one) for one in node.ifs]
        return node

    def visit_With(self, node: Any) -> Any:
        self.generic_visit(node)
        for item in node.items:
            item.context_expr = self.hook("read", item.context_expr, item.context_expr)
        node.body = [ast.copy_location(ast.Try(node.body, [], [], [self.settling(node)]), node)]
        return node

    def visit_Import(self, node: Any) -> Any:
        return node if getattr(node, "module", None) == "__future__" else [self.settling(node), node]

    visit_ImportFrom = visit_Import


def inner_codes(code: types.CodeType) -> list[types.CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, types.CodeType)]


def pairs_within(original: types.CodeType, copy: types.CodeType) -> Iterator[tuple[types.CodeType, types.CodeType]]:
    """The functions that are defined directly in both."""
    originals, copies = inner_codes(original), inner_codes(copy)
    if [(one.co_name, one.co_freevars) for one in originals] != [(one.co_name, one.co_freevars) for one in copies]:
        raise LookupError
    return zip(originals, copies)


def runnable(original: types.CodeType, copy: types.CodeType, hooks: Any) -> types.CodeType:
    """Inner functions stay as they were written, since anything may call them."""
    inner = {id(made): runnable(written, made, hooks) if made.co_name in COMPREHENSIONS else written
             for written, made in pairs_within(original, copy)}
    return copy.replace(co_consts=tuple(hooks if type(one) is str and one == HOOKS else inner.get(id(one), one)
                                        for one in copy.co_consts))


def copies_within(original: types.CodeType, copy: types.CodeType,
                  hooks: Any) -> Iterator[tuple[types.CodeType, types.CodeType]]:
    try:
        for written, made in pairs_within(original, copy):
            yield from copies_within(written, made, hooks)
        if not original.co_flags & SUSPENDS:
            yield original, runnable(original, copy, hooks)
    except LookupError:
        pass


def source_of(function: types.FunctionType) -> str:
    filename = function.__code__.co_filename
    command = getattr(sys, "orig_argv", [])
    if filename == "<string>" and sys.argv[:1] == ["-c"] and len(command) > len(sys.argv):
        return str(command[-len(sys.argv)])
    return "".join(linecache.getlines(filename, function.__globals__))


class Copies:
    def __init__(self, hooks: Any) -> None:
        self._hooks = hooks
        self._by_source: dict[tuple[str, str], dict[types.CodeType, types.CodeType]] = {}
        self._by_id: dict[int, tuple[types.CodeType, types.CodeType | None]] = {}
        self.lock = threading.RLock()

    def of(self, function: types.FunctionType) -> types.FunctionType | None:
        """None for a generator, and if there is no source that compiles to the function as it is."""
        code = function.__code__
        if id(code) not in self._by_id:
            with self.lock:
                self._by_id[id(code)] = code, self._copies_in(code.co_filename, source_of(function)).get(code)
        copy = self._by_id[id(code)][1]
        if copy is None:
            return None
        made = types.FunctionType(copy, function.__globals__, None, function.__defaults__, function.__closure__)
        made.__kwdefaults__ = function.__kwdefaults__
        return made

    def _copies_in(self, filename: str, source: str) -> dict[types.CodeType, types.CodeType]:
        if (filename, source) not in self._by_source:
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")  # Python gave them when it first read the file.
                    original = compile(source, filename, "exec", dont_inherit=True)
                    tree = ast.fix_missing_locations(Rewriter(filename).visit(ast.parse(source)))
                    copy = compile(tree, filename, "exec", dont_inherit=True)
                self._by_source[filename, source] = dict(copies_within(original, copy, self._hooks))
            except (SyntaxError, ValueError, RecursionError):
                self._by_source[filename, source] = {}
        return self._by_source[filename, source]
