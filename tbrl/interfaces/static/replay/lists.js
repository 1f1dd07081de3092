// The cards that list discoveries, answers, subgoals, probabilities and theories. Each `show` takes a cursor: see ReplayPanel.

const HIGHLIGHT_FRAMES = 10;

// List `events`, each with a `frame`, and scroll to the latest. A click on one calls `onSeek` with its frame.
function showEvents(list, events, { frame, scene }, renderEvent, onSeek) {
  const isRecent = (event) => frame - event.frame < HIGHLIGHT_FRAMES;
  const renderRow = (event) => {
    const row = renderEvent(event);
    row.classList.toggle("new", isRecent(event));
    row.addEventListener("click", () => onSeek(event.frame));
    return row;
  };
  const renderRows = () => (events.length ? events.map(renderRow) : [createElement("li", "empty", "None yet.")]);
  const key = [scene.runIndex, events.length, events.filter(isRecent).length];
  if (updateChildren(list, key, renderRows)) list.scrollTop = list.scrollHeight;
}

class DiscoveryList {
  constructor(card, { timeline }, onSeek) {
    Object.assign(this, { card, outcomes: timeline.outcomes, onSeek });
    card.hidden = !timeline.discoveries.length;
  }

  show(cursor) {
    const renderDiscovery = ({ statement }) =>
      renderStatement("li", statement, this.outcomes[statement], cursor.scene.icons);
    showEvents(this.card.querySelector("ol"), cursor.discoveries, cursor, renderDiscovery, this.onSeek);
  }
}

class AnswerList {
  constructor(card, { timeline, questions }, onSeek) {
    const answers = timeline.answers.map(([frame, answer]) => ({ frame, ...answer }));
    Object.assign(this, { card, answers, questions, onSeek });
    card.hidden = !answers.length;
  }

  show(cursor) {
    const answers = this.answers.filter(({ frame }) => frame <= cursor.frame);
    showEvents(this.card.querySelector("ol"), answers, cursor, (answer) => this.#renderAnswer(answer), this.onSeek);
  }

  #renderAnswer(answer) {
    const question = this.questions.find(({ bias, pair }) => bias === answer.bias && pair === answer.pair);
    const renderRating = (side) =>
      createElement("div", "rating", createElement("span", "", `${side} ${answer[side]}`), createElement("span", "muted", question?.[side] ?? ""));
    const sides = ["upheld", "violated"].filter((side) => side in answer);
    return createElement("li", "", createElement("b", "", `${answer.bias} ${answer.pair}`), ...sides.map(renderRating));
  }
}

// The subgoals of the planner's last decision, with each term of their values. The selected one is first.
class SubgoalTable {
  constructor(card, { timeline }) {
    Object.assign(this, { card, decisions: timeline.decisions });
    card.hidden = !timeline.decisions.length;
  }

  show({ frame, scene }) {
    const decision = this.decisions.findLast((candidate) => candidate.frame <= frame);
    const subgoals = decision?.frame >= frame - scene.step ? decision.subgoals : [];
    const names = [...new Set(subgoals.flatMap(([, terms]) => Object.keys(terms)))];
    const renderRow = (tag, label, cells) =>
      createElement("tr", "", createElement(tag, "", ...label), ...cells.map((cell) => createElement(tag, "", cell)));
    const formatTerm = (term) => (Math.abs(term) >= 0.0005 ? term.toFixed(3) : "0");
    const rows = subgoals.map(([text, terms]) => {
      const values = names.map((name) => terms[name] ?? 0);
      const total = values.reduce((sum, value) => sum + value, 0);
      return renderRow("td", renderWithIcons(text, scene.icons), [total, ...values].map(formatTerm));
    });
    this.card.querySelector(".note").textContent = rows.length ? formatAge(frame - decision.frame) : "";
    const header = rows.length ? [renderRow("th", [], ["value", ...names])] : [];
    this.card.querySelector("table").replaceChildren(...header, ...rows);
  }
}

// The marginal probability of each inferred class, and of each statement that was not observed.
class MarginalList {
  constructor(card, { timeline }) {
    Object.assign(this, { card, outcomes: timeline.outcomes });
    card.hidden = !timeline.posteriors.some(({ probabilities }) => probabilities.length);
  }

  show({ scene, posterior }) {
    const renderRow = ([statement, probability]) => {
      const row = renderStatement("li", statement, this.outcomes[statement], scene.icons);
      row.prepend(createElement("b", "", `${probability.toFixed(2)} `));
      return row;
    };
    updateChildren(this.card.querySelector("ol"), [posterior?.frame], () =>
      posterior?.probabilities.length ? posterior.probabilities.map(renderRow) : [createElement("li", "empty", "None yet.")],
    );
  }
}

class TheoryList {
  constructor(card, { timeline, weights }, onSelect) {
    Object.assign(this, { card, outcomes: timeline.outcomes, weights, onSelect });
    card.hidden = !timeline.posteriors.length;
  }

  show({ frame, scene, posterior, discoveries, rank }) {
    const particles = posterior?.top_particles ?? [];
    const isStale = discoveries.at(-1)?.frame > posterior?.frame;
    this.card.querySelector(".note").textContent = posterior
      ? `${particles.length} of ${posterior.particle_count}, ${formatAge(frame - posterior.frame)}` +
        (isStale ? ", before the last discovery" : "")
      : "";
    const renderRow = (particle, index) => {
      const row = createElement("li", "theory", this.#renderSummary(particle), this.#renderGuesses(particle, scene.icons));
      row.classList.toggle("selected", index === rank);
      row.addEventListener("click", () => this.onSelect(index));
      return row;
    };
    updateChildren(this.card.querySelector("ol"), [posterior?.frame, rank], () =>
      posterior ? particles.map(renderRow) : [createElement("li", "empty", "None yet.")],
    );
  }

  #renderSummary({ weight, guesses, broken }) {
    const bar = createElement("span");
    bar.style.width = `${100 * weight}%`;
    const renderViolation = (bias) =>
      Object.assign(createElement("span", this.weights[bias] ? "bias" : "bias lesioned", `breaks ${bias}`), {
        title: `weight ${this.weights[bias] ?? 0}`,
      });
    return createElement(
      "div",
      "summary",
      createElement("span", "weight", `${(100 * weight).toFixed(0)}%`),
      createElement("span", "bar", bar),
      createElement("span", "muted", formatCount(guesses.length, "guess", "guesses")),
      ...(broken.length ? broken.map(renderViolation) : [createElement("span", "win", "meets every bias")]),
    );
  }

  #renderGuesses({ guesses }, icons) {
    return createElement("ul", "statements", ...guesses.map((guess) => renderStatement("li", guess, this.outcomes[guess], icons)));
  }
}
