// The card that plots uncertainty over all frames or, without posteriors, the number of discoveries.

const PLOT_MARGIN = { left: 26, right: 8, top: 18, bottom: 14 };
const MIN_WIDTH_FOR_RUN_LABEL = 36;
const MIN_WIDTH_FOR_OUTCOME_LABEL = 80;

// Return the [frame, value] points of the step curve of `timeline`.
function getCurve({ posteriors, discoveries }) {
  if (posteriors.length) return posteriors.map(({ frame, entropy }) => [frame, entropy]);
  return [[0, 0], ...discoveries.map(({ frame }, index) => [frame, index + 1])];
}

// Return the upper limit of the y axis of `timeline`, shared with those of `allTimelines` that plot the same quantity.
function computeAxisLimit(timeline, allTimelines) {
  const comparable = allTimelines.filter(({ posteriors }) => !posteriors.length === !timeline.posteriors.length);
  return Math.ceil(comparable.flatMap(getCurve).reduce((limit, [, value]) => Math.max(limit, value), 1));
}

class TimelinePlot {
  #frame = 0;
  #cursorLine = createSvgElement("line", { class: "cursor" });

  // `runs` are as in ReplayPanel. A click calls `onSeek` with the frame under the pointer.
  constructor(card, timeline, runs, axisLimit, onSeek) {
    Object.assign(this, { card, timeline, runs, axisLimit, lastFrame: runs.at(-1).lastFrame });
    card.hidden = !timeline.posteriors.length && !timeline.discoveries.length;
    card.querySelector(".title").textContent = timeline.posteriors.length ? "Uncertainty" : "Discoveries";
    this.container = card.querySelector(".plot");
    this.container.addEventListener("click", ({ clientX }) => {
      const offset = clientX - this.container.getBoundingClientRect().left - PLOT_MARGIN.left;
      const frame = Math.round(offset / (this.#getX(1) - this.#getX(0)));
      onSeek(Math.max(0, Math.min(this.lastFrame, frame)));
    });
    new ResizeObserver(() => this.#draw()).observe(this.container);
  }

  show({ frame, posterior }) {
    this.#frame = frame;
    this.card.querySelector(".note").textContent = posterior ? `${posterior.entropy.toFixed(1)} bits` : "";
    this.#moveCursor();
  }

  #moveCursor() {
    this.#cursorLine.setAttribute("transform", `translate(${this.#getX(this.#frame)})`);
  }

  #getX(frame) {
    const width = (this.width ?? 0) - PLOT_MARGIN.left - PLOT_MARGIN.right;
    return PLOT_MARGIN.left + (frame / Math.max(1, this.lastFrame)) * width;
  }

  #draw() {
    this.width = this.container.clientWidth;
    const { left, top } = PLOT_MARGIN;
    const [right, bottom] = [this.#getX(this.lastFrame), this.container.clientHeight - PLOT_MARGIN.bottom];
    const getY = (value) => bottom - (value / this.axisLimit) * (bottom - top);
    const points = getCurve(this.timeline).map(([frame, value]) => [this.#getX(frame), getY(value)]);
    const path = `M${points[0]}${points.map(([x, y]) => `H${x}V${y}`).join("")}H${right}`;
    const renderTick = (value) => createSvgElement("text", { x: left - 7, y: getY(value) + 4, "text-anchor": "end" }, `${value}`);
    const renderMark = ({ frame, statement }) => {
      const outcome = this.timeline.outcomes[statement] ?? "";
      return createSvgElement("circle", { class: `mark ${outcome}`, cx: this.#getX(frame), cy: bottom, r: 5 }, createSvgElement("title", {}, statement));
    };
    this.#cursorLine.setAttribute("y1", top - 4);
    this.#cursorLine.setAttribute("y2", bottom + 8);
    this.#moveCursor();
    this.container.replaceChildren(
      createSvgElement(
        "svg",
        { role: "img", "aria-label": "Uncertainty and discoveries" },
        createSvgElement("path", { class: "area", d: `${path}V${bottom}H${points[0][0]}Z` }),
        createSvgElement("path", { class: "curve", d: path }),
        ...[0, this.axisLimit].map(renderTick),
        ...this.runs.flatMap((run) => this.#renderRunStart(run, bottom)),
        createSvgElement("line", { class: "axis", x1: left, x2: right, y1: bottom, y2: bottom }),
        ...this.timeline.discoveries.map(renderMark),
        this.#cursorLine,
      ),
    );
  }

  #renderRunStart({ number, outcome, firstFrame, lastFrame }, bottom) {
    const x = this.#getX(firstFrame);
    const width = this.#getX(Math.min(lastFrame + 1, this.lastFrame)) - x;
    const label = `run ${number}${width > MIN_WIDTH_FOR_OUTCOME_LABEL && outcome ? `: ${outcome}` : ""}`;
    return [
      createSvgElement("line", { class: "axis", x1: x, x2: x, y1: 0, y2: bottom }),
      ...(width > MIN_WIDTH_FOR_RUN_LABEL ? [createSvgElement("text", { x: x + 4, y: 10 }, label)] : []),
    ];
  }
}
