// The entry point of the page that `tbrl show` writes. The engine computed every frame; the page only draws them.

const replayData = JSON.parse(document.getElementById("data").textContent);
const playback = new Playback(replayData.pace);
const panelContainer = document.getElementById("panels");
panelContainer.className = replayData.panels.length > 1 ? "pair" : "single";
playback.panels = replayData.panels.map(
  (data) =>
    new ReplayPanel(data, {
      parent: panelContainer,
      allPanels: replayData.panels,
      onSeek: (offset) => playback.seek(offset),
      onSelectRun: () => playback.rewind(),
    }),
);
playback.rewind();
