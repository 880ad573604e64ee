"""Results as Markdown tables, and as a plot of latency against size."""

from math import log10

_NAMES = {
    "nianlun": "Nianlun",
    "nianlun-words": "Nianlun, no encoder",
    "mempalace": "MemPalace",
    "mempalace-minilm": "MemPalace, own encoder",
    "mem0": "mem0",
    "bm25s": "bm25s",
}
_COLOURS = {
    "nianlun": "#b45309",
    "mempalace": "#2563eb",
    "mempalace-minilm": "#0d9488",
    "mem0": "#7c3aed",
    "bm25s": "#6b7280",
}
_SPEEDS = {
    "recall p50, ms": ("recall", "p50"),
    "recall p95, ms": ("recall", "p95"),
    "embedding alone p50, ms": ("embedding", "p50"),
    "context p95, ms": ("context", "p95"),
    "long message p95, ms": ("long context", "p95"),
    "write p50, ms": ("write", "p50"),
    "start, s": ("start", None),
    "resident, MB": ("resident", None),
    "import, s": ("import", None),
}


def _table(head, rows):
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def _figure(found, name, part):
    value = found.get(name, {}).get(part) if part else found.get(name)
    return "-" if value is None else f"{value:.{0 if value >= 100 else 1 if value >= 2 else 2}f}"


def _sizes(results, name):
    return sorted((int(size), found) for size, found in results.get(name, {}).items() if "recall" in found)


def tables(results):
    quality = {name: results[name]["0"] for name in _NAMES if "0" in results.get(name, {})}
    sets = list(next(iter(quality.values()))["sets"]) if quality else []
    made = []
    for title, what in [("Recall at 10", "recall"), ("Unrelated injected", "unrelated"), ("Gold injected", "injected")]:
        rows = [
            [f"{_NAMES[name]} ({found['version']})", *(f"{found['sets'][one][what]:.1f}" for one in sets)]
            for name, found in quality.items()
            if what in found["sets"][sets[0]]
        ]
        made.append(_table([f"{title}, %", *sets], rows))
    rows = [
        [f"{size:,}", _NAMES[name], *(_figure(found, *where) for where in _SPEEDS.values())]
        for name in _NAMES
        for size, found in _sizes(results, name)
    ]
    rows.sort(key=lambda row: int(row[0].replace(",", "")))
    return "\n\n".join([*made, _table(["Memories", "System", *_SPEEDS], rows)])


def plot(results):
    """Both axes are logarithmic: 1,000 to 100,000 memories, and 0.1 to 1,000 ms."""

    def x(size):
        return round(70 + (log10(size) - 3) * 240)

    def y(ms):
        return round(320 - (log10(max(ms, 0.1)) + 1) * 70)

    def text(left, top, words, anchor="middle", colour="#374151"):
        return f'<text x="{left}" y="{top}" text-anchor="{anchor}" fill="{colour}">{words}</text>'

    parts = ['<rect width="680" height="370" fill="#fff"/>', text(310, 22, "Recall latency: p50 solid, p95 dashed")]
    for ms in (0.1, 1, 10, 100, 1000):
        parts += [f'<path d="M70 {y(ms)}H550" stroke="#e5e7eb"/>', text(62, y(ms) + 4, f"{ms:g} ms", "end")]
    parts += [text(x(size), 340, f"{size:,}") for size in (1000, 6000, 20_000, 100_000)] + [text(310, 360, "memories")]
    for name, colour in _COLOURS.items():
        if measured := _sizes(results, name):
            for part, dashes in (("p50", "none"), ("p95", "4 4")):
                points = " ".join(f"{x(size)},{y(found['recall'][part])}" for size, found in measured)
                style = f'fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"'
                parts.append(f'<polyline points="{points}" {style}/>')
            size, found = measured[-1]
            parts.append(text(x(size) + 8, y(found["recall"]["p95"]), _NAMES[name], "start", colour))
    head = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 680 370" font-family="sans-serif" font-size="13">'
    return "\n".join([head, *parts, "</svg>\n"])
