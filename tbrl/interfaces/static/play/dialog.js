// A dialog. Submitting it locks its controls, so the answer on the screen is always the one that is saved.
import { getDialogId, loadDraft, storeDraft } from "./draft.js";
import { ARROW_ACTIONS } from "./game_input.js";
import { renderIdForm, renderReturnLink, renderSubmissionForm } from "./recruiting.js";
import { renderParagraphs, renderRichText } from "./text.js";
import { renderVideo } from "./video.js";

const MAX_TEXT_LENGTH = 5000;

export class DialogView {
  #container = document.getElementById("dialog-container");
  #abortController = new AbortController();
  #hint = createElement("span", "muted");
  #view;
  #dialog;
  #connection;
  #draft;
  #isWatched;
  #sliders;
  #textArea;
  #buttons;

  constructor(view, connection) {
    const { dialog, scene } = view.screen;
    const { title, paragraphs = [], scales = [] } = dialog;
    const { signal } = this.#abortController;
    const icons = new Map(scene?.icons);
    [this.#view, this.#dialog, this.#connection, this.#isWatched] = [view, dialog, connection, !dialog.min_watch_seconds];
    this.#draft = loadDraft(view) ?? { values: scales.map(() => null), text: "" };

    const body = createElement("div", "dialog-body", createElement("h1", "", title), ...renderParagraphs(paragraphs, icons));
    body.append(...this.#renderInputs(scales, icons));
    if (dialog.code) body.append(createElement("div", "code", dialog.code));
    if (dialog.link) body.append(renderReturnLink(dialog.link));
    if (dialog.submission) body.append(renderSubmissionForm(dialog.submission));
    if (dialog.id_field) body.append(renderIdForm(dialog.id_field));
    body.append(...this.#renderButtons());
    this.#updateControls();

    const card = Object.assign(createElement("div", "card dialog", body), { tabIndex: -1, role: "dialog", ariaLabel: title });
    card.classList.toggle("compact", !scales.length && paragraphs.length < 2 && !dialog.asks_text);
    card.classList.toggle("has-video", Boolean(dialog.animations));
    if (dialog.animations) card.prepend(renderVideo(dialog, () => this.#markWatched(), signal));
    this.#container.hidden = false;
    this.#container.classList.toggle("docked", Boolean(scene));
    this.#container.replaceChildren(card);
    this.#container.scrollTop = 0;
    (card.querySelector("textarea, input[type=text]") ?? card).focus({ preventScroll: true });
    addEventListener("keydown", (event) => this.#handleKeyDown(event), { signal });
  }

  get hasUnsavedInput() {
    return Boolean(this.#draft.text) || this.#draft.values.some((value) => value !== null);
  }

  isFor(view) {
    return getDialogId(view) === getDialogId(this.#view);
  }

  close() {
    this.#abortController.abort();
    this.#container.hidden = true;
    this.#container.replaceChildren();
  }

  sendSubmittedDraft() {
    const { action, values, text } = this.#draft;
    if (action && !this.#connection.outbox.length) this.#connection.send({ action, values, text: text.toWellFormed() });
  }

  // A refused answer can be edited and submitted again. A firewall may have objected to its text.
  withdrawSubmission() {
    if (this.#draft.action) this.#updateDraft({ action: null });
  }

  #renderInputs(scales, icons) {
    this.#sliders = scales.map((_, index) => {
      const slider = Object.assign(createElement("input"), { type: "range", min: 0, max: 100 });
      slider.value = this.#draft.values[index] ?? 50;
      slider.oninput = slider.onclick = () =>
        this.#updateDraft({ values: this.#draft.values.with(index, slider.valueAsNumber) });
      return slider;
    });
    const labels = scales.map(({ prompt, low, high }, index) => {
      const endLabels = createElement("span", "scale-labels", createElement("span", "", low), createElement("span", "", high));
      const label = createElement("label", "scale", createElement("b", "", ...renderRichText(prompt, icons)), this.#sliders[index], endLabels);
      // A click on the prompt would otherwise count as a click on the slider, and set it to 50.
      label.addEventListener("click", (event) => event.target.matches("input") || event.preventDefault());
      return label;
    });
    this.#textArea = Object.assign(createElement("textarea"), { rows: 8, maxLength: MAX_TEXT_LENGTH });
    Object.assign(this.#textArea, { ariaLabel: this.#dialog.title, value: this.#draft.text });
    this.#textArea.oninput = () => this.#updateDraft({ text: this.#textArea.value });
    return this.#dialog.asks_text ? [...labels, this.#textArea] : labels;
  }

  #renderButtons() {
    const createButton = (label, className, onclick) => Object.assign(createElement("button", className, label), { onclick });
    this.#buttons = Object.entries(this.#dialog.buttons ?? {}).map(([action, label], index) =>
      createButton(label, index ? "secondary" : "", () => {
        this.#updateDraft({ action });
        this.sendSubmittedDraft();
      }),
    );
    if (this.#dialog.offers_retry) this.#buttons.push(createButton("Try again", "", () => this.#connection.synchronize()));
    return this.#buttons.length ? [createElement("div", "buttons", ...this.#buttons, this.#hint)] : [];
  }

  #updateDraft(changes) {
    Object.assign(this.#draft, changes);
    storeDraft(this.#view, this.#draft);
    this.#updateControls();
  }

  #markWatched() {
    this.#isWatched = true;
    this.#updateControls();
  }

  #updateControls() {
    const { action, values, text } = this.#draft;
    const isLocked = Boolean(action);
    let hint = "";
    if (isLocked) hint = "Sending…";
    else if (!this.#isWatched) hint = "Keep watching.";
    else if (values.includes(null)) hint = "Set each slider to go on.";
    this.#hint.textContent = hint;
    this.#textArea.readOnly = isLocked;
    for (const [index, slider] of this.#sliders.entries()) {
      slider.classList.toggle("unset", values[index] === null);
      slider.disabled = isLocked;
    }
    for (const button of this.#buttons) button.disabled = Boolean(hint || (this.#dialog.asks_text && !text.trim()));
  }

  #handleKeyDown(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (this.#dialog.asks_key_press && event.key in ARROW_ACTIONS) {
      this.#connection.hasKeyboard = true;
      this.#connection.synchronize();
    } else if (event.key === "Enter" && !event.target.matches("button, a, textarea, input[type=text]")) {
      event.preventDefault();
      if (!event.repeat) this.#container.querySelector(".buttons button")?.click();
    }
  }
}
