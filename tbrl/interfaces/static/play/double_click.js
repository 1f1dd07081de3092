// A double click counts once: its second click must not press whatever the first one put under the pointer.

// `getScreenId` returns a value that changes with the screen.
export function ignoreRepeatedClicks(getScreenId) {
  let firstScreenId;
  const filterEvent = (event) => {
    if (event.detail <= 1) {
      if (event.type === "mousedown") firstScreenId = getScreenId();
    } else if (firstScreenId !== getScreenId() || event.target.closest("button")) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  for (const type of ["mousedown", "click"]) addEventListener(type, filterEvent, { capture: true });
}
