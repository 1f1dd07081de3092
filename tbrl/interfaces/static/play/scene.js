// The board with its score, its help line and the list of rules found.
import { renderRichText } from "./text.js";

const KEY_LABELS = { left: "←", up: "↑", down: "↓", right: "→" };

const getElement = (id) => document.getElementById(id);

export class SceneView {
  board = new Board(getElement("board-container"));
  #scene = null;
  #rideTimer = null;

  show({ progress, scene, dialog }) {
    const previous = this.#scene;
    clearTimeout(this.#rideTimer);
    this.#scene = scene && { ...scene, icons: new Map(scene.icons), sprites: new Map(Object.entries(scene.sprites)) };
    getElement("stage").hidden = !scene;
    getElement("stage").inert = Boolean(dialog);
    getElement("rules-panel").hidden = !scene?.rules;
    const scoreNodes = scene ? [`Score ${scene.score}`, ...renderInventory(scene.held, this.#scene.icons)] : [];
    getElement("score").replaceChildren(...scoreNodes);
    if (!scene) return;
    getElement("stage").classList.toggle("clickable", scene.actions.includes("click"));
    this.#animateRide(previous ? buildRideScenes(previous, scene.ride, scene.player_kind) : []);
    this.#showRules(progress);
  }

  showHelp(isPaused) {
    if (!this.#scene) return;
    const { player_kind: playerKind, icons } = this.#scene;
    const identity = renderRichText(["You are ", { icon: playerKind }, ". "], icons);
    getElement("help").replaceChildren(...identity, ...describeControls(this.#scene, isPaused));
  }

  // Draw each scene of a ride in turn, and then the current scene.
  #animateRide([rideScene, ...remaining]) {
    this.board.draw(rideScene ?? this.#scene);
    if (rideScene) this.#rideTimer = setTimeout(() => this.#animateRide(remaining), RIDE_CELL_MS);
  }

  #showRules(progress) {
    const { rules = [], new_rule_count: newRuleCount = 0, icons } = this.#scene;
    const list = getElement("rules");
    const contents = JSON.stringify([rules, newRuleCount, progress]);
    getElement("rules-panel").classList.toggle("highlighted", newRuleCount > 0);
    if (list.dataset.contents === contents) return;
    list.dataset.contents = contents;
    const rows = rules.map((rule, index) =>
      createElement("li", index >= rules.length - newRuleCount ? "new" : "", ...renderRichText(rule, icons)),
    );
    list.replaceChildren(...(rows.length ? rows : [createElement("li", "muted", "None yet. Try touching something.")]));
    list.scrollTop = list.scrollHeight;
  }
}

function describeControls({ actions, pace, unreachable }, isPaused) {
  if (unreachable) return [createElement("b", "loss", "You cannot reach that object from here.")];
  if (actions.includes("click")) return ["Click an object to walk to it."];
  // Keys go to the enclosing page until its frame has been clicked.
  if (!document.hasFocus()) return [createElement("b", "", "Click the board to use the keyboard.")];
  const renderKey = (label) => createElement("kbd", "", label);
  return [
    ...Object.keys(KEY_LABELS).filter((action) => actions.includes(action)).map((action) => renderKey(KEY_LABELS[action])),
    " move ",
    ...(actions.includes("use") ? [renderKey("Space"), " use "] : []),
    ...(actions.includes("wait") ? [renderKey("."), " wait "] : []),
    ...(pace ? (isPaused ? ["· Paused until you press one."] : [renderKey("Esc"), " pause"]) : []),
  ];
}
