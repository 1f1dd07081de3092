// One side of a replay: a record's board and cards, and its selection of runs.
// A `frame` indexes all of the panel's scenes. An `offset` counts from the first frame of the selection.

const ACTION_ARROWS = { up: "↑", down: "↓", left: "←", right: "→" };
const OUTCOME_CAPTIONS = { win: "Won", loss: "Lost", stuck: "Stuck" };
const TASK_AVATAR_KIND = "avatar";
const MIN_WIDE_ASPECT_RATIO = 1.25;

class ReplayPanel {
  #root = document.getElementById("panel-template").content.firstElementChild.cloneNode(true);
  #frame = 0;
  #rank = 0;

  // `onSeek` receives the offset of a frame that the user clicked. `onSelectRun` follows a change of selection.
  constructor(data, { parent, allPanels, onSeek, onSelectRun }) {
    const { timeline, animations } = data;
    Object.assign(this, { timeline, scenes: buildScenes(animations), onSeek, onSelectRun });
    let frameCount = 0;
    this.runs = animations.map(({ outcome, frames }, index) => ({
      number: data.run_numbers[index],
      outcome,
      firstFrame: frameCount,
      lastFrame: (frameCount += frames.length) - 1,
    }));
    parent.append(this.#root);
    this.#query("h1").textContent = data.title;
    const player = [data.player_type, data.player].filter(Boolean).join(": ");
    this.#query(".player").textContent = data.has_inferred_beliefs ? `${player} · beliefs inferred by the model` : player;
    this.board = new Board(this.#query(".board-container"));
    this.#createRunSelector();
    const seekFrame = (frame) => this.#seekFrame(frame);
    const axisLimit = computeAxisLimit(timeline, allPanels.map((panel) => panel.timeline));
    this.views = [
      new DiscoveryList(this.#query(".discoveries"), data, seekFrame),
      new AnswerList(this.#query(".answers"), data, seekFrame),
      new MarginalList(this.#query(".marginals"), data),
      new TheoryList(this.#query(".theories"), data, (rank) => this.#selectRank(rank)),
      new SubgoalTable(this.#query(".subgoals"), data),
      new ChainView(this.#query(".chains"), data),
      new TimelinePlot(this.#query(".timeline"), timeline, this.runs, axisLimit, seekFrame),
    ];
    this.#arrangeCards(allPanels);
  }

  get lastOffset() {
    return this.#selection.lastFrame - this.#selection.firstFrame;
  }

  get discoveryOffsets() {
    const offsets = this.timeline.discoveries.map(({ frame }) => frame - this.#selection.firstFrame);
    return offsets.filter((offset) => offset >= 0 && offset <= this.lastOffset);
  }

  // Draw the frame at `offset`, or the selection's last frame if `offset` is past it.
  show(offset) {
    this.#frame = this.#selection.firstFrame + Math.min(offset, this.lastOffset);
    this.board.draw(this.scenes[this.#frame]);
    this.#showCards();
  }

  // Return the scenes that animate the belt ride, if any, that leads to the frame at `offset`.
  getRideScenes(offset) {
    if (offset > this.lastOffset) return [];
    const frame = this.#selection.firstFrame + offset;
    return buildRideScenes(this.scenes[frame - 1], this.scenes[frame].ride, TASK_AVATAR_KIND);
  }

  get #selection() {
    return this.runs[this.runSelector.value] ?? { firstFrame: 0, lastFrame: this.scenes.length - 1 };
  }

  #query(selector) {
    return this.#root.querySelector(selector);
  }

  #createRunSelector() {
    const formatRun = ({ number, outcome, firstFrame, lastFrame }) =>
      `Run ${number}: ${outcome ?? "incomplete"}, ${formatCount(lastFrame - firstFrame, "step")}`;
    this.runSelector = this.#query("select");
    this.runSelector.hidden = this.runs.length === 1;
    this.runSelector.append(
      new Option(`All ${this.runs.length} runs`, "all"),
      ...this.runs.map((run, index) => new Option(formatRun(run), index)),
    );
    this.runSelector.addEventListener("change", this.onSelectRun);
  }

  // Size the board's card from the largest level of either panel, so that the two sides line up.
  #arrangeCards(allPanels) {
    const animations = allPanels.flatMap((panel) => panel.animations);
    const [columnCount, rowCount] = ["width", "height"].map((key) => Math.max(...animations.map((animation) => animation[key])));
    this.#root.style.setProperty("--column-count", columnCount);
    this.#root.style.setProperty("--row-count", rowCount);
    this.#root.classList.toggle("board-only", this.views.every(({ card }) => card.hidden));
    // A wide board leaves space for the timeline below it. A tall one needs the whole height.
    if (allPanels.length > 1 || columnCount / rowCount >= MIN_WIDE_ASPECT_RATIO) {
      this.#query(".board-column").append(this.#query(".timeline"));
    }
  }

  // A frame outside the selected run moves the selection to that frame's run.
  #seekFrame(frame) {
    if (frame < this.#selection.firstFrame || frame > this.#selection.lastFrame) {
      this.runSelector.value = this.scenes[frame].runIndex;
      this.onSelectRun();
    }
    this.onSeek(frame - this.#selection.firstFrame);
  }

  #selectRank(rank) {
    this.#rank = rank;
    this.#showCards();
  }

  // The cursor that each card receives describes the current frame.
  #showCards() {
    const frame = this.#frame;
    const scene = this.scenes[frame];
    const gameIndex = this.timeline.game_indices[scene.runIndex];
    const posterior = this.timeline.posteriors.findLast((candidate) => candidate.frame <= frame);
    const discoveries = this.timeline.discoveries.filter(
      (discovery) => discovery.game_index === gameIndex && discovery.frame <= frame,
    );
    const rank = this.#rank < posterior?.top_particles.length ? this.#rank : 0;
    this.#showCaption(scene);
    for (const view of this.views) view.show({ frame, scene, gameIndex, posterior, discoveries, rank });
  }

  #showCaption({ animation, runIndex, step, score, held, icons, isLast }) {
    const { number, outcome } = this.runs[runIndex];
    this.#query(".status").replaceChildren(
      `${animation.title} · run ${number} · step ${step} · score ${score}`,
      ...renderInventory(held, icons),
    );
    const action = isLast ? null : this.scenes[this.#frame + 1].action;
    const label = isLast ? (OUTCOME_CAPTIONS[outcome] ?? "Incomplete") : `${ACTION_ARROWS[action] ?? ""} ${action}`;
    const [, intent] = this.timeline.intents.findLast(([frame]) => frame <= this.#frame);
    this.#query(".caption").replaceChildren(
      createElement("span", `action ${isLast ? outcome : ""}`, label),
      createElement("span", "intent", ...renderWithIcons(isLast ? "" : intent, icons)),
    );
  }
}
