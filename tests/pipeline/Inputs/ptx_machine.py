"""Runs one thread of the integer PTX that a rehearsal consists of."""

import operator
import re

BINARY = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": operator.lshift,
    "shr": operator.rshift,
    "div": operator.floordiv,
    "rem": operator.mod,
    "min": min,
    "max": max,
}


class Waits(Exception):
    """The thread waits for the host to end the process."""


class Kernel:
    def __init__(self, module, name):
        text = re.sub(r"//.*", "", module.split(f".entry {name}(")[1])
        text = re.split(r"\.entry|\.func", text)[0].partition("{")[2]
        self.code, self.labels = [], {}
        for statement in text.split(";"):
            while label := re.match(r"[\s{}]*([\w$]+):", statement):
                self.labels[label[1]] = len(self.code)
                statement = statement[label.end() :]
            parts = re.match(r"[\s{}]*(?:@(\S+))?\s*([a-z]\S*)(.*)", statement, re.S)
            if parts:
                operands = re.findall(r"\{[^}]*\}|[^,\s]+", parts[3])
                self.code.append((parts[1], parts[2].split("."), operands))

    def run(self, memory, names, spoil):
        """Memory maps addresses to words. Spoil sees each `neg` and `ld.global`."""
        known = dict(names)

        def get(text):
            if text.startswith("!"):
                return not get(text[1:])
            terms = text.strip("[] ").split("+")
            return sum(known[x] if x in known else int(x, 0) for x in terms)

        def each(text):
            return re.findall(r"[^{},\s]+", text)

        at = 0
        while True:
            guard, (name, *kinds), operands = self.code[at]
            at += 1
            if guard and not get(guard) or name == "membar":
                continue
            if name in ("ret", "exit"):
                return
            if name == "nanosleep":
                raise Waits
            if name == "bra":
                at = self.labels[operands[0]]
                continue
            bits = 1 if "pred" in kinds else int(kinds[0 if name == "cvt" else -1][1:])
            mask, words = (1 << bits) - 1, range(bits // 32)

            def load(place, words=words):
                return sum(memory[place + 4 * n] << 32 * n for n in words)

            def store(place, value, words=words):
                for n in words:
                    assert place + 4 * n in memory, "a store strays"
                    memory[place + 4 * n] = value >> 32 * n & 0xFFFFFFFF

            to, *inputs = operands
            if name == "ld":
                for n, register in enumerate(each(to)):
                    value = load(get(inputs[0]) + n * bits // 8)
                    known[register] = spoil(name, value) if "global" in kinds else value
            elif name == "st":
                for n, value in enumerate(each(inputs[0])):
                    store(get(to) + n * bits // 8, get(value))
            elif name == "red":
                store(get(to), load(get(to)) + get(inputs[0]))
            elif name == "atom":
                place, *given = map(get, inputs)
                old = known[to] = load(place)
                swapped = given[-1] if old == given[0] else old
                store(place, swapped if "cas" in kinds else max(old, *given))
            elif to.startswith("{"):
                high, low = divmod(get(inputs[0]), 1 << 32)
                known.update(zip(each(to), (low, high)))
            elif inputs and inputs[0].startswith("{"):
                low, high = map(get, each(inputs[0]))
                known[to] = high << 32 | low
            elif "cc" in kinds or name == "madc":
                a, b, c = map(get, inputs)
                part = (a * b >> 32) + known["carry"] if "hi" in kinds else a * b & mask
                known["carry"], known[to] = divmod(part + c, 1 << 32)
            else:
                values = [get(x) & (mask if x[0] == "-" else -1) for x in inputs]
                if "wide" in kinds:
                    mask = (1 << 64) - 1
                result = compute(name, kinds, values)
                known[to] = (spoil(name, result) if name == "neg" else result) & mask


def compute(name, kinds, values):
    if name in BINARY:
        return BINARY[name](*values)
    if name in ("set", "setp"):
        holds = getattr(operator, kinds[0])(*values[:2])
        holds = BINARY[kinds[1]](holds, values[2]) if values[2:] else holds
        return -holds if name == "set" else holds
    if name == "lop3":
        return sum(
            (
                values[3]
                >> sum((x >> n & 1) << 2 - i for i, x in enumerate(values[:3]))
                & 1
            )
            << n
            for n in range(32)
        )
    return {
        "mov": lambda a: a,
        "redux": lambda a, _: a,
        "cvt": lambda a: a,
        "neg": operator.neg,
        "popc": int.bit_count,
        "activemask": lambda: 1,
        "mad": lambda a, b, c: a * b + c,
        "selp": lambda a, b, c: a if c else b,
    }[name](*values)
