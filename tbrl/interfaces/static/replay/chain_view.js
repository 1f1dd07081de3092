// The card that draws the causal chains of the selected theory, and states their age.

const MIN_GRAPH_ZOOM = 0.78;

class ChainView {
  #direction = "forward";
  #cursor = null;

  constructor(card, { chains }) {
    Object.assign(this, { card, graphs: chains.graphs, snapshots: chains.snapshots });
    card.hidden = !this.graphs.length;
    this.container = card.querySelector(".graph");
    for (const tab of card.querySelectorAll(".tabs button")) {
      tab.addEventListener("click", () => {
        this.#direction = tab.dataset.direction;
        this.show(this.#cursor);
      });
    }
    new ResizeObserver(() => this.#fitTrees()).observe(card);
  }

  show(cursor) {
    this.#cursor = cursor;
    const { frame, scene, posterior } = cursor;
    const { snapshot, rank, staleReason = "" } = this.#findSnapshot(cursor);
    const graphIndex = snapshot?.graph_indices[rank];
    const graph = this.graphs[graphIndex];
    const subject = posterior ? `of theory ${rank + 1}` : "of the rules found";
    const legend = posterior ? "; guesses are dashed" : "";
    const omitted = graph?.omitted_count ? `; ${graph.omitted_count} not drawn` : "";
    this.card.querySelector(".note").textContent = graph ? `${subject}, ${formatAge(frame - snapshot.frame)}${legend}${omitted}` : "";
    Object.assign(this.card.querySelector(".warning"), { hidden: !staleReason, textContent: staleReason });
    this.card.classList.toggle("stale", Boolean(staleReason));
    for (const tab of this.card.querySelectorAll(".tabs button")) {
      tab.classList.toggle("selected", tab.dataset.direction === this.#direction);
    }
    const trees = (this.#direction === "forward" ? [graph?.forward] : (graph?.reverse ?? [])).filter((tree) => tree?.length);
    const renderTrees = () =>
      trees.length ? trees.map((tree) => renderTree(tree, scene.icons)) : [createElement("p", "empty", "No chain yet.")];
    if (updateChildren(this.container, [graphIndex, this.#direction], renderTrees)) this.#fitTrees();
  }

  // Return the snapshot and rank to draw. If they are not the selected theory as it is now, also say why.
  #findSnapshot({ frame, gameIndex, discoveries, rank }) {
    const isPast = (snapshot) => snapshot.frame <= frame && snapshot.game_index === gameIndex;
    const hasGraph = (snapshot, index) => Number.isInteger(snapshot.graph_indices[index]);
    const latest = this.snapshots.findLast(isPast);
    if (!latest) return {};
    if (hasGraph(latest, rank)) {
      const isStale = discoveries.at(-1)?.frame > latest.frame;
      return { snapshot: latest, rank, staleReason: isStale ? "Out of date: these chains precede the last discovery." : "" };
    }
    const snapshot = this.snapshots.findLast((candidate) => isPast(candidate) && hasGraph(candidate, 0));
    const staleReason =
      snapshot === latest
        ? `Theory ${rank + 1} has no chains at this frame. These are of theory 1.`
        : "Out of date: the theory has changed since these chains.";
    return snapshot ? { snapshot, rank: 0, staleReason } : {};
  }

  #fitTrees() {
    const trees = this.container.querySelectorAll(":scope > ul");
    for (const tree of trees) tree.style.zoom = 1;
    const { clientWidth, scrollWidth } = this.container;
    if (scrollWidth <= clientWidth) return;
    for (const tree of trees) tree.style.zoom = Math.max(MIN_GRAPH_ZOOM, (clientWidth - 8) / scrollWidth);
  }
}

// Each of `vertices` comes after its `parent`, which is an index into them or null.
function renderTree(vertices, icons) {
  const root = createElement("ul");
  const items = [];
  for (const { text, is_statement: isStatement, outcome, is_guess: isGuess, derivation, parent } of vertices) {
    const vertex = Object.assign(renderStatement("div", text, outcome, icons), { className: "vertex", title: derivation });
    vertex.classList.toggle("step", !isStatement);
    vertex.classList.toggle("guessed", isGuess);
    items.push(createElement("li", "", vertex));
    const parentItem = items[parent];
    const list = parentItem ? (parentItem.querySelector(":scope > ul") ?? parentItem.appendChild(createElement("ul"))) : root;
    list.append(items.at(-1));
  }
  return root;
}
