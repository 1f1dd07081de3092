// Values that survive a reload. A framed page may be denied local storage, and then uses its history entry.

export function loadValue(name) {
  try {
    return localStorage.getItem(name) ?? history.state?.[name] ?? null;
  } catch {
    return history.state?.[name] ?? null;
  }
}

// A `text` of null removes the value.
export function storeValue(name, text) {
  try {
    if (text === null) localStorage.removeItem(name);
    else localStorage.setItem(name, text);
    if (!history.state?.[name]) return;
  } catch {
    // Local storage is blocked or full.
  }
  try {
    history.replaceState({ ...history.state, [name]: text }, "");
  } catch {
    // Some browsers limit the rate of these calls. The next call stores a newer value.
  }
}
