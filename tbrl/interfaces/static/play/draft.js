// What has been entered in a dialog, kept in the browser until the server has acknowledged it.
import { loadValue, storeValue } from "./storage.js";

const STORAGE_NAME = `tbrl draft ${location.search}`;

export function getDialogId({ turn, screen }) {
  return JSON.stringify([turn, screen.progress, screen.dialog?.title, screen.dialog?.paragraphs]);
}

// A draft has `values` (null for a slider that is not set), `text`, and `action` once it is submitted.
export function loadDraft(view) {
  const stored = JSON.parse(loadValue(STORAGE_NAME));
  return stored?.dialogId === getDialogId(view) ? stored : null;
}

export function storeDraft(view, draft) {
  storeValue(STORAGE_NAME, JSON.stringify({ ...draft, dialogId: getDialogId(view) }));
}

export function discardStaleDraft(view) {
  if (loadValue(STORAGE_NAME) && !loadDraft(view)) storeValue(STORAGE_NAME, null);
}
