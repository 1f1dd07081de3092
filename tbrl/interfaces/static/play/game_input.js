// Turns keys and clicks on the board into events, and runs the clock of a game in which things move.
import { convertToSeconds } from "./connection.js";

export const ARROW_ACTIONS = { ArrowUp: "up", ArrowDown: "down", ArrowLeft: "left", ArrowRight: "right" };
const KEY_ACTIONS = { ...ARROW_ACTIONS, " ": "use", ".": "wait" };
const MAX_BUFFERED_PRESSES = 3;

export class GameInput {
  // Whether the player has acted since the last pause. The clock runs only while this holds.
  isActive = false;
  #scene = null;
  #timer = null;
  // When the current scene was drawn, on the clock of `performance.now()`.
  #sceneTimestamp = 0;
  // Presses that no tick has used yet, and the keys that are down: both oldest first.
  #presses = [];
  #heldActions = [];
  #connection;
  #onChange;

  constructor(connection, board, onChange) {
    this.#connection = connection;
    this.#onChange = onChange;
    addEventListener("keydown", (event) => this.#handleKeyDown(event));
    addEventListener("keyup", (event) => this.#release(KEY_ACTIONS[event.key]));
    addEventListener("blur", () => this.pause());
    addEventListener("focus", onChange);
    document.addEventListener("visibilitychange", () => this.pause());
    board.canvas.addEventListener("click", (event) => {
      if (!this.#accepts("click")) return;
      this.#setActive(true);
      connection.send({ action: "click", cell: board.getCellAt(event) }, { isClocked: true, timestamp: event.timeStamp });
    });
  }

  // `scene` is null while there is nothing to play.
  setScene(scene) {
    this.#scene = scene ?? null;
    this.#sceneTimestamp = performance.now();
    if (scene) this.#updateTimer();
    else this.pause();
  }

  pause() {
    this.#presses = [];
    this.#heldActions = [];
    this.#setActive(false);
  }

  #setActive(isActive) {
    const hasChanged = isActive !== this.isActive;
    this.isActive = isActive;
    this.#updateTimer();
    if (hasChanged || !isActive) this.#onChange();
  }

  #accepts(action) {
    return this.#connection.isOnline && Boolean(this.#scene?.actions.includes(action));
  }

  #handleKeyDown(event) {
    if (!this.#scene || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Escape") return this.pause();
    const action = KEY_ACTIONS[event.key];
    if (!this.#scene.actions.includes(action)) return;
    event.preventDefault();
    // A key that was held through a dialog or an outage must be pressed again.
    if (!this.#accepts(action) || (event.repeat && !this.isActive)) return;
    this.#setActive(true);
    if (!this.#scene.pace) {
      if (!(event.repeat && this.#connection.outbox.length)) this.#sendKey(action, event.timeStamp);
    } else if (!event.repeat) {
      this.#release(action);
      this.#heldActions.push(action);
      this.#presses = [...this.#presses, action].slice(-MAX_BUFFERED_PRESSES);
    }
  }

  // A key that is pressed before the result of the previous one is drawn has no response time.
  #sendKey(action, timestamp) {
    const isResponse = !this.#connection.outbox.length && timestamp >= this.#sceneTimestamp;
    const responseTime = isResponse ? convertToSeconds(timestamp - this.#sceneTimestamp) : undefined;
    this.#connection.send({ action, response_time: responseTime }, { timestamp });
  }

  #release(action) {
    this.#heldActions = this.#heldActions.filter((held) => held !== action);
  }

  #updateTimer() {
    if (this.isActive && this.#scene?.pace) {
      this.#timer ??= setInterval(() => this.#sendTick(), 1000 / this.#scene.pace);
    } else {
      clearInterval(this.#timer);
      this.#timer = null;
    }
  }

  #sendTick() {
    const { actions, route_length: routeLength } = this.#scene;
    const { outbox } = this.#connection;
    let action = "walk";
    if (!actions.includes("walk")) {
      action = this.#presses.shift() ?? this.#heldActions.at(-1) ?? "wait";
    } else if (outbox.length >= routeLength || outbox.some((event) => event.action !== "walk")) {
      return; // The rest of the route is on its way, or a click is about to replace it.
    }
    this.#connection.send({ action }, { isClocked: true });
  }
}
