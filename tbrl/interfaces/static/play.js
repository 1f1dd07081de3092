// Renders the screen that the server sends, and sends back the player's events. It contains no game logic.
import { Connection } from "./play/connection.js";
import { DialogView } from "./play/dialog.js";
import { ignoreRepeatedClicks } from "./play/double_click.js";
import { discardStaleDraft } from "./play/draft.js";
import { GameInput } from "./play/game_input.js";
import { GiveUpControl } from "./play/give_up.js";
import { SceneView } from "./play/scene.js";

const status = document.getElementById("connection-status");
const connection = new Connection({ onView: showView, onOutage: showOutage, onRefusal: showRefusal });
const sceneView = new SceneView();
const input = new GameInput(connection, sceneView.board, () => {
  sceneView.showHelp(!input.isActive);
  if (input.isActive) giveUp.reset();
});
const giveUp = new GiveUpControl(connection, () => input.pause());
let dialogView = null;

function showView(view) {
  document.body.dataset.turn = view.turn;
  document.body.classList.remove("offline");
  status.textContent = "";
  if (view.turn >= 0) discardStaleDraft(view);
  showScreen(view);
}

function showOutage(reason = "Reconnecting…") {
  document.body.classList.add("offline");
  input.pause();
  giveUp.reset();
  const consequence = dialogView?.hasUnsavedInput ? "Your answer is not saved yet. Keep this page open." : "";
  status.textContent = `${reason} ${dialogView ? consequence : "Play is paused."}`;
}

function showRefusal(reason) {
  dialogView?.withdrawSubmission();
  status.textContent = "";
  showScreen({ turn: -1, screen: { dialog: { title: "Sorry", paragraphs: [[reason]], offers_retry: true } } });
}

function showScreen(view) {
  const { progress = "", scene, dialog } = view.screen;
  document.getElementById("progress").textContent = progress;
  sceneView.show(view.screen);
  input.setScene(dialog ? null : scene);
  giveUp.setAvailable(Boolean(scene) && !dialog);
  sceneView.showHelp(!input.isActive);
  // After an outage the same dialog stays as it is, with its focus and its position in a video.
  if (!dialogView?.isFor(view)) {
    dialogView?.close();
    dialogView = dialog ? new DialogView(view, connection) : null;
  }
  dialogView?.sendSubmittedDraft();
}

ignoreRepeatedClicks(() => document.body.dataset.turn);
connection.synchronize();
