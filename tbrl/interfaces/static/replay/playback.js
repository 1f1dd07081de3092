// The slider, the play button and the keyboard shortcuts, which step all panels together.

const SHIFT_STRIDE = 10;

class Playback {
  panels = [];
  #slider = document.getElementById("slider");
  #playButton = document.getElementById("play");
  #speedSelector = document.getElementById("speed");
  #timer = null;
  #isFocusFromKeyboard = false;

  // `pace` is in actions per second.
  constructor(pace) {
    this.frameMs = 1000 / pace;
    this.#slider.addEventListener("input", () => this.seek(this.#offset));
    this.#playButton.addEventListener("click", () => this.#togglePlaying());
    addEventListener("pointerdown", () => (this.#isFocusFromKeyboard = false));
    addEventListener("keydown", (event) => this.#handleKeyDown(event));
  }

  // Pause at the first frame of every panel's selection.
  rewind() {
    this.#slider.max = Math.max(...this.panels.map((panel) => panel.lastOffset));
    this.#pause();
    this.seek(0);
  }

  // Show the frame at `offset`. If the replay is playing, it continues from there.
  seek(offset) {
    this.#slider.value = offset;
    document.getElementById("position").textContent = `${this.#offset} / ${this.#lastOffset}`;
    // The timer starts first, so that the time spent drawing does not slow the pace.
    if (this.#offset === this.#lastOffset) this.#pause();
    else if (this.#timer !== null) this.#scheduleNextFrame();
    for (const panel of this.panels) panel.show(this.#offset);
  }

  get #offset() {
    return this.#slider.valueAsNumber;
  }

  get #lastOffset() {
    return Number(this.#slider.max);
  }

  #pause() {
    clearTimeout(this.#timer);
    this.#timer = null;
    this.#playButton.textContent = "Play";
  }

  #togglePlaying() {
    if (this.#timer !== null) {
      this.#pause();
      return this.seek(this.#offset); // The pause may interrupt a ride.
    }
    if (this.#offset === this.#lastOffset) this.seek(0);
    if (!this.#lastOffset) return;
    this.#playButton.textContent = "Pause";
    this.#scheduleNextFrame();
  }

  // Run `callback` after `delayMs` at the selected speed, in place of any pending one.
  #schedule(callback, delayMs) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(callback, delayMs / this.#speedSelector.value);
  }

  #scheduleNextFrame() {
    const offset = this.#offset + 1;
    const rides = this.panels.map((panel) => panel.getRideScenes(offset));
    const advance = (index) => {
      if (rides.every((scenes) => index >= scenes.length)) return this.seek(offset);
      this.#schedule(() => advance(index + 1), RIDE_CELL_MS);
      this.panels.forEach((panel, side) => index < rides[side].length && panel.board.draw(rides[side][index]));
    };
    this.#schedule(() => advance(0), this.frameMs);
  }

  #handleKeyDown(event) {
    const { key, target } = event;
    if (key === "Tab") this.#isFocusFromKeyboard = true;
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    // A control that was reached with Tab keeps the keys that operate it. One that was clicked keeps none.
    const controlKeys = { SELECT: ["ArrowUp", "ArrowDown", " "], BUTTON: [" "] }[target.tagName] ?? [];
    if (this.#isFocusFromKeyboard && controlKeys.includes(key)) return;
    const offset = this.#getTargetOffset(event);
    if (offset === undefined && key !== " ") return;
    event.preventDefault();
    if (!this.#isFocusFromKeyboard) target.blur();
    if (offset === undefined) return this.#togglePlaying();
    this.#pause();
    this.seek(offset);
  }

  #getTargetOffset({ key, shiftKey }) {
    const stride = shiftKey ? SHIFT_STRIDE : 1;
    const discoveries = this.panels.flatMap((panel) => panel.discoveryOffsets).sort((a, b) => a - b);
    return {
      ArrowLeft: this.#offset - stride,
      ArrowRight: this.#offset + stride,
      ArrowUp: discoveries.findLast((offset) => offset < this.#offset) ?? 0,
      ArrowDown: discoveries.find((offset) => offset > this.#offset) ?? this.#lastOffset,
      Home: 0,
      End: this.#lastOffset,
    }[key];
  }
}
