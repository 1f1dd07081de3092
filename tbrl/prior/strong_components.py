"""Strongly connected components, which are the recursive parts of a program."""

from collections.abc import Callable, Hashable, Iterable, Iterator


def find_strong_components[Node: Hashable](
    roots: Iterable[Node], get_successors: Callable[[Node], Iterable[Node]]
) -> Iterator[list[Node]]:
    """Yield the strongly connected components reachable from `roots`, each after all that it can reach.

    This is the path-based algorithm of Gabow (2000). It is iterative, because paths can be long.
    """
    stack_indices: dict[Node, int] = {}  # -1 once the node is in a component
    stack: list[Node] = []
    boundaries: list[int] = []
    path: list[tuple[int, Iterator[Node]]] = [(-1, iter(roots))]
    while path:
        parent_index, successors = path[-1]
        for node in successors:
            index = stack_indices.get(node)
            if index is None:
                stack_indices[node] = len(stack)
                boundaries.append(len(stack))
                path.append((len(stack), iter(get_successors(node))))
                stack.append(node)
                break
            while 0 <= index < boundaries[-1]:
                boundaries.pop()
        else:
            path.pop()
            if boundaries and boundaries[-1] == parent_index:
                component = stack[boundaries.pop() :]
                del stack[parent_index:]
                for node in component:
                    stack_indices[node] = -1
                yield component
