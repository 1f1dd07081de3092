// The forms that lead into a study and back to the recruiting platform.

function createInput(properties) {
  return Object.assign(createElement("input"), properties);
}

// Submitting it reloads the page with the id as the parameter `name`, and every other parameter kept.
export function renderIdForm(name) {
  const field = createInput({ type: "text", name, required: true, maxLength: 100, ariaLabel: "Id" });
  const others = [...new URLSearchParams(location.search)].filter(([other]) => other !== name);
  const hidden = others.map(([other, value]) => createInput({ type: "hidden", name: other, value }));
  return createElement("form", "", field, ...hidden, createElement("div", "buttons", createElement("button", "", "Continue")));
}

export function renderSubmissionForm({ url, fields }) {
  const hidden = Object.entries(fields).map(([name, value]) => createInput({ type: "hidden", name, value }));
  const form = createElement("form", "", ...hidden, createElement("div", "buttons", createElement("button", "", "Submit HIT")));
  return Object.assign(form, { action: url, method: "post" });
}

export function renderReturnLink(href) {
  return createElement("p", "", Object.assign(createElement("a", "", "Return to the study's site"), { href, target: "_top" }));
}
