"""Whether a known proof shows that the sample alone cannot determine the target."""

from ..model.query import Problem, Target
from .collapsing import forward_procedure
from .dag import Dag


def provably_impossible(problem: Problem) -> bool:
    dag = Dag(problem.graph)
    x, y, selected, given = problem.exposure, problem.outcome, problem.selected, problem.given
    if len(selected) != 1 or dag.children[selected[0]]:
        return False
    if problem.target is Target.CONDITIONAL:
        return not dag.separated(y, selected, x + given)
    dag = dag.cut_at(into=given, out_of=given)
    if problem.target is Target.EFFECT:
        return not dag.ancestors(y, avoiding=x).isdisjoint(dag.ancestors(selected))
    if problem.target is not Target.ODDS_RATIO or y[0] not in dag.children[x[0]]:
        return False
    if selected[0] not in forward_procedure(dag, problem, (), dag.order):
        return True
    causes = set(dag.parents[selected[0]]).difference(x, y)
    for node in set(dag.order).difference(problem.covariates, x, y):
        shared = causes.intersection(dag.children[node])
        firsts, seconds = (shared.intersection(dag.children[end]) for end in x + y)
        if firsts and seconds and len(firsts | seconds) > 1:
            return True
    return False
