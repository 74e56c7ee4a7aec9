"""Population probabilities, written out in those of the sample and of the table."""

from ...estimand import Source
from ...estimand.simplify import Chance, Powers, Simplifier, alone, chances_in, multiplied
from ...procedures.districts import NOTHING, SAMPLE, TABLE, FactorGraph
from ...text.names import NodeSet

POPULATION = Source.TARGET


class Reweighter:
    """For a graph whose table extends to every variable of the probabilities that it is given."""

    def __init__(self, graph: FactorGraph) -> None:
        self.graph, self.algebra = graph, Simplifier(graph)

    def sourced(self, formula: Powers) -> Powers:
        """Each probability that the table or the sample gives as it stands, marked as theirs."""
        return self.algebra.tidy(self.algebra.replaced(formula, self._sourced))

    def written_out(self, formula: Powers) -> Powers:
        """A sourced formula, with the remaining population probabilities by Bayes' rule."""
        return self.algebra.tidy(self.algebra.replaced(formula, self._written_out))

    def definition(self, formula: Powers) -> tuple[Powers, Powers] | None:
        """P(t⁺) = P*(t⁺∖t | t) P(t), if a sourced formula takes several probabilities from it."""
        uses = [chance for chance in chances_in(formula) if chance.source is POPULATION]
        if len(uses) < 2:
            return None
        names = NOTHING.union(*(chance.names for chance in uses))
        return alone(Chance(POPULATION, names, NOTHING)), self._joint(names)

    def _sourced(self, chance: Chance) -> Powers:
        if chance.source is not TABLE or chance.names <= self.graph.table:
            return alone(chance)
        if chance.of.isdisjoint(self.graph.connected(self.graph.s, chance.given)):
            return self.algebra.chance(SAMPLE, chance.of, chance.given)
        return alone(Chance(POPULATION, chance.of, chance.given))

    def _written_out(self, chance: Chance) -> Powers:
        if chance.source is not POPULATION:
            return alone(chance)
        joint = self._joint(chance.names)
        return self.algebra.normalised(chance.of, joint) if chance.given else joint

    def _joint(self, names: NodeSet) -> Powers:
        graph, screen = self.graph, self.graph.table
        for node in sorted(screen - names):
            if (names - graph.table).isdisjoint(graph.connected(graph.s, screen - {node})):
                screen -= {node}
        tabled = self.algebra.chance(TABLE, screen)
        sampled = self.algebra.chance(SAMPLE, names - screen, screen)
        return self.algebra.total(screen - names, multiplied(tabled, sampled))
