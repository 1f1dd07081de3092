"""The minimum-cost assignment problem."""

import math
from collections.abc import Sequence


def compute_assignment_cost(costs: Sequence[Sequence[float]]) -> float:
    """Return the least total cost of giving each row of `costs` its own column. It may be infinite.

    This is the Hungarian algorithm with shortest augmenting paths.
    """
    if not costs:
        return 0
    column_count = len(costs[0])
    row_potentials, column_potentials = [0.0] * len(costs), [0.0] * column_count
    column_rows = [-1] * column_count
    total = 0.0
    for new_row in range(len(costs)):
        distances, predecessors = [math.inf] * column_count, [-1] * column_count
        unvisited, visited = list(range(column_count)), []
        row, column, distance = new_row, -1, 0.0
        while row >= 0:
            row_costs, offset = costs[row], distance - row_potentials[row]
            distance, nearest = math.inf, -1
            for other in unvisited:
                if (candidate := offset + row_costs[other] - column_potentials[other]) < distances[other]:
                    distances[other], predecessors[other] = candidate, column
                if distances[other] < distance:
                    distance, nearest = distances[other], other
            if nearest < 0:
                return math.inf
            unvisited.remove(column := nearest)
            visited.append(column)
            row = column_rows[column]
        total += distance
        row_potentials[new_row] = distance
        for other in visited[:-1]:
            row_potentials[column_rows[other]] += distance - distances[other]
            column_potentials[other] -= distance - distances[other]
        while column >= 0:
            previous = predecessors[column]
            column_rows[column] = column_rows[previous] if previous >= 0 else new_row
            column = previous
    return total
