// DOM helpers, icons and the board, shared by replays and live play. Strings are inserted only as text nodes.
"use strict";

const BACKGROUND_COLOUR = "#20242c";
const HIGHLIGHT_COLOUR = "#ffd166";
const MAX_CELL_SIZE = 64;
const RIDE_CELL_MS = 120;

function createElement(tag, className = "", ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function createSvgElement(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// `icon` is a list of [colour, outline], in units of half a cell.
function renderIcon(icon) {
  const polygons = icon.map(([fill, outline]) => createSvgElement("polygon", { fill, points: outline.join(" ") }));
  return createSvgElement("svg", { class: "icon", viewBox: "-1 -1 2 2" }, ...polygons);
}

function renderInventory(inventory, icons) {
  return Object.entries(inventory ?? {}).map(([kind, count]) =>
    createElement("span", "inventory-item", icons.has(kind) ? renderIcon(icons.get(kind)) : kind, ` × ${count}`),
  );
}

// Return the frames of all `animations` as one list of scenes, each with the positions of all its sprites.
function buildScenes(animations) {
  return animations.flatMap((animation, runIndex) => {
    const { width, height, frames } = animation;
    const icons = new Map(animation.icons);
    let sprites = new Map();
    return frames.map((frame, step) => {
      sprites = new Map([...sprites, ...Object.entries(frame.changes)]);
      const isLast = step === frames.length - 1;
      return { ...frame, width, height, icons, sprites, animation, runIndex, step, isLast };
    });
  });
}

// Return the scenes that animate `ride` on the `previous` scene: one for each cell that `avatarKind` enters.
function buildRideScenes(previous, ride, avatarKind) {
  return (ride ?? []).slice(1).map((cell, index) => ({
    ...previous,
    sprites: new Map(previous.sprites).set(avatarKind, [cell]),
    target: null,
    ride: ride.slice(0, index + 2),
  }));
}

// Stroke `path`, whose units are cells from the centre of the first cell, in `colour` with a dark outline.
function strokeOutlined(context, cellSize, path, colour) {
  context.save();
  context.setTransform(cellSize, 0, 0, cellSize, cellSize / 2, cellSize / 2);
  for (const [strokeStyle, lineWidth] of [[BACKGROUND_COLOUR, 0.2], [colour, 0.1]]) {
    Object.assign(context, { strokeStyle, lineWidth, lineCap: "round", lineJoin: "round" });
    context.stroke(new Path2D(path));
  }
  context.restore();
}

// Return a chevron whose tip is `distance` cells from [x, y] in the direction [dx, dy].
function getChevronPath([x, y], [dx, dy], distance) {
  const getPoint = (forward, lateral) => [x + forward * dx - lateral * dy, y + forward * dy + lateral * dx];
  return `M${getPoint(distance - 0.2, -0.2)} ${getPoint(distance, 0)} ${getPoint(distance - 0.2, 0.2)}`;
}

function drawFacing(context, cellSize, position, direction) {
  strokeOutlined(context, cellSize, getChevronPath(position, direction, 0.6), "#ffffff");
}

// Draw a chevron on the border between each cell and the next, so that the cells' sprites stay visible.
function drawRide(context, cellSize, cells) {
  const chevrons = cells.slice(1).map(([x, y], index) => {
    const [fromX, fromY] = cells[index];
    return Math.abs(x - fromX) + Math.abs(y - fromY) === 1 ? getChevronPath(cells[index], [x - fromX, y - fromY], 0.6) : "";
  });
  strokeOutlined(context, cellSize, chevrons.join(""), HIGHLIGHT_COLOUR);
}

function drawCross(context, cellSize, [x, y]) {
  strokeOutlined(context, cellSize, `M${x - 0.4},${y - 0.4} l.8,.8 m0,-.8 l-.8,.8`, "#ffffff");
}

// A canvas that fills its container with square cells.
class Board {
  #bitmaps = new Map();

  constructor(container) {
    this.container = container;
    this.canvas = createElement("canvas");
    this.canvas.setAttribute("role", "img");
    this.canvas.setAttribute("aria-label", "The board");
    container.prepend(this.canvas);
    new ResizeObserver(() => this.scene && this.draw(this.scene)).observe(container);
  }

  // `scene` has width, height, icons by kind from the bottom layer up, and sprites by kind. It may also have
  // the cells `target` and `unreachable`, the cells of a `ride`, and `facing`, a direction by kind.
  draw(scene) {
    this.scene = scene;
    const { width, height, icons, sprites, target, unreachable, ride, facing = {} } = scene;
    const { clientWidth, clientHeight } = this.container;
    const cssCellSize = Math.min(clientWidth / width, clientHeight / height, MAX_CELL_SIZE);
    const cellSize = Math.max(1, Math.floor(cssCellSize * devicePixelRatio));
    Object.assign(this.canvas, { width: width * cellSize, height: height * cellSize });
    this.canvas.style.width = `${(width * cellSize) / devicePixelRatio}px`;
    const context = this.canvas.getContext("2d");
    context.fillStyle = BACKGROUND_COLOUR;
    context.fillRect(0, 0, width * cellSize, height * cellSize);
    context.fillStyle = "#ffffff0c";
    for (let x = 1; x < width; x++) context.fillRect(x * cellSize, 0, 1, height * cellSize);
    for (let y = 1; y < height; y++) context.fillRect(0, y * cellSize, width * cellSize, 1);
    for (const [kind, icon] of icons) {
      const bitmap = this.#rasterizeIcon(icon, cellSize);
      for (const [x, y] of sprites.get(kind) ?? []) context.drawImage(bitmap, x * cellSize, y * cellSize);
    }
    for (const [kind, direction] of Object.entries(facing)) {
      for (const position of sprites.get(kind) ?? []) drawFacing(context, cellSize, position, direction);
    }
    if (ride) drawRide(context, cellSize, ride);
    if (unreachable) drawCross(context, cellSize, unreachable);
    if (target) {
      Object.assign(context, { strokeStyle: HIGHLIGHT_COLOUR, lineWidth: Math.max(1, cellSize / 14) });
      context.setLineDash([cellSize / 6, cellSize / 10]);
      context.strokeRect(target[0] * cellSize, target[1] * cellSize, cellSize, cellSize);
    }
  }

  // Return the [x, y] of the cell under the pointer `event`.
  getCellAt(event) {
    const bounds = this.canvas.getBoundingClientRect();
    const getIndex = (offset, size, count) => Math.max(0, Math.min(count - 1, Math.floor((offset / size) * count)));
    return [
      getIndex(event.clientX - bounds.left, bounds.width, this.scene.width),
      getIndex(event.clientY - bounds.top, bounds.height, this.scene.height),
    ];
  }

  #rasterizeIcon(icon, cellSize) {
    const key = `${cellSize} ${icon}`;
    if (!this.#bitmaps.has(key)) {
      const bitmap = Object.assign(createElement("canvas"), { width: cellSize, height: cellSize });
      const context = bitmap.getContext("2d");
      context.setTransform(cellSize / 2, 0, 0, cellSize / 2, cellSize / 2, cellSize / 2);
      for (const [colour, outline] of icon) {
        context.fillStyle = colour;
        context.fill(new Path2D(`M${outline.join(" ")}Z`));
      }
      this.#bitmaps.set(key, bitmap);
    }
    return this.#bitmaps.get(key);
  }
}
