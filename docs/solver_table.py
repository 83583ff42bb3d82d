"""Write the table in solvers.md from the solvers' own answers."""

import re
from pathlib import Path

import edgewright as ew
from edgewright.extend import refusal_of
from edgewright.penalties import L1, MC, Group, JointLog, Tikhonov

PAGE = Path(__file__).with_name("solvers.md")
PENALTIES = {
    "l1": L1(1),
    "MC": MC(1, 1),
    "MC + Tikhonov": MC(1, 1) + Tikhonov(1),
    "joint log": JointLog(1, 1),
    "group or fused": Group(1),
}


def built_in(role):
    return {entry.name: entry.factory() for entry in ew.get_registry().of(role) if entry.package == "edgewright"}


def table():
    solvers = built_in("solver")
    lines = [f"| Model | Penalty | {' | '.join(f'`{name}`' for name in solvers)} |", "|---" * (len(solvers) + 2) + "|"]
    for name, model in built_in("model").items():
        if name == "symmetric":  # It is solved as a precision is.
            continue
        answers = {}
        for label, penalty in PENALTIES.items():
            willing = [solver for solver in solvers.values() if not refusal_of(solver, model, penalty)]
            fastest = max(willing, key=lambda solver, penalty=penalty: solver.speed(model, penalty))
            row = [
                "**yes**"
                if solver is fastest
                else "yes"
                if solver in willing
                else f"no: {refusal_of(solver, model, penalty)}"
                for solver in solvers.values()
            ]
            answers.setdefault(" | ".join(row), []).append(label)
        lines += [f"| {name} | {', '.join(labels)} | {row} |" for row, labels in answers.items()]
    return "\n".join(lines)


def updated_page():
    return re.sub(r"(?s)(?<=<!-- solver table -->\n).*?(?=<!-- end -->)", table() + "\n", PAGE.read_text("utf-8"))


if __name__ == "__main__":
    PAGE.write_text(updated_page(), "utf-8")
