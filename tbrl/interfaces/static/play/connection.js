// Delivers events to the server, in order and at most once each.
//
// Every request carries all the unacknowledged events and the turn of the first, so requests may overlap,
// overtake each other or be repeated. An outage empties the outbox: nothing is played on a frozen board.
import { loadValue, storeValue } from "./storage.js";

// Browsers open six HTTP/1.1 connections to a host. Beyond `maxRequests`, events wait and go as a batch.
const CLOCKED = { maxRequests: 4, maxEvents: 200, stallTimeoutMs: 1000 };
const UNCLOCKED = { maxRequests: 1, maxEvents: 8, stallTimeoutMs: 2000 };
const REQUEST_TIMEOUT_MS = 15000;
const RETRY_DELAY_MS = 1000;
const MIN_TABLET_WIDTH = 600;
const TRANSIENT_STATUSES = [408, 425, 429];

// The credential for this browser's sessions. The server stores only its hash.
function getBrowserKey() {
  const words = [...crypto.getRandomValues(new Uint32Array(6))];
  const key = loadValue("tbrl key") ?? words.map((word) => word.toString(16).padStart(8, "0")).join("");
  storeValue("tbrl key", key);
  return key;
}

// Browsers round their clocks to 0.1 ms or more.
export function convertToSeconds(milliseconds) {
  return Math.round(milliseconds * 10) / 10000;
}

export class Connection {
  isOnline = false;
  // No browser reports a keyboard. A touch screen as the only pointer suggests that there is none.
  hasKeyboard = !matchMedia("(any-pointer: coarse)").matches || matchMedia("(any-pointer: fine)").matches;
  // The unacknowledged events, of which the first is for `#turn`.
  outbox = [];
  #turn = -1;
  #key = getBrowserKey();
  #handlers;
  #limits = UNCLOCKED;
  #hasUnsentEvents = false;
  #openRequests = new Set();
  #requestCount = 0;
  // Replies to requests up to this number are out of date.
  #lastHandledRequest = 0;

  constructor(handlers) {
    this.#handlers = handlers;
  }

  // `isClocked` marks a tick of the game clock, which must not wait for earlier replies.
  // `timestamp` is on the clock of `performance.now()`. The event is sent with it as a Unix time in seconds.
  send(event, { isClocked = false, timestamp = performance.now() } = {}) {
    if (!this.outbox.length) this.#limits = isClocked ? CLOCKED : UNCLOCKED;
    if (!this.isOnline || this.outbox.length >= this.#limits.maxEvents) return;
    this.outbox.push({ ...event, time: convertToSeconds(performance.timeOrigin + timestamp) });
    this.#hasUnsentEvents = true;
    this.#flush();
  }

  // Ask for the current screen until the server gives it or refuses.
  async synchronize() {
    this.#disconnect();
    const requestId = this.#requestCount;
    for (;;) {
      const result = await this.#post([]);
      if (requestId !== this.#requestCount) return;
      if (result.view) return this.#acceptView(result.view);
      if (result.refusal) return this.#handlers.onRefusal(result.refusal);
      this.#handlers.onOutage(result.reason);
      await new Promise((resolve) => setTimeout(resolve, RETRY_DELAY_MS));
    }
  }

  #disconnect() {
    this.isOnline = false;
    this.outbox = [];
    this.#openRequests.clear();
    this.#lastHandledRequest = ++this.#requestCount;
  }

  async #flush() {
    if (!this.#hasUnsentEvents || !this.outbox.length || this.#openRequests.size >= this.#limits.maxRequests) return;
    this.#hasUnsentEvents = false;
    const requestId = ++this.#requestCount;
    const expectedTurn = this.#turn + this.outbox.length;
    const recover = (reason) => {
      if (requestId <= this.#lastHandledRequest) return;
      this.synchronize();
      this.#handlers.onOutage(reason);
    };
    this.#openRequests.add(requestId);
    const stallTimer = setTimeout(recover, this.#limits.stallTimeoutMs);
    const { view, refusal, reason } = await this.#post(this.outbox);
    clearTimeout(stallTimer);
    this.#openRequests.delete(requestId);
    if (requestId > this.#lastHandledRequest) {
      if (view) {
        this.#lastHandledRequest = requestId;
        const isVoid = view.turn < expectedTurn || view.segment_start > this.#turn;
        this.outbox = isVoid ? [] : this.outbox.slice(view.turn - this.#turn);
        this.#acceptView(view);
      } else if (refusal) {
        this.#disconnect();
        this.#handlers.onRefusal(refusal);
      } else {
        recover(reason);
      }
    }
    this.#flush();
  }

  #acceptView(view) {
    this.isOnline = true;
    this.#turn = view.turn;
    this.#handlers.onView(view);
  }

  // Resolves to {view}, to {refusal} if repeating the request cannot help, or else to {reason}.
  async #post([event, ...following]) {
    const request = { query: location.search, key: this.#key, turn: this.#turn, event, following };
    const isPhone = !this.hasKeyboard && Math.min(screen.width, screen.height) < MIN_TABLET_WIDTH;
    let response, text;
    try {
      response = await fetch("turn", {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify({ ...request, has_keyboard: this.hasKeyboard, is_phone: isPhone }),
        redirect: "manual",
        signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
      });
      text = await response.text();
    } catch {
      return {};
    }
    const reply = parseJson(text);
    const reason = typeof reply?.error === "string" ? reply.error : undefined;
    if (response.ok && reply?.screen) return { view: reply };
    if (response.status >= 500 || TRANSIENT_STATUSES.includes(response.status)) return { reason };
    const answer = response.type === "opaqueredirect" ? "a redirect" : `HTTP status ${response.status}`;
    const advice = "Reload the page or try another network. If this lasts, tell the researcher.";
    return { refusal: reason ?? `A proxy or firewall blocked the request, with ${answer}. ${advice}` };
  }
}

function parseJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}
