// The recorded runs that a rater watches. They play only while the page is visible.

const OUTCOME_LABELS = { win: "won", loss: "lost", stuck: "stuck" };

// `onWatched` is called after `minWatchSeconds` of the video, or at its end. Aborting `signal` stops it.
export function renderVideo({ animations, pace, min_watch_seconds: minWatchSeconds = 0 }, onWatched, signal) {
  const frames = buildScenes(animations);
  const [container, caption] = [createElement("div", "board-container"), createElement("span")];
  const board = new Board(container);
  let [index, shownCount] = [0, 0];
  const replayButton = Object.assign(createElement("button", "secondary", "Watch again"), { type: "button" });
  replayButton.addEventListener("click", () => (index = 0));
  const showNextFrame = () => {
    if (document.hidden || index === frames.length) return;
    const { animation, isLast, score } = frames[index];
    board.draw(frames[index++]);
    const outcome = isLast ? ` · ${OUTCOME_LABELS[animation.outcome]}` : "";
    caption.textContent = `${animation.title} of ${animations.length} · score ${score}${outcome}`;
    if (shownCount++ >= minWatchSeconds * pace || index === frames.length) onWatched();
  };
  const timer = setInterval(showNextFrame, 1000 / pace);
  signal.addEventListener("abort", () => clearInterval(timer));
  showNextFrame();
  return createElement("div", "video", container, createElement("footer", "", caption, replayButton));
}
