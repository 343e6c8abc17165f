"""Usage: random_linalg.py FIRST:COUNT. Writes one function of one linalg.generic for each seed.

Loops and dimensions are in any order, and any role may have several loops or none. A dynamic
extent is 3 at run time.
"""

import random
import sys

DYNAMIC = 3


class Op:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.extents, self.reduced = [], set()

    def loops(self, most, least=0, reduced=False, may_open=False):
        """New loops, each as an index and its extent."""
        made = []
        for _ in range(self.random.randint(least, most)):
            name = f"l{len(self.extents)}"
            self.extents.append((name, self.random.randint(1, 4)))
            if reduced:
                self.reduced.add(name)
            made.append(self.extents[-1])
            if may_open and made[-1][1] == DYNAMIC:
                made[-1] = (name, "?")
        return made

    def slide(self, position, taps):
        """An index of the image, which may be longer than the windows need."""
        stride, dilation = self.random.randint(1, 3), self.random.randint(1, 2)
        offset, spare = (self.random.choice([0, 0, 0, 1, 2]) for _ in range(2))
        index = f"{position[0]} * {stride} + {taps[0]} * {dilation} + {offset}"
        return index, (position[1] - 1) * stride + (taps[1] - 1) * dilation + offset + spare + 1

    def window(self, is_pool):
        batch, groups = self.loops(2, may_open=True), self.loops(1)
        inputs = [] if is_pool else self.loops(1, reduced=True)
        outputs = [] if is_pool else self.loops(1)
        positions = self.loops(2, 1)
        taps = [self.loops(1, 1, reduced=True)[0] for _ in positions]
        image = batch + groups + inputs + list(map(self.slide, positions, taps))
        kernel = taps if is_pool else groups + inputs + outputs + taps
        combine = self.random.choice(["addf", "maximumf", "minimumf"])
        body = f"%r = arith.{combine} %acc, %a : f32" if is_pool else PRODUCT
        return image, kernel, batch + groups + outputs + positions, body

    def product(self):
        batch, rows, columns = self.loops(1, may_open=True), self.loops(2), self.loops(2)
        depth = self.loops(2, 1, reduced=True)
        return batch + rows + depth, batch + columns + depth, batch + rows + columns, PRODUCT

    def other(self):
        kept, reduced = self.loops(3, 1, may_open=True), self.loops(2, reduced=True)
        some = []
        for name, extent in self.random.sample(kept + reduced, self.random.randint(0, len(kept))):
            if extent != "?":
                name, extent = self.random.choice(
                    [(name, extent), (f"{name} floordiv 2", extent), (f"{name} * 2", 2 * extent)]
                )
            some.append((name, extent))
        combine = self.random.choice(["addf", "maximumf", "minnumf"])
        body = f"%t = arith.subf %a, %b : f32\n  %r = arith.{combine} %t, %acc : f32"
        return kept + reduced, some, kept, body

    def write(self, name):
        *operands, body = self.random.choice(
            [lambda: self.window(False), lambda: self.window(True), self.product, self.other]
        )()
        loops = [loop for loop, _ in self.extents]
        self.random.shuffle(loops)
        maps, types = [], []
        for dims in operands:
            dims = dims + [("0", 1)] * (self.random.random() < 0.2)
            self.random.shuffle(dims)
            maps.append(f"affine_map<({', '.join(loops)}) -> ({', '.join(d for d, _ in dims)})>")
            types.append(f"tensor<{''.join(f'{extent}x' for _, extent in dims)}f32>")
        kinds = ", ".join('"reduction"' if each in self.reduced else '"parallel"' for each in loops)
        a, b, c = types
        print(f"""func.func @{name}(%x: {a}, %y: {b}, %z: {c}) -> {c} {{
  %0 = linalg.generic {{indexing_maps = [{", ".join(maps)}], iterator_types = [{kinds}]}}
      ins(%x, %y : {a}, {b}) outs(%z : {c}) {{
  ^bb0(%a: f32, %b: f32, %acc: f32):
    {body}
    linalg.yield %r : f32
  }} -> {c}
  return %0 : {c}
}}""")


PRODUCT = "%t = arith.mulf %a, %b : f32\n    %r = arith.addf %acc, %t : f32"

first, count = map(int, sys.argv[1].split(":"))
for seed in range(first, first + count):
    Op(seed).write(f"seed{seed}")
