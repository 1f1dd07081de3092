// Text fragments and DOM updates that the replay's cards share.

// Return `text` as nodes, with each kind's icon before its name.
function renderWithIcons(text, icons) {
  const renderToken = (token) => (icons.has(token) ? [renderIcon(icons.get(token)), token] : [token]);
  return text.split(/(\s+)/).map((word) => {
    const nodes = word.split(/([=,[\]])/).flatMap(renderToken);
    return nodes.some((node) => node instanceof Element) ? createElement("span", "kind-name", ...nodes) : word;
  });
}

// A termination has `data-outcome`, from which the style sheet gives it a colour and a label.
function renderStatement(tag, text, outcome, icons) {
  const node = createElement(tag, "", ...renderWithIcons(text, icons));
  if (outcome) node.dataset.outcome = outcome;
  return node;
}

function formatCount(count, singular, plural = `${singular}s`) {
  return `${count} ${count === 1 ? singular : plural}`;
}

function formatAge(frameCount) {
  return frameCount ? `${formatCount(frameCount, "frame")} ago` : "at this frame";
}

// Replace the children of `container` only if `key` has changed, so that playback keeps its scroll position.
// Return whether they were replaced.
function updateChildren(container, key, renderChildren) {
  if (container.dataset.key === String(key)) return false;
  container.dataset.key = key;
  container.replaceChildren(...renderChildren());
  return true;
}
