// Renders the server's sentences and paragraphs. Strings become text nodes, and are never parsed as HTML.

// Trailing punctuation belongs to the sentence, and so does a closing bracket that the URL did not open.
const URL_PATTERN = /(https?:\/\/(?:[^\s<>"()]|\([^\s()]*\))*(?:[^\s<>"().,;:!?'\]]|\([^\s()]*\)))/;
const BULLETS = ["-", "*", "+"];

export function renderRichText(spans, icons) {
  return spans.map((span) => {
    if (typeof span === "string") return span;
    const icon = icons.has(span.icon) ? [renderIcon(icons.get(span.icon))] : [];
    return createElement("span", "kind-name", ...icon, ...(span.name ? [createElement("span", "", span.name)] : []));
  });
}

// A paragraph is a list of spans, or a list item with `marker`, `text` and `depth`.
export function renderParagraphs(paragraphs, icons) {
  const blocks = [];
  for (const paragraph of paragraphs) {
    if (Array.isArray(paragraph)) {
      blocks.push(createElement("p", "", ...renderRichText(paragraph, icons).flatMap(renderLinks)));
      continue;
    }
    if (!blocks.at(-1)?.matches("ul")) blocks.push(createElement("ul"));
    const marker = createElement("span", "marker", BULLETS.includes(paragraph.marker) ? "•" : paragraph.marker);
    const item = createElement("li", "", marker, createElement("span", "", ...renderLinks(paragraph.text)));
    item.style.setProperty("--depth", paragraph.depth);
    blocks.at(-1).append(item);
  }
  return blocks;
}

function renderLinks(content) {
  if (typeof content !== "string") return [content];
  const createLink = (href) => Object.assign(createElement("a", "", href), { href, target: "_blank" });
  return content.split(URL_PATTERN).map((part, index) => (index % 2 ? createLink(part) : part));
}
